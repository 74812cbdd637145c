# The list that glm.fit() returns, from the last point of its iteration. As in stats, the working
# weights and the decomposition are those of the step that led there.

glm_result <- function(model, path, family, intercept, labels) {
  rows <- model$rows
  width <- count_columns(rows$x)
  shared <- list(coefficients = path$point$coefficients, family = model$family)
  values <- block_map(rows, final_values, c(shared, list(from = path$step$from)))
  null_mean <- if (intercept) model$totals[["response"]] / model$totals[["weight"]]
  sums <- warning_once_each(block_reduce(
    list(y = rows$y, weights = rows$weights, offset = rows$offset, n = model$n, mu = values$mu),
    final_sums,
    list(family = model$family, null_mean = null_mean, deviance = path$point$deviance,
         totals = model$totals)
  ))
  warn_about_fit(path, sums, family)
  values <- lapply(c(values, rows[c("y", "weights")]), with_row_names, labels)
  last <- if (width > 0) last_decomposition(model, path$step)
  rank <- if (width > 0) last$qr$rank else 0
  used <- as_extents(model$totals[["rows"]])
  list(
    coefficients = named_coefficients(path$point$coefficients, last$qr, rows$x),
    residuals = values$residuals, fitted.values = values$mu, effects = last$effects, R = last$r,
    rank = rank, qr = last$qr, family = family, linear.predictors = values$eta,
    deviance = path$point$deviance, aic = sums[["aic"]] + aic_of_parameters(family, rank),
    null.deviance = sums[["null"]], iter = path$iter, weights = values$working,
    prior.weights = values$weights, df.residual = used - rank, df.null = used - intercept,
    y = values$y, converged = path$converged, boundary = path$boundary
  )
}

working_at <- function(x, y, weights, offset, eta, coefficients, family) {
  eta <- linear_predictor(x, offset, eta, coefficients)
  working_values(y, weights, offset, eta, family$linkinv(eta), family)
}

final_values <- function(x, y, weights, offset, eta, coefficients, family, from) {
  if (ncol(x) == 0) from <- coefficients
  working <- working_at(x, y, weights, offset, eta, from, family)$weights
  eta <- linear_predictor(x, offset, eta, coefficients)
  mu <- materialize(family$linkinv(eta))
  list(eta = eta, mu = mu, residuals = (y - mu) / family$mu.eta(eta), working = working)
}

# Without an intercept the null model is the offset alone.
final_sums <- function(y, weights, offset, n, mu, family, null_mean, deviance, totals) {
  null_mu <- if (is.null(null_mean)) {
    family$linkinv(if (is.null(offset)) 0 * ones_like(y) else in_double(shaped(offset)))
  } else {
    null_mean * ones_like(y)
  }
  edge <- 10 * .Machine$double.eps
  c(
    null = sum(family$dev.resids(y, null_mu, weights)),
    aic = block_aic(family, y, n, mu, weights, deviance, totals),
    near_zero = sum(mu < edge), near_one = sum(mu > 1 - edge)
  )
}

warn_about_fit <- function(path, sums, family) {
  if (path$iter == 0) {
    return()
  }
  if (!path$converged) warn("glm.fit: algorithm did not converge")
  if (path$boundary) warn("glm.fit: algorithm stopped at boundary value")
  if (identical(family$family, "binomial") && sums[["near_zero"]] + sums[["near_one"]] > 0) {
    warn("glm.fit: fitted probabilities numerically 0 or 1 occurred")
  }
  if (identical(family$family, "poisson") && sums[["near_zero"]] > 0) {
    warn("glm.fit: fitted rates numerically 0 occurred")
  }
}

named_coefficients <- function(coefficients, qr, x) {
  coefficients[qr$pivot[seq_along(coefficients) > qr$rank]] <- NA
  `names<-`(coefficients, column_names(x))
}

# The last step's `qr`, `effects` and square factor `r`. Unless the data is tall they are made
# again from every row, with the same rank and pivot, for the sake of leverages.
last_decomposition <- function(model, step) {
  qr <- step$qr
  titles <- column_names(model$rows$x)
  effects <- step$effects
  if (!is_tall(model$rows$y)) {
    shared <- list(coefficients = step$from, family = model$family)
    weigh <- function(x, ...) working_system(x, working_at(x, ...))
    whole <- block_reduce(model$rows, weigh, shared)
    x <- if (is.unsorted(qr$pivot)) whole$x[, qr$pivot, drop = FALSE] else whole$x
    qr[c("qr", "qraux")] <- qr.gpuarray(x, 0)[c("qr", "qraux")]
    effects <- qr.qty(qr, whole$y)
  } else if (!is.null(titles)) {
    qr$qr <- shaped(qr$qr, dim(qr$qr), list(NULL, titles[qr$pivot]))
  }
  r <- diag(1, length(qr$pivot))
  r[seq_len(min(dim(qr$qr))), ] <- elements(cpp_r_factor(qr$qr, min(dim(qr$qr))))
  dimnames(r) <- list(titles[qr$pivot], titles[qr$pivot])
  effects <- if (is.null(titles)) shaped(effects) else label_effects(effects, qr, titles)
  qr <- structure(qr[c("qr", "rank", "qraux", "pivot", "tol")], class = class(qr))
  list(qr = qr, effects = effects, r = r)
}
