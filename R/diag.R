#' Diagonals, Kronecker products and symmetry
#'
#' `diag()`, `diag<-`, `kronecker()`, `%x%` and `isSymmetric()`, with base R's types and names.
#'
#' @section Memory:
#' Diagonal matrices and Kronecker products stay pending, so they take none until they are needed
#' whole. `diag<-` takes at most one copy.
#'
#' @param x,X,Y,object Vectors or matrices on a card. One of two operands may be a plain R object.
#' @param nrow,ncol,names,value,FUN,make.dimnames As in base R.
#' @param tol,tol1 As in base R, but by default in units of the element type's precision.
#' @param check.attributes Whether the row and column names must agree too.
#' @param ... Passed to `FUN`.
#' @return A [gpuarray()], or for `isSymmetric()` a logical.
#' @examples
#' x <- gpuarray(matrix(c(2, 1, 1, 2), 2))
#' diag(x) <- diag(x) + 1
#' x %x% diag(2)
#' isSymmetric(x)
#' @name diag
#' @aliases diag<- kronecker %x%
#'   diag<-,on_card,ANY-method diag<-,ANY,on_card-method diag<-,on_card,on_card-method
#'   kronecker,on_card,ANY-method kronecker,ANY,on_card-method kronecker,on_card,on_card-method
#'   %x%,on_card,ANY-method %x%,ANY,on_card-method %x%,on_card,on_card-method
#' @usage diag(x) <- value
#'
#' kronecker(X, Y, FUN = "*", make.dimnames = FALSE, ...)
#'
#' X \%x\% Y
#' @exportMethod "diag<-" kronecker "%x%"
NULL

setGeneric("diag")

#' @rdname diag
#' @export
setMethod("diag", "on_card", function(x = 1, nrow, ncol, names = TRUE) {
  if (!cpp_is_operand(x)) {
    return(call_with_copies(quote(base::diag)))
  }
  rank <- length(dim(x))
  if (rank > 2) abort("shape", "'x' is an array, but not one-dimensional.")
  if (rank == 2) {
    if (!missing(nrow) || !missing(ncol)) {
      abort("argument", "'nrow' or 'ncol' cannot be specified when 'x' is a matrix")
    }
    return(diagonal_of(x, check_flag(names)))
  }
  diagonal_from(x, if (!missing(nrow)) nrow, if (!missing(ncol)) ncol, missing(names))
})

diagonal_of <- function(x, named) {
  values <- cpp_window(x, diagonal_steps(x))
  cpp_materialize(values)
  if (is.null(dimnames(x)) || !named) {
    return(values)
  }
  labels <- lapply(dimnames(x), `[`, seq_along(values))
  shaped(values, names = if (identical(labels[[1]], labels[[2]])) labels[[1]])
}

# A single number with no other argument is the order of an identity matrix.
diagonal_from <- function(x, rows, cols, alone) {
  if (length(x) == 1 && is.null(rows) && is.null(cols) && alone) {
    order <- check_count(x, name = "nrow")
    return(cpp_diagonal_matrix(constant(1, 1, x, real_type_of(x)), order, order))
  }
  rows <- if (is.null(rows)) length(x) else check_count(rows, name = "nrow")
  cols <- if (is.null(cols)) rows else check_count(cols, name = "ncol")
  cpp_diagonal_matrix(x, rows, cols)
}

setGeneric("diag<-")
set_binary_method("diag<-", function(x, value) {
  if (!cpp_is_operand(x) || !cpp_is_operand(value)) {
    return(redispatch(`diag<-`, "`diag<-` with this operand", x, value))
  }
  if (length(dim(x)) != 2) abort("shape", "only matrix diagonals can be replaced")
  if (!length(value) %in% c(1, min(dim(x)))) abort("shape", "replacement diagonal has wrong length")
  target <- cpp_beside(x, value)
  if (length(x) > 0) {
    # Computed first: it may read the diagonal that it replaces.
    value <- materialize(cpp_beside(value, target))
    type <- element_types[min(match(c(type_of(target), type_of(value)), element_types))]
    target <- cpp_replace_window(cast(target, type), diagonal_steps(x), value)
  }
  if (is_reference(x)) new_reference(target, x) else target
})

# Each label of x with each label of y, along one axis.
paired_labels <- function(x, y, axis) {
  labels <- lapply(list(x, y), if (axis == 1) row_labels else col_labels)
  counts <- c(extents_of(x)[axis], extents_of(y)[axis])
  labels <- Map(function(own, count) if (is.null(own)) character(count) else own, labels, counts)
  paste(rep(labels[[1]], each = counts[2]), labels[[2]], sep = ":")
}

set_binary_method("kronecker", function(X, Y, FUN = "*", make.dimnames = FALSE, ...) {
  ranks <- c(length(dim(X)), length(dim(Y)))
  if (!cpp_is_operand(X) || !cpp_is_operand(Y) || max(ranks) > 2) {
    return(redispatch(kronecker, "kronecker() with this operand", X, Y, FUN, make.dimnames, ...))
  }
  operands <- cpp_kronecker_operands(X, Y)
  extents <- dim(operands$x)
  # Base R multiplies by a matrix product, so integers give doubles.
  if (identical(FUN, "*") && !is.double(operands$y)) {
    operands$x <- cast(operands$x, real_type_of(operands$x))
  }
  result <- match.fun(FUN)(shaped(operands$x), shaped(operands$y), ...)
  axes <- seq_len(max(1, ranks))
  dim(result) <- extents[axes]
  labels <- c(row_labels(X), col_labels(X), row_labels(Y), col_labels(Y))
  if (check_flag(make.dimnames) && !is.null(labels)) {
    dimnames(result) <- lapply(axes, paired_labels, x = X, y = Y)
  }
  result
})

setGeneric("%x%")
set_binary_method("%x%", function(X, Y) kronecker(X, Y))

#' @rdname diag
#' @export
isSymmetric.gpuarray <- function(object, tol = 100 * precision_of(object), tol1 = 8 * tol,
                                 check.attributes = TRUE, ...) {
  if (!cpp_is_operand(object)) {
    return(call_with_copies(quote(base::isSymmetric)))
  }
  labels <- dimnames(object)
  length(dim(object)) == 2 &&
    (!check_flag(check.attributes) || identical(labels, rev(labels))) &&
    cpp_is_symmetric(object, check_tolerance(tol), if (length(tol1) > 0) check_number(tol1) else NA)
}
