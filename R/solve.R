#' Solve, invert and take determinants
#'
#' `solve()`, `det()` and `determinant()` by LU factorisation, with base R's names and errors.
#'
#' A matrix whose reciprocal condition number is below `tol` is "computationally singular", an error
#' of class `fusemat_singular_error`. So is an exactly singular one. `solve()` refuses missing and
#' infinite values in `a`; `det()` passes them on.
#'
#' @section Memory:
#' One copy of `a` and the result. An inverse takes two and a quarter copies in all.
#'
#' @param a,x A square matrix. For `solve()` either `a` or `b` may be a plain R object.
#' @param b A vector or matrix of right-hand sides. Without it, `a` is inverted.
#' @param tol The least acceptable reciprocal condition number. The default is the precision of the
#'   element type, and 0 skips the test.
#' @param logarithm,... As in base R.
#' @return A [gpuarray()]. Determinants are plain R values.
#' @examples
#' a <- gpuarray(matrix(c(4, 1, 2, 3), 2))
#' solve(a, c(1, 2))
#' solve(a)
#' det(a)
#' @name solve
#' @aliases solve,on_card,ANY-method solve,ANY,on_card-method solve,on_card,on_card-method
#' @exportMethod solve
NULL

#' @rdname solve
#' @method solve gpuarray
#' @export
solve.gpuarray <- function(a, b, tol = NULL, ...) {
  if (inherits(a, "qr")) {
    return(solve.gpuqr(a, b, ...))
  }
  if (!cpp_is_operand(a) || !(missing(b) || cpp_is_operand(b))) {
    return(call_with_copies(quote(fusemat::solve)))
  }
  a <- square_if_dist(a)
  if (length(a) == 0) abort("shape", "'a' is 0-diml")
  if (missing(b)) {
    return(labelled(cpp_inverse(a, check_tolerance(tol)), col_labels(a), row_labels(a)))
  }
  if (extents_of(b)[2] == 0) abort("shape", "no right-hand side in 'b'")
  like_right_side(cpp_solve(a, b, check_tolerance(tol)), b, col_labels(a))
}

setGeneric("solve")
set_binary_method("solve", function(a, b, ...) solve.gpuarray(a, b, ...))

#' @rdname solve
#' @export
determinant.gpuarray <- function(x, logarithm = TRUE, ...) {
  logarithm <- check_flag(logarithm)
  parts <- cpp_determinant(check_matrix(x))
  modulus <- if (logarithm) parts$modulus else exp(parts$modulus)
  attr(modulus, "logarithm") <- logarithm
  `class<-`(list(modulus = modulus, sign = parts$sign), "det")
}
