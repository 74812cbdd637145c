#' Non-negative matrix factorisation
#'
#' Finds `w` and `h` without negative elements such that `w %*% h` is near `x` in the least-squares
#' sense, by the multiplicative updates of Lee and Seung (2001). No step increases the error, but
#' the result is a local minimum, and depends on the start.
#'
#' @param x A matrix without negative or missing values: on a card, tall, or plain. A float one is
#'   factorised in float.
#' @param rank The number of columns of `w` and rows of `h`.
#' @param iter.max The most iterations.
#' @param tol The iteration has converged when ten steps reduce the error by less than this
#'   fraction of the norm of `x`. With 0 it takes all `iter.max` steps, and does not warn.
#' @param w,h Starting values, whose zeros stay zero. By default `h` is drawn with [stats::runif()],
#'   and `w` is constant.
#' @return A list of `w` and `h`, which are on the card; `error`, the Frobenius norm of
#'   `x - w %*% h`; the number of iterations `iter`; and whether they `converged`.
#' @examples
#' set.seed(1)
#' fit <- gpu_nmf(volcano, 4)
#' fit$error / norm(volcano, "F")
#' @export
gpu_nmf <- function(x, rank, iter.max = 1000, tol = 1e-05, w = NULL, h = NULL) {
  x <- as_real_rows(if (is_tall(x)) x else gpuarray(x))
  if (!has_columns(x) || length(x) == 0) abort("shape", "'x' must be a matrix that is not empty")
  most <- check_count(iter.max, 1)
  if (!isTRUE(check_number(tol) >= 0)) abort("argument", "`tol` must not be negative or NA")
  fit <- starting_factors(x, check_count(rank, 1), w, h)
  fit <- iterate_nmf(x, fit, most, tol)
  if (!fit$converged && tol > 0) warn("did not converge in ", most, " iterations")
  fit$w <- with_row_names(fit$w, row_names(x))
  if (!is.null(column_names(x))) colnames(fit$h) <- column_names(x)
  fit
}

# The error costs about as much as a step.
nmf_steps_per_test <- 10

iterate_nmf <- function(x, start, most, tol) {
  size <- sqrt(block_reduce(list(x = x, w = start$w), checked_squares))
  fit <- c(start, list(error = Inf, iter = 0L, converged = FALSE))
  report <- progress_line("gpu_nmf")
  while (fit$iter < most && !fit$converged) {
    steps <- min(nmf_steps_per_test, most - fit$iter)
    for (step in seq_len(steps)) fit[c("w", "h")] <- update_factors(x, fit$w, fit$h)
    error <- sqrt(block_reduce(list(x = x, w = fit$w), squared_error, list(h = fit$h)))
    fit$converged <- tol > 0 && steps == nmf_steps_per_test && fit$error - error <= tol * size
    fit[c("error", "iter")] <- list(error, fit$iter + as.integer(steps))
    report(sprintf("iteration %d, error %.6g", fit$iter, error))
  }
  fit
}

starting_factors <- function(x, rank, w, h) {
  extents <- dim(x)
  if (is.null(h)) h <- base::matrix(agreed(stats::runif(rank * extents[2]), x), rank)
  h <- gpuarray(h, if (type_of(x) == "float") "float" else "double", home_card(x))
  w <- as_row_data(w, x)
  has_extents <- function(v, rows, cols) has_columns(v) && all(dim(v) == c(rows, cols))
  if (!has_extents(h, rank, extents[2]) || !(is.null(w) || has_extents(w, extents[1], rank))) {
    abort("shape", "'w' must be ", extents[1], " x ", rank, " and 'h' ", rank, " x ", extents[2])
  }
  require_non_negative(h, "h")
  list(w = w, h = bare_matrix(h))
}

require_non_negative <- function(x, name) {
  if (!all(is.finite(x) & x >= 0)) {
    abort("argument", "'", name, "' must have no negative, missing or infinite values")
  }
}

checked_squares <- function(x, w) {
  require_non_negative(x, "x")
  if (!is.null(w)) require_non_negative(w, "w")
  sum(x^2)
}

squared_error <- function(x, w, h) sum((bare_matrix(x) - w %*% h)^2)

update_factors <- function(x, w, h) {
  w <- materialize(block_map(list(x = x, w = w), update_w, list(h = h, gram = tcrossprod(h))))
  products <- block_reduce(list(x = x, w = w), function(x, w) {
    list(x = crossprod(w, bare_matrix(x)), w = crossprod(w))
  })
  list(w, materialize(rescaled_by(h, products$x, products$w %*% h)))
}

update_w <- function(x, w, h, gram) {
  if (is.null(w)) w <- constant(1, nrow(x) * nrow(h), h)
  w <- shaped(cast(w, type_of(h)), c(nrow(x), nrow(h)))
  rescaled_by(w, tcrossprod(bare_matrix(x), h), w %*% gram)
}

# A denominator is zero only where the element is zero or has no effect.
rescaled_by <- function(values, numerator, denominator) {
  map("select", denominator > 0, values / denominator * numerator, 0)
}
