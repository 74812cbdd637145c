# Moments of each pair of columns over the rows that both have. moments.R describes the result.

# Products about the columns' own shifts serve a pair unless they cancel by more than this.
most_pairwise_cancellation <- 64

block_pairwise_moments <- function(x, y) {
  x <- cast(bare_matrix(x), "double")
  if (!is.null(y)) y <- cast(bare_matrix(y), "double")
  left <- zero_filled(x)
  right <- if (is.null(y)) left else zero_filled(y)
  count <- crossprod(left$present, right$present)
  x_side <- pairwise_side(left, right, count)
  y_side <- lapply(if (is.null(y)) x_side else pairwise_side(right, left, t(count)), t)
  scatter <- crossprod(left$values, right$values) - count * (x_side$offset * y_side$offset)
  part <- list(
    count = count, scatter = map("select", count > 1, scatter, 0),
    x = x_side[c("shift", "offset", "squares")], y = y_side[c("shift", "offset", "squares")]
  )
  redo_pairs(part, x_side$doubtful | y_side$doubtful, x, if (is.null(y)) x else y, FALSE)
}

zero_filled <- function(x) {
  shift <- sampled_shift(x)
  values <- map("select", is.na(x), 0, less_by_column(x, shift))
  list(shift = shift, values = values, present = cast(!is.na(x), "double"))
}

pairwise_side <- function(own, other, count) {
  offset <- crossprod(own$values, other$present) / pmax(count, 1)
  raw <- crossprod(own$values^2, other$present)
  squares <- raw - count * offset^2
  list(
    shift = shaped(cpp_recycle(cpp_beside(own$shift, count), length(count)), dim(count)),
    offset = offset, squares = map("select", count > 1, squares, 0),
    doubtful = !is.finite(raw) | (count > 1 & raw > most_pairwise_cancellation * squares)
  )
}

# Ranks depend on which rows a pair has, so only the pairs of complete columns share theirs.
ranked_pairwise_moments <- function(x, y) {
  part <- block_pairwise_moments(ranked(x), if (!is.null(y)) ranked(y))
  x <- bare_matrix(x)
  redo_pairs(part, part$count < nrow(x), x, if (is.null(y)) x else bare_matrix(y), TRUE)
}

ranked <- function(x) {
  extents <- c(count_rows(x), count_columns(x))
  shaped(column_ranks(x, extents[1], extents[2], "average", "keep"), extents)
}

# Replaces the `chosen` cells of a part by moments about each pair's own means.
redo_pairs <- function(part, chosen, x, y, by_rank) {
  for (j in elements(which(colSums(chosen) > 0))) {
    i <- elements(which(chosen[, j]))
    own <- x[, i, drop = FALSE]
    lacking <- is.na(own) | is.na(y[, j])
    pair <- lapply(list(x = own, y = y[, j]), function(v) {
      v <- shaped(map("select", lacking, NA, v), dim(own))
      moments_where_present(if (by_rank) ranked(v) else v, lacking)
    })
    scatter <- colSums(pair$x$deviations * pair$y$deviations)
    part$scatter[i, j] <- scatter
    for (side in c("x", "y")) {
      for (name in names(part[[side]])) part[[side]][[name]][i, j] <- pair[[side]][[name]]
    }
  }
  part
}

moments_where_present <- function(x, lacking) {
  count <- pmax(colSums(!lacking), 1)
  present <- function(v) map("select", lacking, 0, v)
  shift <- colSums(present(x)) / count
  x <- x - as_rows(shift, nrow(x))
  offset <- colSums(present(x)) / count
  deviations <- present(x - as_rows(offset, nrow(x)))
  list(shift = shift, offset = offset, squares = colSums(deviations^2), deviations = deviations)
}
