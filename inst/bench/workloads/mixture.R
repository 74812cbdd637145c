# A mixture of Gaussians with full covariances, fitted by EM from given starting rows.
list(
  title = "Gaussian mixture by EM",
  type = "double",
  tolerance = 1e-9,
  sizes = list(
    small  = list(n = 2000,    d = 4,  k = 3,  iterations = 10),
    medium = list(n = 100000,  d = 16, k = 6,  iterations = 10),
    large  = list(n = 1000000, d = 32, k = 10, iterations = 15)
  ),
  inputs = function(size) {
    set.seed(111)
    n <- size$n
    d <- size$d
    k <- size$k
    means <- matrix(rnorm(k * d, sd = 3 / sqrt(d)), k, d)
    spread <- runif(k, 0.7, 1.3)
    component <- rep_len(1:k, n)
    X <- means[component, ] + spread[component] * matrix(rnorm(n * d), n, d)
    list(X = X, start = 1:k, iterations = size$iterations)
  },
  run = function(X, start, iterations) {
    n <- nrow(X)
    d <- ncol(X)
    k <- length(start)
    log_density <- function(mu, Sigma) {
      R <- chol(Sigma)
      Z <- sweep(X, 2, mu) %*% backsolve(R, diag(d))
      -0.5 * rowSums(Z^2) - sum(log(diag(R))) - d / 2 * log(2 * pi)
    }

    weights <- rep(1 / k, k)
    means <- X[start, ]
    covariances <- rep(list(diag(d)), k)
    loglik <- numeric(iterations)
    for (i in seq_len(iterations)) {
      L <- do.call(cbind, lapply(1:k, function(j) {
        log(weights[j]) + log_density(means[j, ], covariances[[j]])
      }))
      top <- apply(L, 1, max)
      total <- top + log(rowSums(exp(L - top)))
      posterior <- exp(L - total)
      loglik[i] <- sum(total)

      counts <- colSums(posterior)
      weights <- counts / n
      means <- crossprod(posterior, X) / counts
      for (j in 1:k) {
        centred <- sweep(X, 2, means[j, ])
        covariances[[j]] <- crossprod(centred * sqrt(posterior[, j])) / counts[j]
      }
    }

    parameters <- k * (1 + d + d * (d + 1) / 2) - 1
    list(
      loglik = loglik,
      bic = parameters * log(n) - 2 * loglik[iterations],
      weights = weights,
      means = means,
      variances = do.call(rbind, lapply(covariances, diag)),
      class = max.col(posterior, ties.method = "first"),
      uncertainty = mean(1 - apply(posterior, 1, max))
    )
  }
)
