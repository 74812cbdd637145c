#' Row and column statistics
#'
#' Variances, standard deviations, extremes, medians and ranks on the card, with the names and rules
#' of the matrixStats package, version 1. Anything that is not on a card goes to matrixStats itself.
#'
#' If matrixStats is attached after fusemat, its functions hide these and give the same answers from
#' a downloaded copy. Attach it first, or write `fusemat::rowVars()`.
#'
#' @param x A numeric matrix on a card.
#' @param ... matrixStats' arguments: `rows` and `cols` to take a part of `x`, `dim.` and
#'   `useNames`; `na.rm`, except for ranks; `center` for variances; `ties.method` for ranks, and
#'   `preserveShape` for `colRanks()`.
#' @return A [gpuarray()] with a value for each row or column. Ranges have two columns. Ranks have
#'   one row for each row or column of `x`, unless `preserveShape` is `TRUE`.
#' @examples
#' x <- gpuarray(airquality)
#' colSds(x, na.rm = TRUE)
#' colMedians(x, rows = 1:31, na.rm = TRUE)
#' colRanges(x, na.rm = TRUE)
#' @name matrix_statistics
NULL

# The function `name`, whose work on a card is done by `statistic(x, margin, ...)`. `direct` names
# the same statistic for cpp_margin_statistic(), which serves a call without further arguments.
matrix_statistic <- function(name, statistic, direct = NULL) {
  margin <- if (startsWith(name, "row")) 1 else 2
  eval(bquote(function(x, ...) {
    if (is_tall(x)) {
      return(tall_statistic(.(name), x, ...))
    }
    if (!is_on_card(x)) {
      return(.(call("::", quote(matrixStats), as.name(name)))(x, ...))
    }
    simple <- .(!is.null(direct)) && ...length() == 0
    value <- if (simple) cpp_margin_statistic(x, .(margin), .(direct))
    if (is.null(value)) .(substitute(statistic))(x, .(margin), ...) else value
  }), topenv())
}

# The chosen part of x, with its rows or columns as slices.
matrix_layout <- function(x, margin, rows, cols, extents, use_names) {
  x <- as_value(x)
  if (!is.numeric(x)) abort("type", "Argument 'x' cannot be ", typeof(x))
  if (length(extents) != 2 || !isTRUE(prod(extents) == length(x))) {
    abort("shape", "Argument 'x' must be a matrix, or 'dim.' must give its two extents")
  }
  if (!isTRUE(use_names) || !identical(as.integer(extents), unname(dim(x)))) x <- shaped(x, extents)
  if (!is.null(rows)) x <- x[rows, , drop = FALSE]
  if (!is.null(cols)) x <- x[, cols, drop = FALSE]
  slice_layout(x, margin)
}

margin_variances <- function(x, margin, rows = NULL, cols = NULL, na.rm = FALSE, refine = TRUE,
                             center = NULL, dim. = dim(x), ..., useNames = TRUE, root = FALSE) {
  layout <- matrix_layout(x, margin, rows, cols, dim., useNames)
  if (!is.null(center)) {
    if (length(center) != dim.[margin]) {
      abort("shape", "Argument 'center' must have one value for each ", c("row", "column")[margin])
    }
    center <- shaped(gpuarray(center, "double", cpp_card_id(x)))
    chosen <- list(rows, cols)[[margin]]
    if (!is.null(chosen)) center <- center[chosen]
  }
  input <- layout$input
  values <- cpp_variances(input$values, input$slices, check_flag(na.rm), center)
  arrange_results(cast(if (root) sqrt(values) else values, real_type_of(x)), 1, NULL, layout)
}

margin_deviations <- function(x, margin, ...) margin_variances(x, margin, ..., root = TRUE)

# Makes a statistic that takes the usual arguments from `compute(values, slices, na_rm)`.
margin_summary <- function(compute) {
  function(x, margin, rows = NULL, cols = NULL, na.rm = FALSE, dim. = dim(x), ...,
           useNames = TRUE) {
    layout <- matrix_layout(x, margin, rows, cols, dim., useNames)
    values <- compute(layout$input$values, layout$input$slices, check_flag(na.rm))
    arrange_results(values, 1, NULL, layout)
  }
}

margin_minima <- margin_summary(function(...) slice_extremes(..., "min", warns = FALSE))

margin_maxima <- margin_summary(function(...) slice_extremes(..., "max", warns = FALSE))

margin_medians <- margin_summary(function(x, slices, na_rm) {
  values <- cpp_slice_statistic(x, slices, "median", na_rm)
  if (na_rm || slices$size == 0) map("select", is.na(values), NaN, values) else values
})

margin_ranges <- function(x, margin, ...) {
  end <- function(name, general) {
    value <- if (...length() == 0) cpp_margin_statistic(x, margin, name)
    if (is.null(value)) general(x, margin, ...) else value
  }
  ends <- list(end("min", margin_minima), end("max", margin_maxima))
  labels <- names(ends[[1]])
  values <- cpp_concatenate(ends, FALSE)
  shaped(values, c(length(ends[[1]]), 2L), if (!is.null(labels)) list(labels, NULL))
}

margin_ranks <- function(x, margin, rows = NULL, cols = NULL, ties.method = "max", dim. = dim(x),
                         preserveShape = FALSE, ..., useNames = TRUE) {
  layout <- matrix_layout(x, margin, rows, cols, dim., useNames)
  ties <- check_choice(ties.method[1], tie_methods, "ties.method")
  ranks <- shaped(
    column_ranks(layout$input$values, layout$inner, layout$outer, ties, "keep"),
    c(layout$inner, layout$outer), c(layout$inner_names, layout$outer_names)
  )
  if (margin == 2 && check_flag(preserveShape)) ranks else t(ranks)
}

#' @rdname matrix_statistics
#' @export
rowVars <- matrix_statistic("rowVars", margin_variances, "var")

#' @rdname matrix_statistics
#' @export
colVars <- matrix_statistic("colVars", margin_variances, "var")

#' @rdname matrix_statistics
#' @export
rowSds <- matrix_statistic("rowSds", margin_deviations, "sd")

#' @rdname matrix_statistics
#' @export
colSds <- matrix_statistic("colSds", margin_deviations, "sd")

#' @rdname matrix_statistics
#' @export
rowMins <- matrix_statistic("rowMins", margin_minima, "min")

#' @rdname matrix_statistics
#' @export
colMins <- matrix_statistic("colMins", margin_minima, "min")

#' @rdname matrix_statistics
#' @export
rowMaxs <- matrix_statistic("rowMaxs", margin_maxima, "max")

#' @rdname matrix_statistics
#' @export
colMaxs <- matrix_statistic("colMaxs", margin_maxima, "max")

#' @rdname matrix_statistics
#' @export
rowRanges <- matrix_statistic("rowRanges", margin_ranges)

#' @rdname matrix_statistics
#' @export
colRanges <- matrix_statistic("colRanges", margin_ranges)

#' @rdname matrix_statistics
#' @export
rowMedians <- matrix_statistic("rowMedians", margin_medians, "median")

#' @rdname matrix_statistics
#' @export
colMedians <- matrix_statistic("colMedians", margin_medians, "median")

#' @rdname matrix_statistics
#' @export
rowRanks <- matrix_statistic("rowRanks", margin_ranks)

#' @rdname matrix_statistics
#' @export
colRanks <- matrix_statistic("colRanks", margin_ranks)
