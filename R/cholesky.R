#' Cholesky factors and triangular systems
#'
#' `chol()`, `chol2inv()`, `backsolve()` and `forwardsolve()`. Each reads one triangle.
#'
#' A matrix that is not positive definite, or not finite, gives a `fusemat_indefinite_error` that
#' names the leading minor. A zero on a triangle's diagonal gives a `fusemat_singular_error`.
#' `chol(pivot = TRUE)` has no card implementation, and runs in base R.
#'
#' @section Memory:
#' The result alone; `chol2inv()` on a GPU takes one more copy.
#'
#' @param x A matrix to factorise, a factor to invert, or right-hand sides.
#' @param r,l A triangular matrix. Either it or `x` may be a plain R object.
#' @param pivot,size,k,upper.tri,transpose,... As in base R.
#' @return A [gpuarray()].
#' @examples
#' a <- gpuarray(matrix(c(4, 1, 1, 3), 2))
#' r <- chol(a)
#' backsolve(r, forwardsolve(t(r), c(1, 2)))
#' chol2inv(r)
#' @name cholesky
#' @aliases backsolve forwardsolve chol2inv
#'   backsolve,on_card,ANY-method backsolve,ANY,on_card-method backsolve,on_card,on_card-method
#'   forwardsolve,on_card,ANY-method forwardsolve,ANY,on_card-method
#'   forwardsolve,on_card,on_card-method
#' @usage backsolve(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE, ...)
#'
#' forwardsolve(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE)
#' @exportMethod backsolve forwardsolve
NULL

#' @rdname cholesky
#' @export
chol.gpuarray <- function(x, pivot = FALSE, ...) {
  if (check_flag(pivot)) {
    return(chol(fall_back(x, "chol(pivot = TRUE)"), pivot = TRUE, ...))
  }
  if (length(x) == 0) abort("shape", "'x' must have dims > 0")
  factor <- cpp_chol(x, TRUE)
  if (is.null(dimnames(x))) labelled(factor, names(x)) else shaped(factor, dim(factor), dimnames(x))
}

setGeneric("chol2inv")

#' @rdname cholesky
#' @export
setMethod("chol2inv", "on_card", function(x, size = NCOL(x), ...) {
  if (length(x) != 1) check_matrix(x)
  size <- check_count(size, 1, min(extents_of(x)))
  cpp_chol2inv(leading_block(x, size, size))
})

solve_triangle <- function(r, x, k, upper, transpose) {
  # Like base R, this takes data frames.
  r <- as_operand(peek(r))
  x <- as_operand(peek(x))
  solution <- cpp_backsolve(
    r, x, check_number(k), check_flag(upper, "upper.tri"), check_flag(transpose)
  )
  if (is.matrix(x)) solution else shaped(solution)
}

setGeneric("backsolve")
set_binary_method("backsolve", function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE,
                                        ...) {
  solve_triangle(r, x, k, upper.tri, transpose)
})

setGeneric("forwardsolve")
set_binary_method("forwardsolve", function(l, x, k = ncol(l), upper.tri = FALSE,
                                           transpose = FALSE) {
  solve_triangle(l, x, k, upper.tri, transpose)
})
