# Whole analyses in ordinary base R. Each must give its results, and download next to nothing.

# Two-sample tests on each gene, with the false discovery rate and a permutation test of the best.
differential_expression <- function(counts, treated, shuffles) {
  expressed <- rowSums(counts >= 5) >= 3
  counts <- counts[expressed, ]
  log_means <- rowMeans(log(counts + 0.5))
  depth <- exp(apply(log(counts + 0.5) - log_means, 2, median))
  y <- log2(sweep(counts, 2, depth, "/") + 1)

  ranks <- apply(y, 2, rank, ties.method = "min")
  y[] <- rowMeans(apply(y, 2, sort))[ranks]

  welch <- function(group) {
    a <- y[, group]
    b <- y[, !group]
    va <- apply(a, 1, var) / ncol(a)
    vb <- apply(b, 1, var) / ncol(b)
    list(
      t = (rowMeans(a) - rowMeans(b)) / sqrt(va + vb + 1e-3),
      df = (va + vb + 1e-3)^2 / (va^2 / (ncol(a) - 1) + vb^2 / (ncol(b) - 1) + 1e-6)
    )
  }
  test <- welch(treated)
  p <- 2 * pt(-abs(test$t), test$df)
  o <- order(p, decreasing = TRUE)
  q <- pmin(1, cummin(length(p) / rev(seq_along(p)) * p[o]))[order(o)]
  null <- apply(shuffles, 2, function(i) max(abs(welch(treated[i])$t)))
  hits <- which(q < 0.1)
  list(
    depth = depth, q = q, hits = hits, top = names(p[head(order(p), 5)]), spread = mad(test$t),
    inflation = median(test$t^2) / qchisq(0.5, 1), family_wise = mean(null >= max(abs(test$t))),
    effects = cbind(t = test$t, q = q)[hits, , drop = FALSE], five = fivenum(unname(p))
  )
}

# Least squares with fixed effects, clustered errors, diagnostics and a bootstrap.
panel_regression <- function(x, y, firm, resamples) {
  complete <- !is.na(y) & rowSums(is.na(x)) == 0
  x <- x[complete, ]
  y <- y[complete]
  firm <- firm[complete]
  limits <- quantile(y, c(0.01, 0.99))
  y <- pmin(pmax(y, limits[1]), limits[2])

  size <- tabulate(firm)
  x <- x - (rowsum(x, firm) / size)[firm, ]
  y <- y - unname(c(tapply(y, firm, mean)))[firm]
  bread <- solve(crossprod(x))
  beta <- drop(bread %*% crossprod(x, y))
  e <- y - drop(x %*% beta)
  se <- sqrt(diag(bread %*% crossprod(rowsum(x * e, firm)) %*% bread))
  leverage <- rowSums((x %*% bread) * x)
  cook <- e^2 / (ncol(x) * var(e)) * leverage / (1 - leverage)^2

  draws <- apply(resamples[seq_along(y), ], 2, function(u) {
    i <- ceiling(u * length(y))
    qr.coef(qr(x[i, ]), y[i])
  })
  list(
    table = cbind(beta, se, p = 2 * pnorm(abs(beta / se), lower.tail = FALSE)),
    interval = t(apply(draws, 1, quantile, probs = c(0.025, 0.975))), residuals = summary(e),
    influential = head(order(-cook), 3), watson = sum(diff(e)^2) / sum(e^2), iqr = IQR(e),
    by_firm = tapply(e, list(firm = firm, sign = e > 0), sd), robust = mean(e, trim = 0.1),
    weighted = weighted.mean(e, 1 / size[firm])
  )
}

# A Gaussian mixture by EM, then how well it separates the truth and how long each class survives.
mixture_and_survival <- function(x, truth, time, died) {
  z <- scale(x, center = apply(x, 2, median), scale = apply(x, 2, IQR))
  resp <- outer(rank(z[, 1]) > nrow(z) / 2, c(FALSE, TRUE), "==") + 0
  loglik <- numeric()
  for (step in 1:6) {
    share <- colMeans(resp)
    log_density <- NULL
    for (k in 1:2) {
      w <- resp[, k] / sum(resp[, k])
      centred <- sweep(z, 2, colSums(w * z))
      root <- chol(crossprod(centred * sqrt(w)))
      distance <- colSums(backsolve(root, t(centred), transpose = TRUE)^2)
      log_density <- cbind(log_density, log(share[k]) - sum(log(diag(root))) - distance / 2)
    }
    top <- apply(log_density, 1, max)
    total <- top + log(rowSums(exp(log_density - top)))
    resp <- exp(log_density - total)
    loglik <- c(loglik, sum(total))
  }
  class <- max.col(resp)
  score <- round(resp[, 2], 6)
  positives <- sum(truth)
  auc <- (sum(rank(score)[truth]) - positives * (positives + 1) / 2) / (positives * sum(!truth))

  o <- order(time, !died)
  at_risk <- rev(seq_along(time))
  survival <- cumprod(1 - died[o] / at_risk)
  list(
    loglik = loglik, auc = auc, confusion = matrix(tabulate(class + 2 * truth, 4), 2),
    survival = survival, median_time = time[o][min(which(survival <= 0.5))],
    hazard = tapply(died, class, sum) / tapply(time, class, sum), covariance = var(z),
    unsure = which(resp > 0.45 & resp < 0.55, arr.ind = TRUE), longest = which.max(time)
  )
}

for_each_card(function(card) {
  expect_analysis_like_base <- function(analysis, ...) {
    inputs <- lapply(list(...), gpuarray)
    # Subscripting a value that has names downloads the positions.
    expect_lt(growth(card, "bytes_to_r", got <- do.call(analysis, inputs)), object.size(..1) / 3)
    expect_equal(back(got), analysis(...), tolerance = 1e-9)
  }

  test_that("a differential expression study runs unchanged", {
    treated <- rep(c(FALSE, TRUE), 20)
    means <- outer(rexp(1500, 1 / 40), runif(40, 0.5, 2))
    means[1:30, treated] <- 3 * means[1:30, treated]
    counts <- matrix(rpois(length(means), means), 1500, dimnames = list(paste0("g", 1:1500), NULL))
    expect_analysis_like_base(differential_expression, counts, treated, replicate(5, sample(40)))
  })

  test_that("a panel regression runs unchanged", {
    firm <- sample(25, 4000, TRUE)
    x <- matrix(rnorm(16000), 4000, dimnames = list(NULL, c("age", "size", "debt", "cash")))
    y <- drop(x %*% 1:4 / 50) + rnorm(25)[firm] + rt(4000, 4)
    x[sample(16000, 40)] <- NA
    expect_analysis_like_base(panel_regression, x, y, firm, matrix(runif(4000 * 20), 4000))
  })

  test_that("a mixture model and a survival curve run unchanged", {
    truth <- runif(3000) < 0.4
    x <- random_matrix(3000, 3) + 2 * truth
    time <- ceiling(rexp(3000, 0.02 + 0.03 * truth))
    expect_analysis_like_base(mixture_and_survival, x, truth, time, runif(3000) < 0.8)
  })
})
