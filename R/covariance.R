#' Covariance and correlation
#'
#' These give the results of stats on the card, for every choice of `use`, and so does [var()].
#' With ordinary arguments they call stats. Products are taken about the means, so a mean that
#' dwarfs the spread costs no digits.
#'
#' Kendall's method takes the fallback (see [fusemat-package]). A tall matrix takes only Pearson's.
#'
#' @param x,y Matrices or vectors, of which one at least is a card object or tall.
#' @param use,method,inverted,... As in stats.
#' @param V A covariance matrix on a card.
#' @param center,cov The distribution's mean, or `FALSE`, and its covariance matrix.
#' @return A [gpuarray()], except that two vectors give a plain number. The distances of a tall
#'   matrix's rows are tall.
#' @seealso [stats::cov()], [stats::mahalanobis()]
#' @examples
#' x <- gpuarray(airquality[1:4])
#' cor(x, use = "pairwise.complete.obs")
#' cor(x[, 3], x[, 4], method = "spearman")
#' z <- gpuarray(trees)
#' cov2cor(cov(z))
#' head(mahalanobis(z, colMeans(z), cov(z)))
#' @name covariance
#' @aliases cov2cor
#' @importFrom stats cov2cor
NULL

#' @rdname covariance
#' @export
cov <- function(x, y = NULL, use = "everything", method = c("pearson", "kendall", "spearman")) {
  if (!is_in_blocks(x) && !is_in_blocks(y)) {
    return(stats::cov(x, y, use, method))
  }
  association(x, y, use, method, FALSE)
}

#' @rdname covariance
#' @export
cor <- function(x, y = NULL, use = "everything", method = c("pearson", "kendall", "spearman")) {
  if (!is_in_blocks(x) && !is_in_blocks(y)) {
    return(stats::cor(x, y, use, method))
  }
  association(x, y, use, method, TRUE)
}

# var(), for anything but a lone vector's usual call.
variance_matrix <- function(x, y, na_rm, use) {
  if (missing(use)) use <- if (check_flag(na_rm, "na.rm")) "na.or.complete" else "everything"
  if (is.null(y) && !has_columns(x)) y <- x
  association(x, y, use, "pearson", FALSE)
}

missing_value_rules <- c(
  "all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete"
)

association <- function(x, y, use, method, normalised) {
  use <- check_choice(use, missing_value_rules, "use")
  method <- check_choice(method, c("pearson", "kendall", "spearman"), "method")
  if (method == "kendall") {
    copy <- function(v) whole_copy(v, "Kendall's method")
    return((if (normalised) stats::cor else stats::cov)(copy(x), copy(y), use, method))
  }
  like <- if (is_tall(y) || !is_in_blocks(x)) y else x
  x <- as_row_data(x, like)
  y <- as_row_data(y, like)
  check_paired_data(x, y, use)
  by_rank <- method == "spearman"
  moments <- if (by_rank) rank_moments(x, y, use, normalised) else moments_of(x, y, use)
  check_observations(moments, use)
  value <- if (normalised) correlations(moments, is.null(y)) else covariances(moments)
  arrange_by_pair(value, x, if (is.null(y)) x else y)
}

check_paired_data <- function(x, y, use) {
  if (is.null(y) && !has_columns(x)) abort("shape", "supply both 'x' and 'y' or a matrix-like 'x'")
  if (!is.null(y) && count_rows(x) != count_rows(y)) abort("shape", "incompatible dimensions")
  if (length(x) == 0 && !use %in% c("everything", "na.or.complete")) abort("shape", "'x' is empty")
}

check_observations <- function(moments, use) {
  if (use == "all.obs" && any(c(moments$x$absent, moments$y$absent) > 0)) {
    abort("argument", "missing observations in cov/cor")
  }
  if (use == "complete.obs" && moments$count == 0) abort("argument", "no complete element pairs")
}

drops_rows <- function(use) use %in% c("complete.obs", "na.or.complete")

moments_of <- function(x, y, use) {
  rows <- list(x = x, y = y)
  if (use == "pairwise.complete.obs") {
    block_reduce(rows, block_pairwise_moments, combine = join_moments)
  } else {
    block_reduce(rows, block_moments, list(complete = drops_rows(use)), join_moments)
  }
}

rank_moments <- function(x, y, use, normalised) {
  if (is_tall(x) || is_tall(y)) {
    abort("argument", "Spearman's method is not available for a tall matrix")
  }
  if (use == "pairwise.complete.obs") {
    if (!normalised) abort("argument", "cannot handle 'pairwise.complete.obs'")
    return(ranked_pairwise_moments(x, y))
  }
  data <- if (drops_rows(use)) complete_rows(x, y) else list(x = x, y = y)
  block_moments(ranked(data$x), if (!is.null(y)) ranked(data$y), FALSE)
}

# The cells in which either column is marked. FALSE stands for none, and costs the card nothing.
either_of_pair <- function(left, right, like) {
  if (is.matrix(left) || any(left, right)) each_pair(left, right, like, "|") else FALSE
}

with_missing <- function(value, cells) {
  if (is.matrix(cells)) map("select", cells, NA, value) else value
}

# The cells that have too few rows, or a column with a missing value.
unknown_pairs <- function(moments) {
  if (is.matrix(moments$count)) {
    return(moments$count < 2)
  }
  unknown <- function(side) side$absent > 0 | moments$count < 2
  either_of_pair(unknown(moments$x), unknown(moments$y), moments$scatter)
}

covariances <- function(moments) {
  with_missing(moments$scatter / (moments$count - 1), unknown_pairs(moments))
}

correlations <- function(moments, symmetric) {
  scatter <- moments$scatter
  spreads <- lapply(moments[c("x", "y")], function(side) sqrt(pmax(side$squares, 0)))
  is_flat <- function(spread) spread == 0 & !is.na(spread)
  unknown <- unknown_pairs(moments)
  flat <- either_of_pair(is_flat(spreads$x), is_flat(spreads$y), scatter) & !unknown
  value <- pmin(pmax(scatter / each_pair(spreads$x, spreads$y, scatter), -1), 1)
  value <- with_missing(value, unknown | flat)
  if (symmetric) {
    # Only under pairwise deletion does stats doubt that a column agrees with itself.
    certain <- if (is.matrix(moments$count)) !is.na(value) else moments$count > 1
    certain <- certain & row(value) == col(value)
    value <- map("select", certain, 1, value)
    if (is.matrix(flat)) flat <- flat & !certain
  }
  if (any(flat)) warn("the standard deviation is zero")
  value
}

arrange_by_pair <- function(value, x, y) {
  if (!has_columns(x) && !has_columns(y)) {
    return(elements(value))
  }
  types <- c(type_of(x), type_of(y))
  if ("float" %in% types && !"double" %in% types) value <- cast(value, "float")
  labels <- list(column_names(x), column_names(y))
  shaped(value, c(count_columns(x), count_columns(y)), if (any(lengths(labels) > 0)) labels)
}

setGeneric("cov2cor")

#' @rdname covariance
#' @export
setMethod("cov2cor", "on_card", function(V) {
  v <- as_value(V)
  if (!is.numeric(v) || !has_columns(v) || nrow(v) != ncol(v)) {
    abort("shape", "'V' is not a square numeric matrix")
  }
  variances <- shaped(diag(v))
  scales <- 1 / sqrt(map("select", variances < 0, NaN, variances))
  if (!all(is.finite(scales))) warn("diag(V) had non-positive or NA entries")
  shaped_like(map("select", row(v) == col(v), 1, v * outer(scales, scales)), v)
})

#' @rdname covariance
#' @export
mahalanobis <- function(x, center, cov, inverted = FALSE, ...) {
  like <- Find(is_in_blocks, list(x, center, cov))
  if (is.null(like)) {
    return(stats::mahalanobis(x, center, cov, inverted, ...))
  }
  x <- as_row_data(x, like)
  if (is.null(dim(x)) && !is_tall(x)) x <- shaped(x, c(1L, length(x)))
  width <- count_columns(x)
  center <- if (isFALSE(center)) 0 else elements(as_operand(peek(center)))
  if (!length(center) %in% c(1, width)) {
    abort("shape", "'center' must have one value for each column of 'x'")
  }
  type <- if (type_of(x) == "float") "float" else "double"
  precision <- bare_matrix(gpuarray(cov, "double", home_card(x)))
  if (!check_flag(inverted)) precision <- solve(precision, ...)
  if (any(dim(precision) != width)) abort("shape", "'cov' must be ", width, " x ", width)
  shared <- list(center = rep_len(center, width), precision = cast(precision, type))
  with_row_names(block_map(list(x = x), quadratic_forms, shared), row_names(x))
}

quadratic_forms <- function(x, center, precision) {
  deviations <- less_by_column(bare_matrix(x), center)
  rowSums(deviations %*% precision * deviations)
}
