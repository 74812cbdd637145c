# Fits a logistic regression by gradient descent, once in base R and once on the best card present.
# Both runs call the same function.
suppressPackageStartupMessages(library(fusemat))

fit_logistic <- function(x, y, steps = 100) {
  x <- t(t(x) - colMeans(x))
  beta <- matrix(0, ncol(x))
  for (step in seq_len(steps)) {
    p <- 1 / (1 + exp(-(x %*% beta)))
    beta <- beta + 4 * crossprod(x, y - p) / nrow(x)
  }
  eta <- x %*% beta
  list(
    coefficients = as.vector(beta),
    deviance = 2 * sum(log1p(exp(eta)) - y * eta),
    accuracy = mean((eta > 0) == y)
  )
}

set.seed(1)
n <- 100000
p <- 100
x <- matrix(rnorm(n * p, mean = 3), n)
y <- rbinom(n, 1, plogis((x - 3) %*% rnorm(p, sd = 0.2)))

card()$info()
base_time <- system.time(expected <- fit_logistic(x, y))[["elapsed"]]
card_time <- system.time(fit <- fit_logistic(gpuarray(x), gpuarray(y)))[["elapsed"]]
difference <- max(abs(fit$coefficients - expected$coefficients)) / max(abs(expected$coefficients))

writeLines(c(
  sprintf("Logistic regression on %d rows and %d columns", n, p),
  sprintf("  deviance %.1f, accuracy %.1f%%", fit$deviance, 100 * fit$accuracy),
  sprintf("  coefficients differ from base R's by %.1e (relative)", difference),
  sprintf("  base R  %6.2f s", base_time),
  sprintf("  fusemat %6.2f s, with the upload", card_time)
))
stopifnot(all.equal(fit, expected, tolerance = 1e-10))
