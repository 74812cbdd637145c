# Runs a family's own functions on the card. Most are plain arithmetic, and need only see fusemat's
# masks. Those that call compiled code, or make a long plain vector, have a stand-in.

family_on_card <- function(family) {
  if (!is.list(family) || !is.function(family$variance) || !is.function(family$linkinv)) {
    abort("argument", "'family' argument seems not to be a valid family object")
  }
  family[setdiff(c("valideta", "validmu"), names(Filter(is.function, family)))] <- list(any_value)
  known <- stand_ins()
  on_card <- function(own) {
    found <- Find(function(pair) is_same_function(pair[[1]], own), known)
    if (is.null(found)) with_masks(own) else found[[2]]
  }
  used <- c("linkfun", "linkinv", "mu.eta", "variance", "dev.resids", "aic", "valideta", "validmu")
  family[used] <- lapply(family[used], on_card)
  family
}

any_value <- function(values) TRUE

is_closure <- function(f) typeof(f) == "closure"

is_same_function <- function(f, g) {
  is_closure(g) && identical(body(f), body(g)) && identical(formals(f), formals(g))
}

# As in stats, means and slopes stay a rounding error away from 0 and 1.
stand_ins <- function() {
  eps <- .Machine$double.eps
  logit <- stats::make.link("logit")
  cauchit <- stats::make.link("cauchit")
  far_tail <- -stats::qcauchy(eps)
  list(
    list(logit$linkfun, function(mu) log(mu / (1 - mu))),
    list(logit$linkinv, function(eta) {
      odds <- map("select", eta < -30, eps, map("select", eta > 30, 1 / eps, exp(eta)))
      odds / (1 + odds)
    }),
    list(logit$mu.eta, function(eta) {
      odds <- exp(eta)
      map("select", abs(eta) > 30, eps, odds / (1 + odds)^2)
    }),
    list(cauchit$linkfun, function(mu) -cospi(mu) / sinpi(mu)),
    list(cauchit$linkinv, function(eta) atan2(1, -pmin(pmax(eta, -far_tail), far_tail)) / pi),
    list(cauchit$mu.eta, function(eta) pmax(1 / (pi * (1 + eta^2)), eps)),
    list(stats::make.link("identity")$mu.eta, ones_like),
    list(stats::gaussian()$variance, ones_like),
    list(stats::binomial()$dev.resids, function(y, mu, wt) {
      term <- function(seen, expected) map("select", seen == 0, 0, seen * log(seen / expected))
      2 * wt * (term(y, mu) + term(1 - y, 1 - mu))
    })
  )
}

ones_like <- function(x) constant(1, length(x), x, "double")

# An environment in which `code` finds fusemat's functions instead of those that they mask.
masking_environment <- function(code, parent) {
  ours <- topenv()
  is_masked <- function(name) {
    original <- get0(name, asNamespace("stats"), "function")
    exists(name, ours, mode = "function", inherits = FALSE) && !is.null(original) &&
      identical(get0(name, parent, "function"), original)
  }
  list2env(mget(Filter(is_masked, unique(all.names(code))), ours), parent = parent)
}

# Rebuilt from its text, since byte code has base R's functions written into it.
with_masks <- function(f) {
  if (!is_closure(f)) {
    return(f)
  }
  as.function(c(formals(f), body(f)), masking_environment(body(f), environment(f)))
}

# A block's response, prior weights, binomial totals `n` and starting means, as the family's
# `initialize` leaves them.
initial_values <- function(y, weights, offset, etastart, mustart, start, family, x = NULL) {
  size <- count_rows(y)
  y <- in_double(if (count_columns(y) > 1) bare_matrix(y) else shaped(y))
  as_column <- function(v) in_double(shaped(cpp_recycle(cpp_beside(v, y), size)))
  repeated <- function(x, times) {
    if (identical(x, 1) && identical(times, size)) as_column(1) else rep(x, times)
  }
  frame <- list2env(parent = masking_environment(family$initialize, asNamespace("stats")), list(
    y = y, weights = as_column(if (is.null(weights)) 1 else weights), nobs = size, n = 1, x = x,
    offset = as_column(if (is.null(offset)) 0 else offset), etastart = etastart,
    mustart = mustart, start = start, family = family, rep.int = repeated, rep = repeated
  ))
  require_weights(frame$weights)
  require_finite(map("select", frame$weights == 0, 0, y), "y")
  if (!is.null(offset)) require_finite(offset, "offset")
  eval(family$initialize, frame)
  if (length(frame$y) > size || length(offset) > size) {
    abort("shape", "this family takes one column of responses and of offsets")
  }
  if (!is.null(mustart)) frame$mustart <- mustart
  eta <- if (is.null(etastart) && is.null(start)) family$linkfun(frame$mustart) else etastart
  values <- list(y = frame$y, weights = frame$weights, n = frame$n, eta = eta)
  lapply(values[lengths(values) > 0], as_column)
}

# These families estimate a dispersion from the deviance, for each row or for each unit of weight.
# Given its share of the deviance, a block has its share of the AIC, plus 2 for that parameter.
dispersion_units <- c(gaussian = "rows", Gamma = "weight", inverse.gaussian = "weight")

block_aic <- function(family, y, n, mu, weights, deviance, totals) {
  unit <- dispersion_units[family$family[1]]
  if (is.na(unit)) {
    return(as.double(family$aic(y, n, mu, weights, deviance)))
  }
  share <- sum(if (unit == "rows") weights > 0 else weights) / totals[[unit]]
  if (share == 0) 0 else family$aic(y, n, mu, weights, deviance * share) - 2
}

aic_of_parameters <- function(family, rank) {
  2 * (rank + family$family[1] %in% names(dispersion_units))
}
