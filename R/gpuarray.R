#' Values on a card
#'
#' `gpuarray()` puts a vector or matrix on a card. The result is a true R vector, so every R
#' function accepts it and gives base R's answer. Those that fusemat implements run on the card
#' and return a `gpuarray`; the rest work on a downloaded copy (see [fusemat-package]).
#'
#' Element-wise work is put off and fused into one pass over memory. `materialize()` starts a
#' pending value's computation now, which matters only for timing it.
#'
#' Nothing lowers precision unasked. A float value stays float when combined with plain R numbers,
#' and becomes double when combined with a double value on the card. R sees float as double.
#'
#' The methods of [gpumat()] and [gpuvec()] that only read also work on a `gpuarray`, as in
#' `x$get_type_str()`.
#'
#' @param x A numeric or logical vector, matrix or array, a data frame of such columns, a `float32`
#'   or Matrix object, or an object on a card. The last is not copied unless it changes card.
#' @param type `"double"`, `"float"`, `"int"` or `"logical"`. The default is the type of `x`.
#' @param card A [card()], a GPU's number or `"host"`. The default is the card that `x` is on, or
#'   else `card()`.
#' @return A `gpuarray`. `materialize()` returns `x` invisibly.
#' @seealso [as.matrix.gpuarray()] for the way back.
#' @examples
#' x <- gpuarray(mtcars)
#' means <- colMeans(x)
#' crossprod(x)[1:3, 1:3]
#' as.vector(sqrt(means))
#' z <- materialize(exp(gpuarray(x, type = "float") / 100))
#' z$get_type_str()
#' @export
gpuarray <- function(x, type = NULL, card = NULL) {
  if (inherits(x, "float32")) {
    return(gpuarray(from_float32(x), if (is.null(type)) "float" else type, card))
  }
  if (is_tall(x)) {
    return(gpuarray(plain(x), c(type, type_of(x))[1], if (is.null(card)) home_card(x) else card))
  }
  x <- as_operand(peek(x))
  resident <- cpp_is_resident(x)
  cpp_gpuarray(
    x,
    if (is.null(type)) type_of(x) else check_type(type),
    if (is.null(card) && resident) cpp_card_id(x) else card_id(card)
  )
}

#' @rdname gpuarray
#' @export
materialize <- function(x) {
  if (is_on_card(x)) cpp_materialize(x) else if (is_tall(x)) store_rows(x)
  invisible(x)
}

# Data as users have it, as something that compiled code takes.
as_operand <- function(x) {
  if (cpp_is_operand(x)) {
    return(x)
  }
  if (is.data.frame(x)) {
    return(from_data_frame(x))
  }
  if (is_tall(x)) {
    return(fall_back(x, "For a gputall object, this function"))
  }
  if (inherits(x, "Matrix")) {
    return(as.matrix(x))
  }
  if (!is.numeric(x) && !is.logical(x)) {
    abort("type", "`x` must be numeric or logical, not ", class(x)[1])
  }
  # A table or time series, say. Its class knows how to give its numbers.
  values <- switch(typeof(x), logical = as.logical(x), integer = as.integer(x), as.double(x))
  kept <- intersect(c("dim", "dimnames", "names"), names(attributes(x)))
  attributes(values) <- attributes(x)[kept]
  values
}

from_data_frame <- function(x) {
  usable <- vapply(x, function(column) is.numeric(column) || is.logical(column), NA)
  if (!all(usable)) {
    first <- which(!usable)[1]
    abort("type", "column `", names(x)[first], "` is ", class(x[[first]])[1], ", not numeric")
  }
  x[] <- lapply(x, function(column) plain(as_operand(column)))
  as.matrix(x)
}

# The float package keeps each number's bits in an integer, and marks NA as R does.
from_float32 <- function(x) {
  bits <- x@Data
  values <- readBin(writeBin(as.vector(bits), raw()), "double", length(bits), size = 4)
  values[is.nan(values) & bitwAnd(as.vector(bits), 0x3FFFFFL) == 1954L] <- NA
  attributes(values) <- attributes(bits)
  values
}

#' @export
`$.gpuarray` <- function(x, name) {
  method <- reference_methods(if (is.matrix(x)) "gpumat" else "gpuvec")[[name]]
  if (is.null(method)) abort("argument", "$ operator is invalid for atomic vectors")
  if (!name %in% reading_methods) {
    abort(
      "argument", "a gpuarray is a value, and `$", name, "()` changes an object in place; ",
      "make one with ", if (is.matrix(x)) "gpumat(x)" else "gpuvec(x)"
    )
  }
  function(...) method(x, ...)
}
