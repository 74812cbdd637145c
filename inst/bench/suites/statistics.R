# Statistical methods, in double. The fits start from an R matrix and end with R objects.

# Neighbouring columns are correlated, and none has mean zero.
correlated <- function(n, p) {
  x <- normal(n, p)
  as.matrix(x + 0.8 * x[, c(2:ncol(x), 1)] + 3)
}

logistic_data <- function() {
  x <- cbind(1, normal(2000000, 199))
  chance <- plogis(x %*% rnorm(ncol(x), sd = 1.2 / sqrt(ncol(x))))
  list(as.matrix(x), as.double(fusemat::gpu_runif(nrow(x)) < chance))
}

# Clusters that overlap, so that twenty iterations do not converge.
cluster_data <- function() {
  x <- normal(1000000, 96)
  means <- normal(128, 96) * 4 / sqrt(ncol(x))
  x <- as.matrix(x + means[rep_len(seq_len(nrow(means)), nrow(x)), ])
  list(x, x[sample.int(nrow(x), nrow(means)), ])
}

list(
  bench_row(
    "cov", "`cov`, 200000 x 2000", function() list(normal(200000, 2000)), \(x) cov(x), c(best = 1.8)
  ),
  bench_row(
    "cov_shifted", "`cov`, 200000 x 2000, mean 1000",
    function() list(normal(200000, 2000) + 1000), \(x) cov(x), c(best = 1.8)
  ),
  bench_row(
    "prcomp", "`prcomp`, 1000000 x 256, with 16 scores, end to end",
    function() list(correlated(1000000, 256)),
    function(x) {
      fit <- prcomp(gpuarray(x), rank. = 16)
      list(fit$sdev, fit$rotation, as.matrix(fit$x))
    },
    c(best = 2)
  ),
  bench_row(
    "glm", "`glm.fit`, logistic, 2000000 x 200, end to end", logistic_data,
    function(x, y) {
      fit <- glm.fit(gpuarray(x), y, family = binomial())
      list(fit$coefficients, fit$R, as.vector(fit$fitted.values))
    },
    c(best = 2)
  ),
  bench_row(
    "kmeans", "`kmeans`, 1000000 x 96, 128 centres, 20 iterations, end to end", cluster_data,
    function(x, centres) {
      fit <- suppressWarnings(kmeans(gpuarray(x), centres, iter.max = 20))
      list(fit$centers, fit$withinss, as.vector(fit$cluster))
    },
    c(best = 2)
  )
)
