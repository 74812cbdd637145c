#' Special functions of two arguments
#'
#' These mask base R's functions and run on the card when either argument is there. With ordinary
#' arguments they call base R. [gamma()], [lgamma()], [digamma()], [trigamma()], [factorial()] and
#' [lfactorial()] need no mask to run on the card.
#'
#' @param a,b,n,k,x,y Card objects, or plain vectors and matrices. The shorter is recycled.
#' @return A [gpuarray()] if an argument is on a card, and otherwise base R's result.
#' @seealso [base::Special], [base::Trig], [elementwise]
#' @examples
#' n <- gpuarray(c(5, 20, 50))
#' choose(n, 3)
#' lbeta(n, 0.5)
#' atan2(1, n)
#' @name special_functions
NULL

#' @rdname special_functions
#' @export
atan2 <- binary_mask("atan2")

#' @rdname special_functions
#' @export
beta <- binary_mask("beta")

#' @rdname special_functions
#' @export
lbeta <- binary_mask("lbeta")

#' @rdname special_functions
#' @export
choose <- binary_mask("choose")

#' @rdname special_functions
#' @export
lchoose <- binary_mask("lchoose")
