# Means and sums of squares and products, per block and combined.
#
# A part holds `count` rows, their `scatter` (the cross products about the means) and a side for `x`
# and for `y`. A side holds the columns' `squares` about their means, and each mean as a `shift`
# plus a small `offset`: one double would lose the digits by which blocks differ when the mean
# dwarfs the spread. With pairwise deletion each of these is a matrix, with a cell for each pair.

shift_sample_size <- 512

# A number within about a standard deviation of each column's mean. Zero is preferred, as it needs
# no copy, and then a whole number, as products of whole numbers are exact and quick.
sampled_shift <- function(x) {
  step <- max(1, nrow(x) %/% shift_sample_size)
  size <- nrow(x) %/% step
  drawn <- cpp_window(x, steps(size, ncol(x), down = step, across = nrow(x)))
  slices <- column_slices(size, ncol(x))
  means <- cpp_reduce_slices(drawn, slices, "mean", TRUE, "double")
  spread <- sqrt(elements(cpp_variances(drawn, slices, TRUE, means)))
  means <- elements(means)
  shift <- means
  for (simpler in list(round(means), 0 * means)) {
    near <- base::which(abs(means - simpler) <= spread)
    shift[near] <- simpler[near]
  }
  as_stored(replace(shift, !is.finite(shift), 0), x)
}

# Plain numbers as x's type holds them.
as_stored <- function(values, x) {
  if (type_of(x) == "float") elements(cpp_beside(values, x)) else values
}

# Squares about the shift may exceed those about the mean by this factor: two bits.
most_cancellation <- 4

# Outside 2 to this power either way, float products may have overflowed or underflowed.
float_squares_range <- 80

# A block's side, with its `deviations` from the shift and, if wanted, their cross `products`.
column_moments <- function(x, with_products, shift = sampled_shift(x), last_try = FALSE) {
  deviations <- less_by_column(x, shift)
  products <- if (with_products) crossprod(deviations)
  offset <- if (nrow(x) > 0) column_totals(deviations, "mean") else shift
  offset[is.infinite(offset)] <- NaN
  raw <- if (with_products) elements(diag(products)) else column_totals(deviations^2)
  if (type_of(x) == "float" && any(abs(log2(raw)) > float_squares_range, na.rm = TRUE)) {
    return(column_moments(cast(x, "double"), with_products))
  }
  squares <- raw - nrow(x) * offset^2
  missed <- base::which(raw > most_cancellation * squares)
  if (length(missed) > 0 && !last_try) {
    shift[missed] <- shift[missed] + offset[missed]
    return(column_moments(x, with_products, as_stored(shift, x), TRUE))
  }
  absent <- if (anyNA(offset)) column_totals(is.na(x)) else 0 * shift
  side <- list(shift = shift, offset = offset, squares = squares, absent = absent)
  list(side = side, deviations = deviations, products = products)
}

# `complete` leaves out the rows that have a missing value.
block_moments <- function(x, y, complete) {
  data <- if (complete) complete_rows(x, y) else list(x = x, y = y)
  left <- column_moments(bare_matrix(data$x), is.null(y))
  right <- if (is.null(y)) left else column_moments(bare_matrix(data$y), FALSE)
  raw <- if (is.null(y)) left$products else crossprod(left$deviations, right$deviations)
  count <- as.double(nrow(left$deviations))
  scatter <- raw - count * each_pair(left$side$offset, right$side$offset, raw)
  list(count = count, scatter = scatter, x = left$side, y = right$side)
}

complete_rows <- function(x, y) {
  gaps <- function(v) if (is.null(v)) 0 else rowSums(is.na(bare_matrix(v)))
  kept <- which(gaps(x) + gaps(y) == 0)
  if (length(kept) == count_rows(x)) {
    return(list(x = x, y = y))
  }
  lapply(list(x = x, y = y), function(v) if (!is.null(v)) rows_of(bare_matrix(v), kept))
}

# f of a value for x's column and one for y's, in each cell of `like`.
each_pair <- function(left, right, like, f = "*") {
  if (is.matrix(left)) match.fun(f)(left, right) else outer(cpp_beside(left, like), right, f)
}

# The joint mean of two sides, and the `gap` between theirs. `share` is b's part of the rows.
join_means <- function(a, b, a_count, share) {
  shift <- a$shift + (a_count == 0) * (b$shift - a$shift)
  gap <- (b$shift - shift) + (b$offset - a$offset)
  list(shift = shift, offset = a$offset + share * gap, gap = gap)
}

# The update of Chan, Golub and LeVeque (1979).
join_moments <- function(a, b) {
  count <- a$count + b$count
  share <- b$count / pmax(count, 1)
  weight <- a$count * share
  join_side <- function(first, second) {
    side <- join_means(first, second, a$count, share)
    side$squares <- first$squares + second$squares + weight * side$gap^2
    side$absent <- add_parts(first$absent, second$absent)
    side
  }
  x <- join_side(a$x, b$x)
  y <- join_side(a$y, b$y)
  scatter <- a$scatter + b$scatter + weight * each_pair(x$gap, y$gap, a$scatter)
  x$gap <- y$gap <- NULL
  list(count = count, scatter = materialize(scatter), x = x, y = y)
}
