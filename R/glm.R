#' Generalised linear models
#'
#' `glm.fit()` is [stats::glm.fit()] on the card, with the same starting values, steps, rank rule
#' and warnings. With ordinary arguments it calls stats. `gpu_glm_fit()` takes ordinary data to the
#' default [card()], and returns an ordinary fit: give it to [glm()] as `method`.
#'
#' Every family and link of stats runs on the card. So does any other that is written with the
#' functions in the [vocabulary][fusemat-vocabulary], such as `MASS::negative.binomial()`. The fit
#' is computed in double, whatever the type of the data.
#'
#' A tall matrix is read once in each iteration, and up to three times more. Its `qr` and `effects`
#' describe its triangular factor, as for [lm.fit()]. `chol2inv(fit$R)` is the covariance of the
#' coefficients for a dispersion of 1.
#'
#' @param x The design matrix. For `glm.fit()`, it or `y` is a card object or tall.
#' @param y,weights,start,etastart,mustart,offset,family,control,intercept,singular.ok As in stats.
#' @param ... The further arguments of `glm.fit()`.
#' @return The list that stats returns. From `glm.fit()`, the components that have a value for each
#'   observation stay on the card.
#' @examples
#' fit <- glm(case ~ spontaneous + induced, binomial, infert, method = gpu_glm_fit)
#' summary(fit)
#'
#' x <- gpuarray(cbind(intercept = 1, weight = mtcars$wt))
#' glm.fit(x, mtcars$carb, family = poisson())$coefficients
#' @export
glm.fit <- function(x, y, weights = NULL, start = NULL, etastart = NULL, mustart = NULL,
                    offset = NULL, family = stats::gaussian(), control = list(), intercept = TRUE,
                    singular.ok = TRUE) {
  if (!is_in_blocks(x) && !is_in_blocks(y)) {
    return(stats::glm.fit(
      x, y, weights, start, etastart, mustart, offset, family, control, intercept, singular.ok
    ))
  }
  if (is.null(dim(x))) x <- if (is_tall(x)) cbind(x) else as_columns(cpp_beside(as_operand(x), y))
  rows <- regression_rows(x, response_numbers(y, family), weights, offset,
                          etastart = etastart, mustart = mustart)
  start <- check_start(start, rows$x)
  model <- glm_model(rows, start, family_on_card(family))
  control <- do.call(stats::glm.control, control)
  path <- iterate_glm(model, start, control, check_flag(singular.ok))
  glm_result(model, path, family, check_flag(intercept), row_names(y))
}

#' @rdname glm.fit
#' @export
gpu_glm_fit <- function(x, y, ...) {
  if (is_in_blocks(x)) {
    return(glm.fit(x, y, ...))
  }
  fit <- lapply(glm.fit(gpuarray(x), y, ...), plain)
  if (!is.null(fit$qr)) fit$qr <- structure(lapply(unclass(fit$qr), plain), class = "qr")
  fit
}

# The first level of a factor is a binomial failure.
response_numbers <- function(y, family) {
  if (!is.factor(y)) {
    return(y)
  }
  if (!is.list(family) || !isTRUE(family$family %in% c("binomial", "quasibinomial"))) {
    abort("type", "only a binomial family takes a factor as its response")
  }
  as.integer(y) != 1L
}

check_start <- function(start, x) {
  if (!is.null(start) && length(start) != count_columns(x)) {
    abort("shape", "length of 'start' should equal ", count_columns(x), ", the columns of 'x'")
  }
  if (!is.null(start)) as.double(start)
}

# The `rows` that every pass reads, their `totals` and the `family`.
glm_model <- function(rows, start, family) {
  # x is there only to say where the blocks are, and may be dear to read.
  given <- if (is_tall(rows$y)) rows[names(rows) != "x"] else rows
  shared <- list(start = start, family = family)
  totals <- warning_once_each(block_reduce(given, block_totals, shared))
  values <- block_map(given, function(...) suppressWarnings(initial_values(...)), shared)
  rows <- list(
    x = rows$x, y = values$y, weights = values$weights, offset = rows$offset, eta = values$eta
  )
  list(rows = rows, n = values$n, totals = totals, family = family)
}

block_totals <- function(...) {
  values <- initial_values(...)
  weights <- values$weights
  c(rows = as.double(sum(weights > 0)), weight = sum(weights), response = sum(weights * values$y))
}

# A family warns about each block.
warning_once_each <- function(code) {
  seen <- character()
  withCallingHandlers(code, warning = function(condition) {
    if (conditionMessage(condition) %in% seen) tryInvokeRestart("muffleWarning")
    seen <<- c(seen, conditionMessage(condition))
  })
}

# `eta` is the starting value, which serves until there are coefficients.
linear_predictor <- function(x, offset, eta, coefficients) {
  if (is.null(coefficients)) {
    return(eta)
  }
  eta <- shaped(in_double(bare_matrix(x)) %*% coefficients)
  if (is.null(offset)) eta else eta + shaped(offset)
}

# The response and weights of the next least-squares problem.
working_values <- function(y, weights, offset, eta, mu, family) {
  slope <- family$mu.eta(eta)
  variance <- family$variance(mu)
  informative <- weights > 0 & slope != 0
  # Stored, or each of their uses would be a kernel of its own with the link inside.
  lapply(FUN = materialize, list(
    response = (if (is.null(offset)) eta else eta - shaped(offset)) + (y - mu) / slope,
    weights = map("select", informative, weights * slope^2 / variance, 0)
  ))
}

# One pass judges the coefficients and, in case they are not the last, prepares the next step.
block_assessment <- function(x, y, weights, offset, eta, coefficients, family) {
  eta <- linear_predictor(x, offset, eta, coefficients)
  mu <- materialize(family$linkinv(eta))
  part <- list(
    deviance = sum(family$dev.resids(y, mu, weights)),
    valid = isTRUE(all(family$valideta(eta))) && isTRUE(all(family$validmu(mu)))
  )
  if (!part$valid) {
    return(part)
  }
  working <- working_values(y, weights, offset, eta, mu, family)
  if (isTRUE(all(working$weights == 0 | is.finite(working$weights * working$response)))) {
    part$system <- compressed_system(working_system(x, working))
  }
  part
}

working_system <- function(x, working) {
  weigh_rows(in_double(x), bare_matrix(working$response), working$weights)
}

join_assessments <- function(a, b) {
  list(
    deviance = a$deviance + b$deviance, valid = a$valid && b$valid,
    system = if (!is.null(a$system) && !is.null(b$system)) join_systems(a$system, b$system)
  )
}

# `coefficients` are NULL for the starting values.
assess <- function(model, coefficients) {
  shared <- list(coefficients = coefficients, family = model$family)
  point <- block_reduce(model$rows, block_assessment, shared, join_assessments)
  c(point, list(coefficients = coefficients))
}

# The solution of the least-squares problem that `point` poses.
next_step <- function(point, width, control, singular_ok) {
  if (is.null(point$system)) {
    abort(
      "not_finite", "the working response or weights are not finite: 'x' or the starting values ",
      "have NA/NaN/Inf, or the family gave a zero or missing variance or a missing d(mu)/d(eta)"
    )
  }
  if (point$system$count == 0) abort("argument", "no observations are informative")
  system <- split_system(point$system, width)
  qr <- decompose_design(system$x, min(1e-07, control$epsilon / 1000))
  if (qr$rank < width && !singular_ok) abort("singular", "singular fit encountered")
  effects <- qr.qty(qr, system$y)
  coefficients <- c(coefficients_from_effects(qr, effects))
  coefficients[qr$pivot[seq_len(width) > qr$rank]] <- 0
  list(from = point$coefficients, qr = qr, effects = effects, coefficients = coefficients)
}

# Halves the step from `previous` to `point` until the deviance is finite and the means are valid.
shorten_step <- function(model, point, previous, control) {
  if (is.null(previous)) {
    abort(
      "convergence", "no valid set of coefficients has been found: please supply starting values"
    )
  }
  cause <- if (is.finite(point$deviance)) ": out of bounds" else " due to divergence"
  warn("step size truncated", cause)
  for (attempt in seq_len(control$maxit)) {
    point <- assess(model, (point$coefficients + previous) / 2)
    if (is_usable(point)) {
      trace_step(control, "Step halved: new deviance = ", point$deviance)
      return(point)
    }
  }
  abort("convergence", "cannot correct step size")
}

trace_step <- function(control, ...) if (control$trace) cat(..., "\n", sep = "")

is_usable <- function(point) point$valid && is.finite(point$deviance)

first_point <- function(model, start) {
  if (count_columns(model$rows$x) == 0) start <- numeric()
  point <- assess(model, if (is.null(model$rows$eta) || identical(start, numeric())) start)
  if (!point$valid) abort("argument", "cannot find valid starting values: please specify some")
  point
}

iterate_glm <- function(model, start, control, singular_ok) {
  width <- count_columns(model$rows$x)
  point <- first_point(model, start)
  path <- list(point = point, iter = 0L, converged = width == 0, boundary = width == 0)
  report <- progress_line("glm.fit")
  while (!path$converged && path$iter < control$maxit) {
    before <- path$point
    path$iter <- path$iter + 1L
    path$step <- next_step(before, width, control, singular_ok)
    point <- assess(model, path$step$coefficients)
    trace_step(control, "Deviance = ", point$deviance, " Iterations - ", path$iter)
    path$boundary <- !is_usable(point)
    if (path$boundary) point <- shorten_step(model, point, before$coefficients, control)
    path$point <- point
    change <- abs(point$deviance - before$deviance) / (0.1 + abs(point$deviance))
    path$converged <- isTRUE(change < control$epsilon)
    report(sprintf("iteration %d, deviance %.8g", path$iter, point$deviance))
  }
  path
}
