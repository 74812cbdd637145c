#' Least squares
#'
#' [stats::lm.fit()] and [stats::lm.wfit()] on the card, by a QR decomposition with the rank rule
#' of stats. With ordinary arguments they call stats. The fit is computed in double, whatever the
#' type of the data. For generalised linear models see [glm.fit()].
#'
#' A tall matrix is read once for the fit, and is reduced to its triangular factor. Its `qr` and
#' `effects` describe that factor, so they have a row for each column of `x` and `y`, and not for
#' each observation.
#'
#' @param x The design matrix. It or `y` is a card object or tall.
#' @param y A vector of responses, or a matrix with a column for each.
#' @param w,offset,method,tol,singular.ok,... As in stats.
#' @return The list that stats returns. `residuals`, `fitted.values`, `effects`, `weights` and the
#'   decomposition [`qr`][qr] stay on the card.
#' @examples
#' x <- gpuarray(cbind(intercept = 1, as.matrix(longley[1:6])))
#' fit <- lm.fit(x, longley$Employed)
#' fit$coefficients
#' sum(fit$residuals^2)
#' @name least_squares
NULL

#' @rdname least_squares
#' @export
lm.fit <- function(x, y, offset = NULL, method = "qr", tol = 1e-07, singular.ok = TRUE, ...) {
  if (!is_in_blocks(x) && !is_in_blocks(y)) {
    return(stats::lm.fit(x, y, offset, method, tol, singular.ok, ...))
  }
  chkDots(...)
  linear_fit(regression_rows(x, y, NULL, offset), method, tol, singular.ok)
}

#' @rdname least_squares
#' @export
lm.wfit <- function(x, y, w, offset = NULL, method = "qr", tol = 1e-07, singular.ok = TRUE, ...) {
  if (!is_in_blocks(x) && !is_in_blocks(y)) {
    return(stats::lm.wfit(x, y, w, offset, method, tol, singular.ok, ...))
  }
  chkDots(...)
  if (is.null(w)) abort("shape", "incompatible dimensions")
  linear_fit(regression_rows(x, y, w, offset), method, tol, singular.ok)
}

# The operands of a regression, checked, for block_map(). Plain ones do not become float.
regression_rows <- function(x, y, weights, offset, ...) {
  rows <- list(x = x, y = y, weights = weights, offset = offset, ...)
  like <- Find(is_tall, rows, nomatch = Find(is_on_card, rows))
  if (!is_tall(like)) like <- constant(0, 1, like, "double")
  rows <- lapply(rows, as_row_data, like)
  if (!has_columns(rows$x)) abort("shape", "'x' must be a matrix")
  size <- count_rows(rows$x)
  if (size == 0) abort("shape", "0 (non-NA) cases")
  for (name in union("y", names(Filter(Negate(is.null), rows[-1])))) {
    widths <- c(1, if (name %in% c("y", "offset")) count_columns(rows$y))
    if (count_rows(rows[[name]]) != size || !count_columns(rows[[name]]) %in% widths) {
      abort("shape", "incompatible dimensions: '", name, "' must have ", size, " rows, as 'x' has")
    }
  }
  rows
}

in_double <- function(x) if (!is.null(x)) cast(x, "double")

linear_fit <- function(rows, method, tol, singular_ok) {
  if (!identical(method, "qr")) warn("method = '", method, "' is not supported. Using 'qr'")
  width <- count_columns(rows$x)
  several <- count_columns(rows$y) > 1
  system <- weighted_system(rows)
  qr <- decompose_design(system$x, check_tolerance(tol))
  if (qr$rank < width && !check_flag(singular_ok, "singular.ok")) {
    abort("singular", "singular fit encountered")
  }
  effects <- qr.qty(qr, system$y)
  coefficients <- coefficients_from_effects(qr, effects)
  values <- block_map(rows[c("x", "y", "offset")], fitted_and_residuals, list(
    coefficients = replace(coefficients, is.na(coefficients), 0), titles = column_names(rows$y)
  ))
  values <- lapply(values, with_row_names, row_names(rows$y))
  titles <- list(coefficient_names(rows$x), column_names(rows$y))
  dimnames(coefficients) <- titles
  fit <- list(
    coefficients = if (several) coefficients else `names<-`(c(coefficients), titles[[1]]),
    residuals = values$residuals, effects = label_effects(effects, qr, titles[[1]], titles[[2]]),
    rank = qr$rank, fitted.values = values$fitted, assign = attr(rows$x, "assign"), qr = qr,
    df.residual = as_extents(system$count) - qr$rank
  )
  if (is.null(rows$weights)) {
    return(fit)
  }
  leading <- c("coefficients", "residuals", "fitted.values", "effects")
  c(fit[leading], list(weights = rows$weights), fit[setdiff(names(fit), leading)])
}

coefficient_names <- function(x) {
  if (is.null(column_names(x))) sprintf("x%d", seq_len(count_columns(x))) else column_names(x)
}

# An ordinary least-squares problem with the solution of the weighted one, and the `count` of rows
# that have weight. Tall data is compressed. Other data is not, so that its decomposition can give
# leverages.
weighted_system <- function(rows) {
  if (!any(vapply(rows, is_tall, NA))) {
    return(block_reduce(rows, block_system))
  }
  compress <- function(...) compressed_system(block_system(...))
  split_system(block_reduce(rows, compress, combine = join_systems), count_columns(rows$x))
}

block_system <- function(x, y, weights, offset) {
  y <- in_double(bare_matrix(y))
  if (!is.null(offset)) {
    require_finite(offset, "offset")
    y <- y - shaped(offset)
  }
  if (!is.null(weights)) require_weights(weights)
  system <- weigh_rows(in_double(x), y, in_double(weights))
  require_finite(system$y, "y")
  system
}

require_weights <- function(weights) {
  if (!all(is.finite(weights) & weights >= 0)) {
    abort("argument", "missing, infinite or negative weights not allowed")
  }
}

# Rows of weight zero are left out.
weigh_rows <- function(x, y, weights) {
  if (is.null(weights)) {
    return(list(x = x, y = y, count = as.double(nrow(x))))
  }
  roots <- sqrt(shaped(weights))
  if (any(weights == 0, na.rm = TRUE)) {
    kept <- which(roots != 0 | is.na(roots))
    return(weigh_rows(rows_of(x, kept), rows_of(y, kept), shaped(weights)[kept]))
  }
  list(x = x * roots, y = y * roots, count = as.double(nrow(x)))
}

# The triangular factor of x beside y is a problem with the same solution and residual length.
compressed_system <- function(system) {
  joined <- cbind(bare_matrix(system$x), bare_matrix(system$y))
  list(r = cpp_triangular_factor(joined), count = system$count)
}

join_systems <- function(a, b) list(r = stack_factors(a$r, b$r), count = a$count + b$count)

split_system <- function(compressed, width) {
  r <- finish_factor(compressed$r)
  in_x <- seq_len(ncol(r)) <= width
  list(x = r[, in_x, drop = FALSE], y = r[, !in_x, drop = FALSE], count = compressed$count)
}

# The decomposition as a fit holds it.
decompose_design <- function(x, tol) {
  qr <- qr.gpuarray(x, tol)
  structure(c(qr[c("qr", "qraux", "pivot")], tol = tol, rank = qr$rank), class = class(qr))
}

# A plain matrix, with NA for the columns that are aliased.
coefficients_from_effects <- function(qr, effects) {
  coefficients <- matrix(NA_real_, length(qr$pivot), ncol(effects))
  if (qr$rank > 0) {
    coefficients[qr$pivot[seq_len(qr$rank)], ] <- elements(backsolve(qr$qr, effects, qr$rank))
  }
  coefficients
}

label_effects <- function(effects, qr, titles, responses = NULL) {
  labels <- cpp_padded_labels(as.character(titles[qr$pivot[seq_len(qr$rank)]]), nrow(effects))
  if (ncol(effects) == 1) {
    return(shaped(effects, names = labels))
  }
  shaped(effects, dim(effects), list(labels, responses))
}

fitted_and_residuals <- function(x, y, offset, coefficients, titles) {
  fitted <- in_double(bare_matrix(x)) %*% coefficients
  if (!is.null(offset)) fitted <- fitted + shaped(offset)
  lapply(list(fitted = fitted, residuals = bare_matrix(y) - fitted), function(v) {
    if (ncol(v) == 1) shaped(v) else shaped(v, dim(v), if (!is.null(titles)) list(NULL, titles))
  })
}
