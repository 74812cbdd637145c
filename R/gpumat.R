#' Matrices and vectors that change in place
#'
#' `gpumat` and `gpuvec` are R6 references with fmlr's interface: their methods and the `linalg_*`
#' functions change an object in place, and every variable bound to it sees the change. No earlier
#' result or copy does. Operators and the other functions that fusemat implements take these
#' objects too, and return a [gpuarray()].
#'
#' `cpumat()` and `cpuvec()` make the same classes on the host card. The `as_*` functions copy R
#' data, as double, except that `as_cpuvec()` keeps its type.
#'
#' @section Methods:
#' Indices count from 0. Methods with no other result return the object invisibly, so calls chain.
#' M marks those of a matrix and V those of a vector.
#'
#' | Method | Does |
#' |---|---|
#' | M `dim()`, `nrows()`, `ncols()`; V `size()` | The extents. |
#' | M `resize(nrows, ncols)`; V `resize(size)` | Keeps the leading elements, and adds zeros. |
#' | `dupe()`, `clone()` | An independent copy. |
#' | `free()` | Empties the object and releases its memory now. |
#' | `info()`, `print(ndigits = 4)` | Shows the shape and type; and the elements, or a corner. |
#' | `fill_zero()`, `fill_val(v)` | Fills with one value. |
#' | `fill_linspace(start, stop)` | Even steps in storage order; by default 1, 2, 3 and so on. |
#' | M `fill_eye()`, `fill_diag(v)` | Ones, or `v` recycled, on the diagonal and zeros off it. |
#' | `fill_runif(seed, min = 0, max = 1)` | Uniform numbers. A seed gives the same on every card. |
#' | `fill_rnorm(seed, mean = 0, sd = 1)` | Normal numbers. With no seed both follow [set.seed()]. |
#' | `scale(s)`; V `pow(p)` | Multiplies every element, or raises it to a power. |
#' | M `rev_rows()`, `rev_cols()`; V `rev()` | Reverses the order. |
#' | V `sum()`, `min()`, `max()` | A double. |
#' | M `get(i, j)`, `set(i, j, v)`; V `get(i)`, `set(i, v)` | One element. |
#' | M `get_row(i, v)`, `get_col(j, v)` | Copies a row or column into the gpuvec `v`. |
#' | M `diag(v)`, `antidiag(v)` | The same for a diagonal. The second climbs from bottom left. |
#' | `to_robj()` | A plain matrix or vector, without names. |
#' | `from_robj(robj)`, `inherit(data)` | Copies R data in, taking its shape but not its type. |
#' | `get_card()`, `data_ptr()` | The [card()]; an external pointer to the current value. |
#' | `get_type()`, `get_type_str()` | 1 to 4 for `"double"`, `"float"`, `"int"`, `"logical"`. |
#' | `get_class()` | 1 for a matrix and 2 for a vector. |
#'
#' @param x A [card()], for an object of zeros there; or anything that [gpuarray()] takes. Data is
#'   recycled to fill the extents. Another card object is not copied until one of the two changes.
#' @param nrows,ncols,size Extents. By default those of the data, or 0.
#' @param type,card As for [gpuarray()]. Without data the type is `"double"`.
#' @param copy Ignored: an R object is never changed, so its data is always copied.
#' @return An R6 object of class `gpumat` or `gpuvec`.
#' @examples
#' cd <- card()
#' a <- gpumat(cd, 3, 2, type = "float")
#' a$fill_linspace(1, 6)$scale(10)
#' a
#' v <- gpuvec(cd, type = "float")
#' a$get_row(0, v)
#' v$to_robj()
#' @export
gpumat <- function(x = NULL, nrows = NULL, ncols = NULL, type = NULL, card = NULL) {
  new_reference(matrix_value(x, nrows, ncols, type, card))
}

#' @rdname gpumat
#' @export
gpuvec <- function(x = NULL, size = NULL, type = NULL, card = NULL) {
  new_reference(vector_value(x, size, type, card))
}

#' @rdname gpumat
#' @export
cpumat <- function(nrows = 0, ncols = 0, type = "double") {
  new_reference(matrix_value(NULL, nrows, ncols, type, "host"), prefix = "cpu")
}

#' @rdname gpumat
#' @export
cpuvec <- function(size = 0, type = "double") {
  new_reference(vector_value(NULL, size, type, "host"), prefix = "cpu")
}

#' @rdname gpumat
#' @export
as_gpumat <- function(card, x) gpumat(check_data(x), type = "double", card = card)

#' @rdname gpumat
#' @export
as_gpuvec <- function(card, x) gpuvec(check_data(x), type = "double", card = card)

#' @rdname gpumat
#' @export
as_cpumat <- function(x, copy = TRUE) {
  new_reference(matrix_value(check_data(x), NULL, NULL, "double", "host"), prefix = "cpu")
}

#' @rdname gpumat
#' @export
as_cpuvec <- function(x, copy = TRUE) {
  new_reference(vector_value(check_data(x), NULL, NULL, "host"), prefix = "cpu")
}

has_data <- function(x) !is.null(x) && !is_card(x)

check_data <- function(x) {
  if (!has_data(x)) abort("type", "`x` must be numeric or logical, not ", class(x)[1])
  x
}

# The constructors' `x` as a gpuarray: its data, or a zero to be recycled.
source_value <- function(x, type, card) {
  if (has_data(x)) {
    return(gpuarray(x, type, card))
  }
  if (!is.null(x) && !is.null(card) && card_id(x) != card_id(card)) {
    abort("card", "`x` and `card` are different cards")
  }
  gpuarray(0, type, if (is.null(x)) card else x)
}

filled <- function(data, count) {
  divides <- count > 0 && isTRUE(count %% length(data) == 0)
  if (!divides && !length(data) %in% c(1, count)) {
    abort(
      "shape", length(data), " values cannot fill ", format(count, scientific = FALSE), " elements"
    )
  }
  cpp_recycle(data, count)
}

matrix_value <- function(x, nrows, ncols, type, card) {
  if (!is.null(nrows)) nrows <- check_extent(nrows)
  if (!is.null(ncols)) ncols <- check_extent(ncols)
  data <- source_value(x, type, card)
  if (!has_data(x)) {
    extents <- c(max(0, nrows), max(0, ncols))
  } else if (is.null(nrows) && is.null(ncols)) {
    if (length(dim(data)) > 2) abort("shape", "`x` has more than two dimensions")
    extents <- if (is.matrix(data)) dim(data) else c(check_extent(length(data)), 1)
  } else {
    rest <- ceiling(length(data) / max(1, nrows, ncols))
    extents <- c(if (is.null(nrows)) rest else nrows, if (is.null(ncols)) rest else ncols)
  }
  labels <- if (is.matrix(data) && all(extents == dim(data))) dimnames(data)
  shaped(filled(data, prod(extents)), extents, labels)
}

vector_value <- function(x, size, type, card) {
  if (!is.null(size)) size <- check_extent(size, longest_vector)
  data <- source_value(x, type, card)
  if (is.null(size)) size <- if (has_data(x)) length(data) else 0
  shaped(filled(data, size), names = if (size == length(data)) names(data))
}
