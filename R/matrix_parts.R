# What the linear algebra methods share. A vector counts as one column.

precision_of <- function(x) if (type_of(x) == "float") 2^-23 else .Machine$double.eps

extents_of <- function(x) {
  extents <- dim(x)
  if (length(extents) == 2) extents else c(length(x), 1L)
}

row_labels <- function(x) if (length(dim(x)) == 2) dimnames(x)[[1]] else names(x)

col_labels <- function(x) if (length(dim(x)) == 2) dimnames(x)[[2]]

labelled <- function(x, rows = NULL, cols = NULL) {
  if (is.null(rows) && is.null(cols)) x else shaped(x, dim(x), list(rows, cols))
}

# A solution has the form of its right-hand side: a matrix, or else a vector.
like_right_side <- function(x, right_side, rows = NULL, cols = col_labels(right_side)) {
  if (length(dim(right_side)) == 2) labelled(x, rows, cols) else shaped(x, names = rows)
}

# The first rows and columns, without names.
leading_block <- function(x, rows, cols) {
  shaped(cpp_window(x, steps(rows, cols, across = extents_of(x)[1])), as.integer(c(rows, cols)))
}

# A matrix of `rows` rows, each of which is the vector v.
as_rows <- function(v, rows) {
  shaped(cpp_window(v, steps(rows, length(v), down = 0, across = 1)), c(rows, length(v)))
}

diagonal_steps <- function(x) {
  extents <- dim(x)
  steps(min(extents), down = extents[1] + 1)
}

check_matrix <- function(x, name = deparse(substitute(x))) {
  if (length(dim(x)) != 2) abort("shape", "'", name, "' must be a numeric matrix")
  x
}

check_square <- function(x, name = deparse(substitute(x))) {
  extents <- extents_of(x)
  if (extents[1] != extents[2]) {
    abort("shape", "'", name, "' (", extents[1], " x ", extents[2], ") must be a square matrix")
  }
  x
}

# NA asks compiled code for the default of the operands' type.
check_tolerance <- function(tol) {
  if (is.null(tol)) {
    return(NA_real_)
  }
  if (is.na(check_number(tol))) abort("argument", "`tol` must not be NA")
  as.double(tol)
}

# Other kinds of data go to the card too, for functions that have no base R version.
as_card_matrix <- function(x) if (is_on_card(x)) x else gpuarray(x)
