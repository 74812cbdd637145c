#' Repeat, cut and reshape card objects
#'
#' These follow base R. Repeats, reversals, heads, tails and reshapes copy nothing: they stay
#' pending, and fuse with the element-wise work that reads them.
#'
#' `dim<-`, `names<-`, `dimnames<-`, `length<-` and the functions built on them, such as
#' `colnames<-` and `unname()`, give a [gpumat()] or [gpuvec()] a new object and leave its aliases
#' as they were.
#'
#' @param x,data A card object.
#' @param times,length.out,each,lag,differences,nrow,ncol,byrow,dimnames,value,... As in base R.
#' @return A [gpuarray()], or a plain R value where [subscripts] choose a single element.
#' @examples
#' x <- gpuarray(c(1, 4, 9, 16))
#' diff(x)
#' matrix(rep(x, each = 2), 2)
#' rev(head(x, 3))
#' @name shape
NULL

#' @rdname shape
#' @export
rep.gpuarray <- function(x, times = 1, length.out = NA, each = 1, ...) {
  usual <- if (missing(length.out)) cpp_usual_rep(x, times, each)
  if (is.null(usual)) repeat_elements(x, times, length.out, each) else usual
}

repeat_elements <- function(x, times, length.out, each) {
  if (!cpp_is_operand(x)) {
    return(redispatch(rep, "rep()", x, times = times, length.out = length.out, each = each))
  }
  size <- first_count(length.out, "length.out")
  each <- first_count(each, "each")
  if (is.na(each)) each <- 1
  if (length(x) == 0) {
    return(if (isTRUE(size > 0)) `length<-`(as_value(x), size) else as_value(x))
  }
  if (each == 0 && isTRUE(size > 0)) abort("argument", "invalid 'each' argument")
  values <- if (is.na(size)) repeated(x, times, each) else cpp_repeat(x, each, size, x)
  if (is.null(names(x))) {
    return(values)
  }
  shaped(values, names = repeated_names(names(x), times, each, size, length(values)))
}

repeated_names <- function(labels, times, each, size, count) {
  if (each > 0 && (length(times) == 1 || !is.na(size))) {
    cpp_repeated_labels(labels, each, count)
  } else {
    rep(labels, times = plain(times), length.out = size, each = each)
  }
}

as_count <- function(x, name) {
  if (is.object(x) || !is.numeric(x)) {
    x <- if (is.atomic(x) || is_reference(x)) suppressWarnings(as.double(x)) else -1
  }
  if (any(x <= -1 | x == Inf, na.rm = TRUE)) abort("argument", "invalid '", name, "' argument")
  trunc(x)
}

first_count <- function(x, name) {
  if (length(x) != 1) warn("first element used of '", name, "' argument")
  if (is.function(x) || is.environment(x)) x <- as_count(x, name)
  if (length(x) == 0) NA else as_count(x[1], name)
}

repeated <- function(x, times, each = 1) {
  size <- as.double(length(x)) * each
  if (length(times) == 1) {
    times <- as_count(times, "times")
    if (is.na(times)) abort("argument", "invalid 'times' argument")
    return(cpp_repeat(x, each, size * times, x))
  }
  x <- cpp_repeat(x, each, size, x)
  if (!is_on_card(times)) times <- as_count(times, "times")
  counts <- trunc(cpp_gpuarray(peek(times), "double", cpp_card_id(x)))
  if (length(times) != length(x) || !isTRUE(all(counts >= 0 & is.finite(counts)))) {
    abort("argument", "invalid 'times' argument")
  }
  # Each element marks where its run starts. One with no run is overwritten by the next.
  starts <- cumsum(counts) - counts + 1
  marks <- cpp_scatter(constant(0, sum(counts), counts), starts, positions(length(x), x) + 1)
  cpp_gather(x, length(x), 1, cummax(marks), 1L)
}

#' @rdname shape
#' @method rep_len gpuarray
#' @export
rep_len.gpuarray <- function(x, length.out) {
  if (!cpp_is_operand(x)) {
    return(redispatch(rep_len, "rep_len()", x, length.out))
  }
  size <- as_count(length.out, "length.out")
  if (length(size) != 1 || is.na(size)) abort("argument", "invalid 'length.out' value")
  cpp_repeat(x, 1, size, x)
}

# Under this name it is also the method of rep() for a class "int.gpuarray", hence the `...`.
#' @rdname shape
#' @method rep.int gpuarray
#' @export
rep.int.gpuarray <- function(x, times, ...) {
  if (cpp_is_operand(x)) repeated(x, times) else redispatch(rep.int, "rep.int()", x, times)
}

#' @rdname shape
#' @export
rev.gpuarray <- function(x) {
  x <- as_value(x)
  if (length(x) == 0) x else `[.gpuarray`(x, length(x):1) # nolint: seq_linter.
}

# The methods for plain vectors and arrays need nothing but subscripts.

#' @rdname shape
#' @importFrom utils head
#' @export
head.gpuarray <- function(x, ...) if (is.null(dim(x))) NextMethod() else utils::head.matrix(x, ...)

#' @rdname shape
#' @importFrom utils tail
#' @export
tail.gpuarray <- function(x, ...) if (is.null(dim(x))) NextMethod() else array_tail(x, ...)

# Base R writes out a label for each row that has none, at a microsecond or two apiece.
array_tail <- function(x, n = 6L, ...) {
  if (...length() > 0 || length(n) != 1 || length(dim(x)) != 2 || !is.null(rownames(x))) {
    return(utils::tail.matrix(x, n, ...))
  }
  rows <- utils::tail.matrix(x, n, keepnums = FALSE)
  dimnames(rows)[1] <- list(cpp_row_labels(nrow(rows), nrow(x)))
  rows
}

#' @method subset gpuarray
#' @export
subset.gpuarray <- function(x, ...) UseMethod("subset", if (is.matrix(x)) base::matrix() else NA)

#' @rdname shape
#' @export
diff.gpuarray <- function(x, lag = 1L, differences = 1L, ...) {
  usual <- cpp_usual_diff(x, lag, differences)
  if (is.null(usual)) lagged_differences(x, lag, differences) else usual
}

lagged_differences <- function(x, lag, differences) {
  if (!cpp_is_operand(x)) {
    return(redispatch(diff, "diff()", x, lag, differences))
  }
  if (!is_positive_count(lag) || !is_positive_count(differences)) {
    abort("argument", "'lag' and 'differences' must be integers >= 1")
  }
  x <- as_value(x)
  lag <- as.vector(lag)
  size <- if (is.matrix(x)) nrow(x) else length(x)
  if (lag * as.vector(differences) >= size) {
    return(x[0])
  }
  rows <- function(x, chosen) if (is.matrix(x)) x[chosen, , drop = FALSE] else x[chosen]
  for (pass in seq_len(differences)) {
    x <- rows(x, (lag + 1):size) - rows(x, seq_len(size - lag))
    size <- size - lag
  }
  x
}

is_positive_count <- function(x) is_whole_number(x) && as.vector(x) >= 1

setGeneric("drop")
setGeneric("matrix")

#' @rdname shape
#' @export
setMethod("drop", "on_card", function(x) base::drop(as_value(x)))

#' @rdname shape
#' @export
setMethod("matrix", "on_card", function(data = NA, nrow = 1, ncol = 1, byrow = FALSE,
                                        dimnames = NULL) {
  usual <- if (is.null(dimnames)) {
    cpp_usual_matrix(data, if (!missing(nrow)) nrow, if (!missing(ncol)) ncol, byrow)
  }
  if (!is.null(usual)) {
    return(usual)
  }
  given <- list(nrow = nrow, ncol = ncol)[!c(missing(nrow), missing(ncol))]
  fill_matrix(data, given, byrow, dimnames)
})

# `given` holds those of `nrow` and `ncol` that were given.
fill_matrix <- function(data, given, byrow, dimnames) {
  if (!cpp_is_operand(data)) {
    copy <- fall_back(data, "matrix()")
    return(do.call(base::matrix, c(list(copy, byrow = byrow, dimnames = dimnames), given)))
  }
  size <- length(data)
  given <- if (length(given) == 0) list(ncol = 1) else Map(matrix_extent, given, names(given))
  rows <- if (is.null(given$nrow)) other_extent(size, given$ncol, "nrow") else given$nrow
  cols <- if (is.null(given$ncol)) other_extent(size, rows, "ncol") else given$ncol
  if (size > 1 && ((rows * cols) %% size != 0 || rows * cols == 0)) {
    warn_about_filling(size, c(rows, cols))
  }
  values <- cpp_repeat(data, 1, rows * cols, data)
  if (check_flag(byrow)) values <- cpp_window(values, steps(rows, cols, down = cols, across = 1))
  attr(values, "dim") <- c(rows, cols)
  if (length(dimnames) > 0) attr(values, "dimnames") <- dimnames
  values
}

matrix_extent <- function(x, name) {
  if (!is.numeric(x)) abort("shape", "non-numeric matrix extent")
  check_extent(trunc(x[1]), name = name)
}

other_extent <- function(size, extent, name) {
  if (size > 0 && extent == 0) abort("shape", "data is too long")
  check_extent(ceiling(size / max(1, extent)), name = name)
}

warn_about_filling <- function(size, extents) {
  text <- function(number) format(number, scientific = FALSE)
  misfit <- which(base::pmax(size, extents) %% base::pmin(size, extents) != 0)[1]
  if (prod(extents) == 0) {
    warn("data length exceeds size of matrix")
  } else if (is.na(misfit)) {
    warn(
      "data length differs from size of matrix: [", text(size), " != ", text(extents[1]), " x ",
      text(extents[2]), "]"
    )
  } else {
    warn(
      "data length [", text(size), "] is not a sub-multiple or multiple of the number of ",
      c("rows", "columns")[misfit], " [", text(extents[misfit]), "]"
    )
  }
}

#' @rdname shape
#' @export
`length<-.gpuarray` <- function(x, value) {
  if (!cpp_is_operand(x)) {
    return(redispatch(`length<-`, "`length<-`", x, value))
  }
  size <- as_count(value, "value")
  if (length(size) != 1 || is.na(size)) abort("argument", "invalid value for a length")
  if (size == length(x)) {
    return(if (is_reference(x)) renewed(x, as_value(x)) else x)
  }
  labels <- names(x)
  if (!is.null(labels)) labels <- c(labels, character(max(0, size - length(x))))[seq_len(size)]
  result <- shaped(cpp_resize(x, size), names = labels)
  if (is_reference(x)) renewed(x, result) else result
}

# A gpuarray's attributes are real ones, so only the R6 classes need the methods below.

#' @rawNamespace S3method("dim<-", gpumat, set_dim)
#' S3method("dim<-", gpuvec, set_dim)
#' S3method("dimnames<-", gpumat, set_dimnames)
#' S3method("dimnames<-", gpuvec, set_dimnames)
#' S3method("names<-", gpumat, set_names)
#' S3method("names<-", gpuvec, set_names)
#' S3method(is.matrix, gpumat, has_extents)
#' S3method(is.array, gpumat, has_extents)
#' S3method(is.numeric, gpumat, holds_numbers)
#' S3method(is.numeric, gpuvec, holds_numbers)
NULL

set_dim <- function(x, value) renewed(x, `dim<-`(as_value(x), plain(value)))
set_dimnames <- function(x, value) renewed(x, `dimnames<-`(as_value(x), value))
set_names <- function(x, value) renewed(x, `names<-`(as_value(x), plain(value)))
has_extents <- function(x) TRUE
holds_numbers <- function(x) is.numeric(peek(x))
