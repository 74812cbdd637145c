# What the statistical methods share in taking their data, which may be tall.

# x as an operand of block_map(). Plain data goes to the card of `like` now, and not at each pass.
as_row_data <- function(x, like = x) {
  if (is.null(x) || is_tall(x)) {
    return(x)
  }
  if (is_on_card(x)) {
    return(gpuarray(x))
  }
  if (is_tall(like)) as_operand(x) else cpp_beside(as_operand(x), like)
}

# For methods that make many passes: whole numbers are converted once, where they can be.
as_real_rows <- function(x) if (is_tall(x)) x else gpuarray(x, real_type_of(x))

has_columns <- function(x) length(dim(x)) == 2

# The extents that as.matrix() would give.
count_rows <- function(x) if (has_columns(x)) dim(x)[1] else length(x)
count_columns <- function(x) if (has_columns(x)) dim(x)[2] else 1L
column_names <- function(x) if (has_columns(x)) dimnames(x)[[2]]

# A block as a matrix without names.
bare_matrix <- function(x) shaped(x, c(count_rows(x), count_columns(x)))

# A block less one number for each column.
less_by_column <- function(x, values) {
  if (isTRUE(all(values == 0))) x else x - as_rows(cpp_beside(values, x), nrow(x))
}

require_finite <- function(x, name) {
  if (!all(is.finite(x))) abort("not_finite", "infinite or missing values in '", name, "'")
}

# A plain double for each column.
column_totals <- function(x, reducer = "sum") {
  elements(reduce_margin(x, 2, reducer, FALSE, type = "double"))
}

# A row-aligned result with row names, which a tall value cannot hold.
with_row_names <- function(x, labels) {
  if (is_tall(x) || is.null(labels)) {
    x
  } else if (has_columns(x)) {
    shaped(x, dim(x), list(labels, colnames(x)))
  } else {
    shaped(x, names = labels)
  }
}

row_names <- function(x) if (is_tall(x)) NULL else if (has_columns(x)) rownames(x) else names(x)

# For what only base R can do. A tall matrix may not fit in R's memory, so it is never copied there.
whole_copy <- function(x, what) {
  if (is_tall(x)) abort("argument", what, " is not available for a tall matrix")
  copy_for_r(x, what)
}
