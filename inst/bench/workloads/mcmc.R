# Random-walk Metropolis for a regression with Student's t errors, with many chains side by side,
# one to a column. The random numbers are inputs, so that the chains are repeatable.
list(
  title = "Robust regression by many Metropolis chains",
  type = "double",
  tolerance = 1e-9,
  sizes = list(
    small  = list(n = 100,  p = 3,  chains = 16,   steps = 100),
    medium = list(n = 1000, p = 6,  chains = 256,  steps = 300),
    large  = list(n = 4000, p = 10, chains = 2048, steps = 1000)
  ),
  inputs = function(size) {
    set.seed(114)
    n <- size$n
    p <- size$p
    X <- cbind(1, matrix(rnorm(n * (p - 1)), n))
    list(
      X = X,
      y = drop(X %*% rnorm(p)) + 0.8 * rt(n, 4),
      jumps = matrix(rnorm((p + 1) * size$chains * size$steps), p + 1),
      u = matrix(runif(size$chains * size$steps), size$chains)
    )
  },
  run = function(X, y, jumps, u) {
    n <- nrow(X)
    p <- ncol(X)
    chains <- nrow(u)
    steps <- ncol(u)
    # A column of theta holds the coefficients and then log(sigma).
    log_posterior <- function(theta) {
      beta <- theta[1:p, ]
      log_sigma <- theta[p + 1, ]
      z <- sweep(y - X %*% beta, 2, exp(log_sigma), "/")
      colSums(dt(z, df = 4, log = TRUE)) - n * log_sigma +
        colSums(dnorm(beta, 0, 10, log = TRUE)) + dnorm(log_sigma, log = TRUE)
    }

    least_squares <- solve(crossprod(X), crossprod(X, y))
    theta <- matrix(c(least_squares, 0), p + 1, chains)
    current <- log_posterior(theta)
    step_size <- 2 / sqrt(n * (p + 1))
    burn_in <- steps %/% 2
    accepted <- total <- squares <- 0
    for (s in seq_len(steps)) {
      proposal <- theta + step_size * jumps[, (s - 1) * chains + 1:chains]
      proposed <- log_posterior(proposal)
      accept <- log(u[, s]) < proposed - current
      theta[, accept] <- proposal[, accept]
      current[accept] <- proposed[accept]
      accepted <- accepted + accept
      if (s > burn_in) {
        total <- total + theta
        squares <- squares + theta^2
      }
    }

    kept <- steps - burn_in
    chain_means <- total / kept
    within <- rowMeans((squares - kept * chain_means^2) / (kept - 1))
    between <- apply(chain_means, 1, var)
    list(
      mean = rowMeans(chain_means),
      sd = sqrt(within + between),
      r_hat = sqrt((kept - 1) / kept + between / within),
      acceptance = accepted / steps,
      last = theta
    )
  }
)
