#' Matrix products and transposes
#'
#' `%*%`, `crossprod()`, `tcrossprod()` and `t()` with base R's rules for vectors and names. A
#' plain vector or matrix may stand beside a card object. A
#' transpose or a scalar multiple of an operand costs nothing, and `t(x) %*% x` is recognised as a
#' symmetric product, as is a large `crossprod(x, w * x)` with a weight for each row.
#'
#' Products of integers and logicals are double, and exact whenever a double can hold the answer.
#' An NA in an operand gives NA or NaN in the result, as in base R.
#'
#' @section Large products on a GPU:
#' Where it is quicker, a product is computed from several int8 products on the tensor cores. This
#' is exact for whole numbers. For other data a guard reads both operands first, and keeps the
#' native product unless the ordinary error bound is certain to hold; so missing, infinite, sparse
#' and badly scaled data gives what the native product gives. The choice depends on the card, the
#' shape and the data alone. On an H100 or H200, float products of middling size are made from three
#' TF32 products, with a guard of their own.
#' `options(fusemat.emulate = FALSE)` turns both off, and
#' `card()$last_product()` says which ran.
#'
#' @param x A card object.
#' @return A [gpuarray()] matrix.
#' @examples
#' x <- gpuarray(matrix(1:6, 3))
#' t(x) %*% x
#' x %*% c(0.5, 2)
#' @name products
#' @aliases crossprod tcrossprod
#'   %*%,on_card,ANY-method %*%,ANY,on_card-method %*%,on_card,on_card-method
#'   crossprod,on_card,ANY-method crossprod,ANY,on_card-method crossprod,on_card,on_card-method
#'   tcrossprod,on_card,ANY-method tcrossprod,ANY,on_card-method tcrossprod,on_card,on_card-method
#' @exportMethod "%*%" crossprod tcrossprod
NULL

matrix_product <- function(x, y) {
  value <- .Call(`_fusemat_cpp_product`, x, y, FALSE, FALSE, 1)
  if (is.null(value)) redispatch(`%*%`, "`%*%` with this operand", x, y) else value
}

cross_product <- function(x, y = NULL, ...) {
  value <- cpp_product(x, if (is.null(y)) x else y, TRUE, FALSE, 1)
  if (is.null(value)) redispatch(crossprod, "crossprod() with this operand", x, y) else value
}

transposed_cross_product <- function(x, y = NULL, ...) {
  value <- cpp_product(x, if (is.null(y)) x else y, FALSE, TRUE, 1)
  if (is.null(value)) redispatch(tcrossprod, "tcrossprod() with this operand", x, y) else value
}

if (!is.primitive(crossprod)) {
  setGeneric("crossprod")
  setGeneric("tcrossprod")
}
set_binary_method("%*%", matrix_product)
set_binary_method("crossprod", cross_product)
set_binary_method("tcrossprod", transposed_cross_product)

#' @rdname products
#' @export
t.gpuarray <- function(x) {
  if (!cpp_is_operand(x)) {
    return(redispatch(t, "t()", x))
  }
  cpp_transpose(x)
}
