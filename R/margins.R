#' Sweep, scale and compare along margins
#'
#' These give base R's results on the card. What `sweep()` and `scale()` return stays pending, and
#' fuses with whatever uses it.
#'
#' `max.col(m, ties.method)` breaks ties at random with the card's generator. Its choices follow
#' [set.seed()], but are not those that base R would make.
#'
#' @param x A card object. For `sweep()` it is enough that `STATS` is one.
#' @param MARGIN,STATS,FUN,check.margin,... As in [base::sweep()].
#' @param center,scale As in [base::scale()].
#' @return A [gpuarray()]. The centres and scales that `scale()` computes are `gpuarray`s too.
#' @examples
#' x <- gpuarray(iris[1:4])
#' z <- scale(x)
#' attr(z, "scaled:center")
#' shares <- sweep(x, 1, rowSums(x), "/")
#' tabulate(max.col(z, "first"))
#' @name margins
#' @aliases sweep max.col sweep,on_card,ANY,ANY-method sweep,ANY,ANY,on_card-method
#'   sweep,on_card,ANY,on_card-method
#' @usage sweep(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...)
#' @exportMethod sweep
NULL

sweep_on_card <- function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  f <- match.fun(FUN)
  spread <- cpp_spread_over_margin(STATS, x, MARGIN)
  if (is.null(spread)) spread <- spread_over_margins(STATS, x, MARGIN, check_flag(check.margin))
  if (!is.null(spread)) {
    return(f(as_value(x), spread, ...))
  }
  copy <- function(v) copy_for_r(v, "sweep() with this argument")
  base::sweep(copy(x), MARGIN, copy(STATS), f, check.margin, ...)
}

# `stats` recycled along any margins of an array of x's shape. NULL if either is not for a card.
spread_over_margins <- function(stats, x, margin, checks) {
  values <- if (is_on_card(stats)) stats else as.vector(stats)
  if (!all_operands(x, values) || length(values) == 0 || is.null(dim(x))) {
    return(NULL)
  }
  extents <- dim(x)
  margin <- check_margin(margin, x)
  if (checks && (length(values) != prod(extents[margin]) || !is.null(dim(stats)))) {
    # Base R's own warnings, from arrays that are no larger than the margin.
    outline <- `dim<-`(logical(length(values)), dim(stats))
    base::sweep(array(NA, extents[margin]), seq_along(margin), outline, function(...) NULL)
  }
  axes <- c(margin, seq_along(extents)[-margin])
  repeated <- cpp_recycle(cpp_beside(values, x), length(x))
  shaped(permuted(repeated, extents[axes], match(seq_along(axes), axes)), extents)
}

setGeneric("sweep")
setMethod("sweep", c(x = "on_card"), sweep_on_card)
setMethod("sweep", c(STATS = "on_card"), sweep_on_card)
setMethod("sweep", c(x = "on_card", STATS = "on_card"), sweep_on_card)

# x as as.matrix() would shape it.
as_columns <- function(x) {
  x <- square_if_dist(as_value(x))
  if (is.matrix(x)) x else shaped(x, c(length(x), 1L), if (!is.null(names(x))) list(names(x), NULL))
}

#' @rdname margins
#' @export
scale.gpuarray <- function(x, center = TRUE, scale = TRUE) {
  if (!cpp_is_operand(x)) {
    return(call_with_copies(quote(base::scale)))
  }
  x <- as_columns(x)
  slices <- column_slices(nrow(x), ncol(x))
  # NULL, or one number for each column.
  choose_statistic <- function(given, name, compute) {
    given <- as_value(given)
    if (is.logical(given)) {
      return(if (check_flag(given, name)) shaped(compute(), names = dimnames(x)[[2]]))
    }
    if (!is.numeric(given)) given <- as.numeric(given)
    if (length(given) != ncol(x)) {
      abort("shape", "length of '", name, "' must equal the number of columns of 'x'")
    }
    given
  }
  across <- function(v) cpp_spread(if (is_on_card(v)) v else cpp_beside(as_operand(v), x), slices)
  center <- choose_statistic(center, "center", function() {
    cpp_slice_statistic(x, slices, "mean", TRUE)
  })
  if (!is.null(center)) x <- x - across(center)
  scale <- choose_statistic(scale, "scale", function() cpp_root_mean_squares(x, slices))
  if (!is.null(scale)) x <- x / across(scale)
  if (!is.null(center)) x <- `attr<-`(x, "scaled:center", center)
  if (is.null(scale)) x else `attr<-`(x, "scaled:scale", scale)
}

max_col_ties <- c("random", "first", "last")

# R takes any function of this name, base R's included, for a method of max(). R CMD check accepts
# that only if it is registered as one, and takes `...`.
#' @rawNamespace export(max.col)
#' @rawNamespace S3method(max, col)
max.col <- function(m, ties.method = c("random", "first", "last"), ...) {
  if (!is_on_card(m)) {
    return(base::max.col(m, ties.method, ...))
  }
  ties <- check_choice(ties.method, max_col_ties, "ties.method")
  m <- as_columns(m)
  rows <- nrow(m)
  cols <- ncol(m)
  if (ties == "last" && length(m) > 0) {
    backwards <- cpp_window(m, steps(rows, cols, (cols - 1) * rows, across = -rows))
    return(cols - first_largest(backwards, rows, cols) + 1L)
  }
  best <- first_largest(m, rows, cols)
  if (ties == "random" && length(m) > 0) break_ties_at_random(shaped(m), rows, cols, best) else best
}

first_largest <- function(x, rows, cols) {
  cpp_reduce_margin(x, rows, cols, 1L, "which.max", FALSE, "int")
}

# As base R documents, values tie if they are within 1e-5 of the row's largest finite magnitude.
break_ties_at_random <- function(x, rows, cols, best) {
  by_row <- function(v, reducer) cpp_reduce_margin(v, rows, cols, 1L, reducer, FALSE, "double")
  tolerance <- 1e-5 * by_row(map("select", is.finite(x), abs(x), 0L), "max")
  least <- cpp_gather(x, rows, cols, counting(rows, x), best) - tolerance
  tied <- cpp_which(by_row(x >= least, "sum") > 1, FALSE)
  if (length(tied) == 0) {
    return(best)
  }
  column <- cpp_spread(counting(cols, x), column_slices(length(tied), cols))
  candidate <- cpp_gather(x, rows, cols, tied, column) >= elements_at(least, tied)
  lots <- candidate * draw("uniform", length(candidate), x)
  cpp_scatter(best, tied, first_largest(lots, length(tied), cols), TRUE)
}
