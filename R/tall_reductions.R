# Totals and statistics of tall values. R/tall_methods.R has their help page.

#' @export
Summary.gputall <- function(..., na.rm = FALSE) summarise_parts(.Generic, list(...), na.rm)

summarise_blocks <- function(x, name, na_rm, finite) {
  shared <- list(name = name, na_rm = na_rm, finite = finite)
  found <- block_reduce(list(x = x), summarise, shared, c)
  if (name != "sum" || type_of(x) %in% c("double", "float")) {
    return(found)
  }
  # A block's sum may be beyond the integers when the whole is not.
  total <- sum(found)
  if (isTRUE(abs(total) > .Machine$integer.max)) total else as.integer(total)
}

#' @export
mean.gputall <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!identical(as.double(trim), 0)) refuse_tall("mean(trim = )")
  means_of_blocks(x, isTRUE(na.rm), whole = TRUE)
}

# Plain doubles.
means_of_blocks <- function(x, na_rm, whole = FALSE) {
  shared <- list(na_rm = na_rm, whole = whole)
  if (type_of(x) %in% c("double", "float")) {
    means <- block_reduce(list(x = x), block_average, c(shared, of = "mean"), join_block_means)
    return(plain(means$mean))
  }
  # Sums of whole numbers are exact.
  totals <- block_reduce(list(x = x), block_average, c(shared, of = "sum"))
  plain(totals$sum / totals$count)
}

block_average <- function(x, na_rm, whole, of) {
  if (whole) x <- shaped(x, c(length(x), 1))
  count <- if (na_rm) colSums(!is.na(x)) else rep(as.double(nrow(x)), ncol(x))
  `names<-`(list(reduce_margin(x, 2, of, na_rm, type = "double"), count), c(of, "count"))
}

# Means are joined, and not sums, which can overflow and would not keep a constant column exact.
join_block_means <- function(a, b) {
  a <- lapply(a, plain)
  b <- lapply(b, plain)
  count <- a$count + b$count
  mean <- a$mean * (a$count / count) + b$mean * (b$count / count)
  from_a <- which(b$count == 0 | a$mean == b$mean)
  mean[from_a] <- a$mean[from_a]
  mean[a$count == 0] <- b$mean[a$count == 0]
  list(mean = mean, count = count)
}

block_sums <- function(x, na_rm) reduce_margin(x, 2, "sum", na_rm, type = "double")

margin_flag <- function(x, na_rm, dims) {
  if (!is.matrix(x)) abort("shape", "'x' must be an array of at least two dimensions")
  if (!identical(as.double(dims), 1)) abort("argument", "invalid 'dims'")
  check_flag(na_rm, "na.rm")
}

setMethod("colSums", "gputall", function(x, na.rm = FALSE, dims = 1, ...) {
  sums <- block_reduce(list(x = x), block_sums, list(na_rm = margin_flag(x, na.rm, dims)))
  cast(sums, real_type_of(x))
})

setMethod("colMeans", "gputall", function(x, na.rm = FALSE, dims = 1, ...) {
  gpuarray(means_of_blocks(x, margin_flag(x, na.rm, dims)), real_type_of(x), home_card(x))
})

setMethod("rowSums", "gputall", function(x, na.rm = FALSE, dims = 1, ...) {
  rowwise("rowSums", list(x, margin_flag(x, na.rm, dims)))
})

setMethod("rowMeans", "gputall", function(x, na.rm = FALSE, dims = 1, ...) {
  rowwise("rowMeans", list(x, margin_flag(x, na.rm, dims)))
})

setMethod("var", "gputall", function(x, y = NULL, na.rm = FALSE, use) {
  variance_matrix(x, y, na.rm, use)
})

setMethod("sd", "gputall", function(x, na.rm = FALSE) {
  if (is.matrix(x)) refuse_tall("sd() of a matrix", "var(x) has its columns' variances")
  sqrt(var(x, na.rm = na.rm))
})

#' @export
prcomp.gputall <- prcomp.gpuarray

tall_columns <- function(x) if (is.matrix(x)) x else rowwise("as_columns", list(x))

#' @export
scale.gputall <- function(x, center = TRUE, scale = TRUE) {
  x <- tall_columns(x)
  if (is.logical(center) && check_flag(center)) center <- colMeans(x, na.rm = TRUE)
  if (is.logical(scale) && check_flag(scale)) {
    totals <- block_reduce(list(x = x), block_squares, list(center = center, na_rm = TRUE))
    scale <- cast(sqrt(totals$squares / pmax(totals$count - 1, 1)), real_type_of(x))
  }
  x <- block_map(list(x = x), scale.gpuarray, list(center = center, scale = scale))
  if (!is.logical(center)) x <- `attr<-`(x, "scaled:center", as_value(center))
  if (is.logical(scale)) x else `attr<-`(x, "scaled:scale", as_value(scale))
}

block_squares <- function(x, center, na_rm) {
  x <- scale.gpuarray(cast(x, "double"), center, FALSE)
  list(squares = colSums(x^2, na.rm = na_rm), count = colSums(!is.na(x)))
}

# One of the functions that matrixStats names.
tall_statistic <- function(name, x, ..., na.rm = FALSE) {
  if (...length() > 0) refuse_tall(paste0(name, "() with any argument but `na.rm`"))
  na_rm <- margin_flag(x, na.rm, 1)
  switch(name,
    colMedians = ,
    colRanks = refuse_tall(paste0(name, "()")),
    colVars = cast(column_variances_of_blocks(x, na_rm), real_type_of(x)),
    colSds = cast(sqrt(column_variances_of_blocks(x, na_rm)), real_type_of(x)),
    colRanges = cbind(colMins(x, na.rm = na_rm), colMaxs(x, na.rm = na_rm)),
    colMins = column_extremes_of_blocks(x, colMins, na_rm),
    colMaxs = column_extremes_of_blocks(x, colMaxs, na_rm),
    rowwise(name, list(x, na.rm = na_rm))
  )
}

column_variances_of_blocks <- function(x, na_rm) {
  center <- means_of_blocks(x, na_rm)
  totals <- block_reduce(list(x = x), block_squares, list(center = center, na_rm = na_rm))
  variances <- totals$squares / (totals$count - 1)
  variances[is.infinite(center)] <- NaN
  variances[totals$count < 2 & !is.infinite(center)] <- NA
  variances
}

column_extremes_of_blocks <- function(x, extreme, na_rm) {
  of_block <- function(x, extreme) extreme(x, na.rm = na_rm)
  join <- function(a, b) of_block(rbind(a, b), extreme)
  block_reduce(list(x = x), of_block, list(extreme = extreme), join)
}
