#' Quantiles and spread
#'
#' These give base R's results on the card. On long vectors, medians and quantiles come from
#' selection, which reads the data a few times and sorts a small part of it. Variances are taken
#' about the mean in double precision, so a mean that dwarfs the spread costs no digits.
#'
#' [stats::mad()] and [stats::fivenum()] run on the card through these.
#'
#' @param x,object A card object.
#' @param y `NULL`, or a second vector or matrix. See [cov()].
#' @param probs,na.rm,names,type,use,digits,quantile.type,... As in base R.
#' @return Plain R values, except that a covariance matrix is a [gpuarray()].
#' @examples
#' x <- gpuarray(airquality$Ozone)
#' summary(x)
#' quantile(x, c(0.05, 0.95), na.rm = TRUE)
#' sd(x, na.rm = TRUE)
#' @name quantiles
#' @aliases var sd IQR sd,on_card-method IQR,on_card-method var,on_card,ANY-method
#'   var,ANY,on_card-method var,on_card,on_card-method
#' @usage var(x, y = NULL, na.rm = FALSE, use)
#'
#' sd(x, na.rm = FALSE)
#'
#' IQR(x, na.rm = FALSE, type = 7)
#' @importFrom stats IQR median quantile sd var
#' @exportMethod var sd IQR
NULL

# x's values at `ranks` in sorted order. NULL if x has missing values that are not to be removed.
values_at_ranks <- function(x, ranks, na_rm) {
  distinct <- unique(ranks)
  if (is.unsorted(distinct)) distinct <- sort.int(distinct, method = "quick")
  found <- cpp_order_statistics(x, distinct)
  if (na_rm || found[length(found)] == 0) found[match(ranks, distinct)]
}

size_to_use <- function(x, na_rm) length(x) - if (na_rm) count_missing(x) else 0

#' @rdname quantiles
#' @export
median.gpuarray <- function(x, na.rm = FALSE, ...) {
  if (!cpp_is_operand(x)) {
    return(redispatch(median, "median()", x, na.rm))
  }
  na_rm <- check_flag(na.rm)
  size <- size_to_use(x, na_rm)
  middle <- if (size > 0) values_at_ranks(x, c(size + 1, size + 2) %/% 2, na_rm)
  if (is.null(middle)) {
    as.vector(NA, typeof(peek(x)))
  } else if (size %% 2 == 1) {
    as.vector(middle[1], typeof(peek(x)))
  } else {
    mean(middle)
  }
}

# Versions of R whose quantile() takes `fuzz` scale it by the place.
fuzz_is_relative <- "fuzz" %in% names(formals(utils::getS3method("quantile", "default")))

# Each quantile of `size` values lies `weight` of the way from rank `low` to rank `high`. The types
# are those of Hyndman and Fan (1996).
quantile_plan <- function(size, probs, type, fuzz = NULL) {
  probs <- pmax.int(0, pmin.int(1, probs))
  if (type <= 3) {
    place <- size * probs - (type == 3) / 2
  } else {
    alpha <- c(0, 1 / 2, 0, 1, 1 / 3, 3 / 8)[type - 3]
    beta <- if (type == 4) 1 else alpha
    place <- alpha + probs * (size + 1 - alpha - beta)
  }
  # A place that misses a whole number by a rounding error counts as that number.
  if (is.null(fuzz)) fuzz <- if (type == 7) 0 else 4 * .Machine$double.eps
  low <- floor(if (fuzz_is_relative) place * (1 + fuzz) else place + fuzz)
  past <- place - low
  weight <- switch(min(type, 4),
    as.double(past > 0),
    (1 + (past > 0)) / 2,
    as.double(past != 0 | low %% 2 == 1),
    past * (abs(past) >= fuzz)
  )
  within <- function(rank) pmax.int(1, pmin.int(size, rank))
  list(low = within(low + (weight == 1)), high = within(low + (weight > 0)), weight = weight)
}

# Base R checks `probs` and gives the result its names and type, which takes longer than finding
# the quantiles of a short vector. Those of doubles at a few whole thousandths are known.
blank_quantiles <- function(like, probs, names, type, ...) {
  usual <- identical(like, 0) && ...length() == 0 && isTRUE(names) && length(probs) %in% 1:99
  if (usual && are_thousandths(probs) && getOption("OutDec") == ".") {
    return(`names<-`(numeric(length(probs)), sprintf("%g%%", 100 * abs(probs))))
  }
  quantile(like, probs, names = names, type = type, ...)
}

are_thousandths <- function(p) {
  is.double(p) && !is.object(p) && isTRUE(all(p >= 0 & p <= 1 & p == round(1000 * p) / 1000))
}

# For plain and card values alike. Equal ends give themselves exactly, even if they are infinite.
interpolate <- function(low, high, weight) {
  ifelse(low == high, low, (1 - weight) * low + weight * high)
}

#' @rdname quantiles
#' @export
quantile.gpuarray <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE, type = 7,
                              ...) {
  if (!cpp_is_operand(x)) {
    return(redispatch(quantile, "quantile()", x, probs, na.rm, names, type, ...))
  }
  probs <- plain(probs)
  if (is.recursive(probs)) abort("argument", "'probs' must be numeric")
  na_rm <- check_flag(na.rm)
  if (!is_whole_number(type) || !type %in% 1:9) abort("argument", "`type` must be one of 1 to 9")
  size <- size_to_use(x, na_rm)
  result <- blank_quantiles(vector(typeof(peek(x)), min(size, 1)), probs, names, type, ...)
  known <- !is.na(probs)
  if (size == 0) {
    return(result)
  }
  plan <- quantile_plan(size, probs[known], type, if (fuzz_is_relative) list(...)[["fuzz"]])
  ends <- values_at_ranks(x, c(rbind(plan$low, plan$high), if (!any(known)) 1), na_rm)
  if (is.null(ends)) abort("argument", "missing values and NaN's not allowed if 'na.rm' is FALSE")
  low <- ends[2 * seq_along(plan$low) - 1]
  high <- ends[2 * seq_along(plan$low)]
  values <- interpolate(low, high, plan$weight)
  result[known] <- as.vector(values, if (all(low == high)) typeof(result) else "double")
  result
}

setGeneric("IQR")

setMethod("IQR", "on_card", function(x, na.rm = FALSE, type = 7) {
  ends <- as.double(quantile(x, c(0.25, 0.75), na.rm = na.rm, names = FALSE, type = type))
  ends[2] - ends[1]
})

# The values between two order statistics need no sorting. Ties at either end are counted.
trimmed_mean <- function(x, trim, na_rm) {
  size <- size_to_use(x, na_rm)
  if (size == 0) {
    return(NaN)
  }
  if (trim >= 0.5) {
    middle <- median(x, na_rm)
    return(if (is.na(middle) && !is.double(middle)) NA_real_ else middle)
  }
  cut <- floor(size * trim)
  ends <- values_at_ranks(x, c(cut + 1, size - cut), na_rm)
  if (is.null(ends) || identical(ends[1], ends[2])) {
    return(c(ends, NA_real_)[1])
  }
  tied <- c(cpp_reduce(x <= ends[1], "sum", TRUE), cpp_reduce(x >= ends[2], "sum", TRUE)) - cut
  between <- cpp_reduce(map("select", x > ends[1] & x < ends[2], x, NA), "mean", TRUE)
  # A power of two keeps the total from overflowing, and rounds nothing.
  weights <- c(tied, size - 2 * cut - sum(tied)) / 2^ceiling(log2(size))
  sum((c(ends, between) * weights)[weights > 0]) / sum(weights)
}

variance <- function(x, na_rm) {
  na_rm <- check_flag(na_rm, "na.rm")
  elements(cpp_variances(x, column_slices(length(x), 1), na_rm, NULL))
}

setGeneric("var")

set_binary_method("var", function(x, y = NULL, na.rm = FALSE, use) {
  x <- as_value(x)
  y <- as_value(y)
  if (missing(use) && is.null(y) && !is.matrix(x) && cpp_is_operand(x)) {
    return(variance(x, na.rm))
  }
  variance_matrix(x, y, na.rm, use)
})

setGeneric("sd")

setMethod("sd", "on_card", function(x, na.rm = FALSE) {
  if (cpp_is_operand(x)) sqrt(variance(x, na.rm)) else redispatch(stats::sd, "sd()", x, na.rm)
})

#' @rdname quantiles
#' @export
summary.gpuarray <- function(object, ..., digits, quantile.type = 7) {
  x <- as_value(object)
  if (!cpp_is_operand(x)) {
    return(summary(plain(x), ...))
  }
  if (is.matrix(x)) {
    columns <- column_frame(x)
    by_column <- function(...) summary(columns, ..., quantile.type = quantile.type)
    return(if (missing(digits)) by_column(...) else by_column(..., digits = digits))
  }
  absent <- count_missing(x)
  # Base R lays out the summary of a few values of the same kinds, and the numbers are put in.
  if (is.logical(x)) {
    true <- cpp_reduce(x, "sum", TRUE)
    counts <- c(length(x) - absent - true, true, absent)
    result <- summary(c(FALSE, TRUE, NA)[counts > 0])
    result[-1] <- format(counts[counts > 0], scientific = FALSE, trim = TRUE)
    return(result)
  }
  quartiles <- quantile(x, na.rm = absent > 0, names = FALSE, type = quantile.type)
  numbers <- append(quartiles, mean(x, na.rm = TRUE), 3)
  result <- summary(c(0, if (absent > 0) NA))
  result[] <- c(if (missing(digits)) numbers else signif(numbers, digits), absent[absent > 0])
  result
}

# A data frame whose columns are a matrix's, and are still on the card.
column_frame <- function(x) {
  rows <- nrow(x)
  titles <- names(as.data.frame(matrix(0, 0, ncol(x), dimnames = list(NULL, colnames(x)))))
  columns <- lapply(seq_along(titles) - 1, function(j) cpp_window(x, steps(rows, 1, j * rows)))
  structure(columns, names = titles, row.names = .set_row_names(rows), class = "data.frame")
}
