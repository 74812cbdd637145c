#' Sums, products and transposes in place
#'
#' fmlr's interface. All objects in a call share their element type and card. Products of `"int"`
#' objects are exact and are returned as `"double"`; a `ret` for them may have either type.
#'
#' @param transx,transy Whether to transpose `x` and `y`.
#' @param alpha,beta Numbers that multiply `x` (or the product) and `y`.
#' @param x,y [gpumat()] objects. One operand of `linalg_matmult()` may be a [gpuvec()], which is
#'   read as one column and makes the result a vector. `linalg_dot()` takes vectors.
#' @param ret The object to resize and fill, which may be `x` or `y`; or `NULL` for a new one.
#' @return `ret` invisibly, or the new object. `linalg_dot()` gives a number.
#' @examples
#' x <- gpumat(matrix(c(1, 2, 3, 4, 5, 6), 3))
#' result <- gpumat(x$get_card())
#' linalg_matmult(transx = TRUE, x = x, y = x, ret = result)
#' result
#' linalg_add(alpha = 2, x = x, y = x)
#' @export
linalg_add <- function(transx = FALSE, transy = FALSE, alpha = 1, beta = 1, x, y, ret = NULL) {
  check_alike(check_reference(x, "gpumat"), check_reference(y, "gpumat"))
  term <- function(matrix, transposed, factor) {
    value <- if (transposed) t(matrix) else matrix
    if (isTRUE(factor == 1)) value else factor * value
  }
  first <- term(x, check_flag(transx), check_number(alpha))
  deliver(first + term(y, check_flag(transy), check_number(beta)), ret, x)
}

#' @rdname linalg_add
#' @export
linalg_matmult <- function(transx = FALSE, transy = FALSE, alpha = 1, x, y, ret = NULL) {
  check_alike(check_reference(x), check_reference(y))
  vectors <- c(inherits(x, "gpuvec"), inherits(y, "gpuvec"))
  if (all(vectors)) abort("type", "`x` and `y` cannot both be vectors; see linalg_dot()")
  as_column <- function(v) if (inherits(v, "gpuvec")) shaped(v, c(length(v), 1L)) else v
  product <- cpp_product(
    as_column(x), as_column(y), check_flag(transx), check_flag(transy), check_number(alpha)
  )
  if (any(vectors) && min(dim(product)) > 1) {
    abort("shape", "non-conformable arguments: the product is not a vector")
  }
  deliver(if (any(vectors)) shaped(product) else product, ret, x)
}

#' @rdname linalg_add
#' @export
linalg_crossprod <- function(alpha = 1, x, ret = NULL) {
  linalg_matmult(TRUE, FALSE, alpha, check_reference(x, "gpumat"), x, ret)
}

#' @rdname linalg_add
#' @export
linalg_tcrossprod <- function(alpha = 1, x, ret = NULL) {
  linalg_matmult(FALSE, TRUE, alpha, check_reference(x, "gpumat"), x, ret)
}

#' @rdname linalg_add
#' @export
linalg_xpose <- function(x, ret = NULL) deliver(t(check_reference(x, "gpumat")), ret, x)

#' @rdname linalg_add
#' @export
linalg_dot <- function(x, y = NULL) {
  if (is.null(y)) y <- x
  check_alike(check_reference(x, "gpuvec"), check_reference(y, "gpuvec"))
  if (length(x) != length(y)) {
    abort("shape", "non-conformable arguments: lengths ", shape_text(x), " and ", shape_text(y))
  }
  as.double(cpp_product(x, y, TRUE, FALSE, 1))
}
