#' K-means clustering
#'
#' [stats::kmeans()] on the card, by Lloyd's algorithm. After [set.seed()] it starts from the rows
#' that stats would choose, and gives the result of `stats::kmeans(algorithm = "Lloyd")`. With
#' ordinary arguments it calls stats.
#'
#' On a card the default `algorithm` is Lloyd's, which often needs a larger `iter.max` than Hartigan
#' and Wong's. Theirs and MacQueen's move one point at a time, and take the fallback (see
#' [fusemat-package]).
#'
#' @param x A matrix or vector on a card, or a tall one.
#' @param centers,iter.max,nstart,algorithm,trace As in stats.
#' @return An object of class `"kmeans"`. `cluster` is a [gpuarray()], or tall, and the other
#'   components are plain.
#' @examples
#' set.seed(1)
#' fit <- kmeans(gpuarray(iris[1:4]), 3, iter.max = 50, nstart = 4)
#' fit$centers
#' tabulate(fit$cluster)
#' @export
kmeans <- function(x, centers, iter.max = 10L, nstart = 1L,
                   algorithm = c("Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"), trace = FALSE) {
  if (missing(centers)) abort("argument", "'centers' must be a number or a matrix")
  centers <- plain(centers)
  if (!is_in_blocks(x)) {
    return(stats::kmeans(x, centers, iter.max, nstart, algorithm, trace))
  }
  if (!missing(algorithm) && !match.arg(algorithm) %in% c("Lloyd", "Forgy")) {
    x <- whole_copy(x, "kmeans() with this algorithm")
    return(stats::kmeans(x, centers, iter.max, nstart, algorithm, trace))
  }
  x <- as_real_rows(square_if_dist(x))
  most <- check_count(iter.max, 1)
  starts <- starting_centres(x, centers, check_count(nstart))
  report <- progress_line("kmeans")
  best <- NULL
  for (i in seq_along(starts)) {
    run <- lloyd(x, starts[[i]], most, function(iter) {
      report(sprintf("start %d of %d, iteration %d", i, length(starts), iter))
    })
    if (is.null(best) || sum(run$withinss) < sum(best$withinss)) best <- run
  }
  kmeans_result(best, x, most)
}

# A list of plain matrices.
starting_centres <- function(x, centers, starts) {
  if (length(x) == 0) abort("shape", "'x' is empty")
  if (length(centers) == 1) {
    k <- check_count(centers, 1)
    return(random_centres(x, k, starts))
  }
  centers <- as.matrix(as_operand(centers))
  if (ncol(centers) != count_columns(x)) {
    abort("shape", "must have same number of columns in 'x' and 'centers'")
  }
  require_finite(centers, "centers")
  if (anyDuplicated(centers) > 0) abort("argument", "initial centers are not distinct")
  if (nrow(centers) > count_rows(x)) abort("argument", "more cluster centers than data points")
  list(centers)
}

# stats draws a single start from all the rows. If two of those are equal, or there are several
# starts, it draws from the distinct rows.
random_centres <- function(x, k, starts) {
  too_many <- function() abort("argument", "more cluster centers than distinct data points.")
  draw_places <- function(size) if (k > size) too_many() else agreed(sample.int(size, k), x)
  rows_at <- function(places) {
    force(places) # An error would lose its class in an argument of an S4 generic.
    base::matrix(elements(block_rows(x, places)), k)
  }
  if (starts <= 1) {
    centres <- rows_at(draw_places(count_rows(x)))
    if (anyDuplicated(centres) == 0) {
      return(list(centres))
    }
  }
  distinct <- distinct_rows(x)
  lapply(seq_len(max(starts, 1)), function(i) {
    rows_at(elements(elements_at(distinct, draw_places(length(distinct)))))
  })
}

# The places of the rows that equal no earlier one. Rows in different blocks never meet, so they are
# compared by their fingerprints.
distinct_rows <- function(x) {
  parts <- block_reduce(list(x = x), function(x) list(row_fingerprints(x)), combine = plain_c)
  keys <- lapply(1:2, function(k) do.call(c, lapply(parts, `[[`, k)))
  places <- order_by_keys(keys)
  differs <- lapply(keys, function(key) diff(elements_at(key, places)) != 0)
  sort(places[c(TRUE, differs[[1]] | differs[[2]])])
}

# Two sums for each row of random whole numbers, which depend on every bit of an element and on its
# column. They are small enough for the sums to be exact, and so to be the same in any block.
row_fingerprints <- function(x) {
  x <- cast(bare_matrix(x), "double")
  require_finite(x, "x")
  exponent <- pmin(pmax(floor(log2(abs(x))), -1020), 1020)
  # A GPU's powers may be a rounding error off, which could merge neighbouring numbers.
  digits <- x / elements_at(2^(-1020:1020), exponent + 1021) * 2^54
  lapply(0:1, function(k) {
    stream <- exponent + 2^11 * (2 * col(x) + k)
    rowSums(floor(map("uniform", digits, stream) * 2^(52 - ceiling(log2(ncol(x))))))
  })
}

# Centres that do not move show that no row changed its cluster, so a pass needs no record of the
# last one.
lloyd <- function(x, centres, most, report) {
  centres <- unname(centres) + 0
  sizes <- NULL
  for (iter in seq_len(most + 1)) {
    if (iter > most) break
    totals <- block_reduce(list(x = x), cluster_totals, list(centres = centres))
    used <- centres
    centres <- totals$sums / totals$sizes
    settled <- identical(totals$sizes, sizes) && identical(centres, used)
    sizes <- totals$sizes
    report(iter)
    if (settled || nrow(centres) == 1) break
  }
  if (any(sizes == 0)) warn("empty cluster: try a better set of initial centers")
  if (iter > most) warn("did not converge in ", most, ngettext(most, " iteration", " iterations"))
  cluster <- block_map(list(x = x), assign_clusters, list(centres = used))
  within <- block_reduce(list(x = x, cluster = cluster), squares_within, list(centres = centres))
  list(cluster = cluster, centres = centres, sizes = sizes, withinss = within, iter = iter)
}

cluster_totals <- function(x, centres) {
  cluster <- assign_clusters(x, centres)
  k <- nrow(centres)
  sums <- cpp_reduce_groups(x, count_rows(x), count_columns(x), cluster, k, "sum", FALSE, "double")
  sums <- base::matrix(elements(sums), k)
  sizes <- as.double(elements(cpp_tabulate(cluster, k)))
  if (!all(is.finite(sums)) || sum(sizes) < count_rows(x)) {
    abort("not_finite", "infinite or missing values in 'x'")
  }
  list(sums = sums, sizes = sizes)
}

# Ties go to the first centre. That of an empty cluster is NaN, and stays empty.
assign_clusters <- function(x, centres) {
  live <- base::which(!is.na(centres[, 1]))
  x <- cast(bare_matrix(x), real_type_of(x))
  nearest <- nearest_centre(x, centres[live, , drop = FALSE], distances = FALSE)$index
  if (length(live) == max(live)) nearest else elements_at(live, nearest)
}

squares_within <- function(x, cluster, centres) {
  x <- bare_matrix(x)
  own <- cpp_beside(centres, x)[cluster, , drop = FALSE]
  squares <- reduce_margin((x - own)^2, 1, "sum", FALSE, type = "double")
  elements(cpp_reduce_groups(squares, nrow(x), 1, cluster, nrow(centres), "sum", FALSE, "double"))
}

kmeans_result <- function(run, x, most) {
  middle <- base::colSums(run$centres * run$sizes, na.rm = TRUE) / sum(run$sizes)
  about_middle <- function(x, middle) sum(less_by_column(bare_matrix(x), middle)^2)
  total <- as.double(block_reduce(list(x = x), about_middle, list(middle = middle)))
  dimnames(run$centres) <- list(seq_along(run$sizes), column_names(x))
  structure(class = "kmeans", list(
    cluster = with_row_names(run$cluster, row_names(x)), centers = run$centres, totss = total,
    withinss = run$withinss, tot.withinss = sum(run$withinss),
    betweenss = total - sum(run$withinss), size = as_extents(run$sizes), iter = run$iter,
    ifault = if (run$iter > most) 2L
  ))
}
