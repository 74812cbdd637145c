# Bootstrap intervals for four statistics of skewed paired data, and a permutation test of their
# correlation. The resamples are inputs, one to a column, so that the analysis is repeatable.
list(
  title = "Bootstrap intervals and a permutation test",
  type = "double",
  tolerance = 1e-9,
  sizes = list(
    small  = list(n = 200,   resamples = 199,   permutations = 99),
    medium = list(n = 4000,  resamples = 1999,  permutations = 999),
    large  = list(n = 15000, resamples = 9999,  permutations = 1999)
  ),
  inputs = function(size) {
    set.seed(113)
    n <- size$n
    income <- rlnorm(n, 10, 0.7)
    draws <- as.integer(runif(n * size$resamples, 1, n + 1))
    dim(draws) <- c(n, size$resamples)
    list(
      income = income,
      spending = income^0.02 * rlnorm(n, 9, 0.5),
      draws = draws,
      shuffles = replicate(size$permutations, sample(n))
    )
  },
  run = function(income, spending, draws, shuffles) {
    n <- length(income)
    gini <- function(v) sum((2 * seq_len(n) - n - 1) * sort(v)) / (n * sum(v))
    correlations <- function(X, Y) colSums(scale(X) * scale(Y)) / (n - 1)
    statistics <- function(X, Y) {
      cbind(apply(X, 2, median), apply(X, 2, gini), colMeans(Y) / colMeans(X), correlations(X, Y))
    }

    estimate <- drop(statistics(matrix(income), matrix(spending)))
    X <- matrix(income[c(draws)], n)
    Y <- matrix(spending[c(draws)], n)
    replicates <- statistics(X, Y)

    # Studentised means of income, for a bootstrap-t interval.
    t_star <- (colMeans(X) - mean(income)) / (apply(X, 2, sd) / sqrt(n))

    permuted <- matrix(spending[c(shuffles)], n)
    null <- drop(crossprod(scale(permuted), scale(income))) / (n - 1)

    list(
      estimate = estimate,
      bias = (colMeans(replicates) - estimate) / apply(replicates, 2, sd),
      se = apply(replicates, 2, sd),
      percentile = apply(replicates, 2, quantile, c(0.025, 0.975)),
      mean_interval = mean(income) - quantile(t_star, c(0.975, 0.025)) * sd(income) / sqrt(n),
      p_value = (1 + sum(abs(null) >= abs(estimate[4]))) / (1 + length(null))
    )
  }
)
