#' Outer products, and the rows, columns and triangles of a matrix
#'
#' These broadcast, so their results stay pending and take no memory: `sum(outer(x, y, "-")^2)` and
#' `m[upper.tri(m)] <- 0` each make one pass. `outer()` calls `FUN` once, with two `gpuarray`s.
#'
#' @param X,Y Card objects, or a plain vector or array beside one.
#' @param x A matrix on a card.
#' @param FUN,...,as.factor,diag As in base R.
#' @return A [gpuarray()], unless `FUN` gives something else or `as.factor` is `TRUE`.
#' @examples
#' x <- gpuarray(c(a = 0, b = 1, c = 3))
#' distances <- abs(outer(x, x, "-"))
#' distances[upper.tri(distances)]
#' x %o% 1:2
#' @name outer
#' @aliases %o% outer,on_card,ANY-method outer,ANY,on_card-method outer,on_card,on_card-method
#'   %o%,on_card,ANY-method %o%,ANY,on_card-method %o%,on_card,on_card-method
#' @usage outer(X, Y, FUN = "*", ...)
#'
#' X \%o\% Y
#' @exportMethod outer "%o%"
NULL

setGeneric("outer")
setGeneric("%o%")

set_binary_method("outer", function(X, Y, FUN = "*", ...) {
  usual <- if (...length() == 0) cpp_usual_outer(X, Y, FUN)
  if (!is.null(usual)) {
    return(usual)
  }
  if (!identical(FUN, "*")) FUN <- match.fun(FUN)
  outer_product(X, Y, FUN = FUN, ...)
})

outer_product <- function(X, Y, FUN, ...) {
  if (!all_operands(X, Y)) {
    what <- "outer() with this operand"
    return(base::outer(fall_back(X, what), fall_back(Y, what), FUN, ...))
  }
  if (!is.function(FUN)) FUN <- real_product
  size <- as.double(length(X)) * length(Y)
  result <- as_value(FUN(cpp_repeat(X, 1, size, Y), cpp_repeat(Y, length(X), size, X), ...))
  dim(result) <- c(extents_or_length(X), extents_or_length(Y))
  if (has_labels(X) || has_labels(Y)) dimnames(result) <- c(outer_labels(X), outer_labels(Y))
  result
}

# Base R's default is a matrix product, which is never an integer.
real_product <- function(x, y, ...) {
  if (...length() > 0) abort("argument", "using ... with FUN = \"*\" is an error")
  if (is.double(x) || is.double(y)) x * y else cast(x, "double") * y
}

set_binary_method("%o%", function(X, Y) outer(X, Y))

has_labels <- function(x) !is.null(if (is.null(dim(x))) names(x) else dimnames(x))

# One entry for each extent.
outer_labels <- function(x) {
  labels <- if (is.null(dim(x))) list(names(x)) else dimnames(x)
  if (is.null(labels)) vector("list", length(dim(x))) else labels
}

cell_numbers <- function(x, margin) {
  extents <- dim(x)
  if (length(extents) != 2) abort("shape", "a matrix-like object is required")
  cpp_cell_numbers(cpp_card_id(x), extents[1], extents[2], margin)
}

# Anything but a matrix counts as one column.
triangle_mask <- function(x, upper, diag) {
  x <- square_if_dist(x)
  extents <- if (length(dim(x)) == 2) dim(x) else c(length(x), 1L)
  cpp_triangle_mask(cpp_card_id(x), extents[1], extents[2], upper, check_flag(diag))
}

setGeneric("row")
setGeneric("col")
setGeneric("upper.tri")
setGeneric("lower.tri")

#' @rdname outer
#' @export
setMethod("row", "on_card", function(x, as.factor = FALSE) {
  if (as.factor) base::row(x, TRUE) else cell_numbers(x, 1)
})

#' @rdname outer
#' @export
setMethod("col", "on_card", function(x, as.factor = FALSE) {
  if (as.factor) base::col(x, TRUE) else cell_numbers(x, 2)
})

#' @rdname outer
#' @export
setMethod("upper.tri", "on_card", function(x, diag = FALSE) triangle_mask(x, TRUE, diag))

#' @rdname outer
#' @export
setMethod("lower.tri", "on_card", function(x, diag = FALSE) triangle_mask(x, FALSE, diag))
