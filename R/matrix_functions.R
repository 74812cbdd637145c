#' Pseudo-inverse, power and exponential of a matrix
#'
#' `pinv()` is the Moore-Penrose inverse, by [svd()]. `matrix_power()` multiplies by repeated
#' squaring. `matrix_exp()` scales, takes a Pade approximant and squares. The names leave
#' `MASS::ginv()` and `Matrix::expm()` unmasked.
#'
#' @section Memory:
#' `pinv()` takes that of [svd()], `matrix_power()` three copies, and `matrix_exp()` eight.
#'
#' @param x A matrix, which must be square except for `pinv()`. A plain one is sent to `card()`.
#' @param tol Singular values up to `tol` times the largest count as zero. The default is the
#'   square root of the element type's precision.
#' @param k A whole number. A negative power is one of the inverse.
#' @return A [gpuarray()]. The power and the exponential keep the names of `x`.
#' @examples
#' x <- gpuarray(matrix(c(1, 1, 1, 0), 2))
#' matrix_power(x, 10)
#' matrix_exp(x)
#' pinv(gpuarray(matrix(1:6, 3)))
#' @export
pinv <- function(x, tol = NULL) cpp_pseudo_inverse(as_card_matrix(x), check_tolerance(tol))

#' @rdname pinv
#' @export
matrix_power <- function(x, k) {
  if (!is_whole_number(k) || abs(k) > longest_vector) {
    abort("argument", "`k` must be a whole number")
  }
  x <- as_card_matrix(x)
  shaped(cpp_matrix_power(x, as.double(k)), extents_of(x), dimnames(x))
}

#' @rdname pinv
#' @export
matrix_exp <- function(x) {
  x <- as_card_matrix(x)
  shaped(cpp_matrix_exponential(x), extents_of(x), dimnames(x))
}
