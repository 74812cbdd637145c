skip_if_not_installed("matrixStats")

for_each_card(function(card) {
  numeric_matrices <- function() c(sample_matrices(), list(matrix(0L, 0, 2)))

  test_that("variances in one pass are as good as in two, or give way to them", {
    local_paths(one_pass_variance = TRUE)
    rows <- 20000
    m <- cbind(rnorm(rows), rnorm(rows, 1e9), sort(rlnorm(rows, 0, 3)), 0.1, rcauchy(rows))
    want <- apply(m, 2, function(v) stats::var(v - v[rows / 2]))
    x <- gpuarray(m)
    expect_lt(max(abs(back(colVars(x)) - want) / pmax(want, 1e-300)), 1e-14)
    one_pass <- growth(card, "kernels", back(colVars(x)))
    # The sample takes every 256th row, and here sees nothing but outliers.
    misled <- replace(rnorm(rows), seq(1, rows, 256), 1e8)
    for (odd in list(misled, c(NA, m[-1, 1]), c(m[-1, 1], Inf), m[, 1] * 1e160)) {
      expect_close(var(gpuarray(odd)), stats::var(odd), 1e-14)
    }
    expect_gt(growth(card, "kernels", back(colVars(gpuarray(cbind(m, misled))))), one_pass)
    expect_like_base(sd, sample(100L, 500, TRUE), tolerance = 1e-14)
  })

  test_that("row and column statistics match matrixStats", {
    statistics <- c("Vars", "Sds", "Mins", "Maxs", "Ranges", "Medians")
    for (name in outer(c("row", "col"), statistics, paste0)) {
      expect_all_like_base(
        name, numeric_matrices(),
        na.rm = c(FALSE, TRUE), useNames = TRUE, tolerance = 1e-14
      )
      expect_all_like_base(name, lapply(sample_matrices(), unname), tolerance = 1e-14)
    }
    expect_named(colVars(gpuarray(trees)), names(trees))
    m <- as.matrix(mtcars)
    expect_like_base(function(x) rowMedians(x, useNames = FALSE), m, wrap = gpumat)
    expect_like_base(function(x) colVars(x, dim. = 2:3), c(1, 2, 4, 8, 0, 3))
    expect_like_base(function(x) colVars(x, center = colMeans(x)), unname(m), tolerance = 1e-13)
    expect_like_base(colVars, 1e9 + matrix(sample(9, 60, TRUE), 20), tolerance = 1e-12)
    expect_like_base(function(x) colSds(x, rows = -1, cols = c(3, 1)), unname(m), tolerance = 1e-14)
    expect_identical(type_of(colSds(gpuarray(m, "float"))), "float")
  })

  test_that("ranks match matrixStats", {
    ties <- c("max", "average", "first", "last", "min", "dense")
    inputs <- c(sample_matrices(), list(matrix(sample(c(1:9, NA), 900, TRUE), 30)))
    expect_all_like_base(rowRanks, inputs, ties.method = ties, useNames = TRUE)
    expect_all_like_base(
      colRanks, inputs,
      ties.method = "average", preserveShape = c(FALSE, TRUE), useNames = c(FALSE, TRUE)
    )
  })

  test_that("medians of long columns by selection are those by sorting", {
    local_paths(selection = TRUE)
    for (rows in c(1, 2, 3000, 3001)) {
      extremes <- sample(c(-Inf, Inf, 1), rows, TRUE)
      x <- cbind(rnorm(rows), seq_len(rows), 0.5, rpois(rows, 1), extremes)
      for (given in list(x, replace(x, 1, NA), matrix(as.integer(x[, c(2, 4)]), rows))) {
        for (na_rm in c(FALSE, TRUE)) {
          expect_like_base(function(x) apply(x, 2, median, na.rm = na_rm), given)
          expect_like_base(function(x) apply(t(x), 1, median, na.rm = na_rm), given)
        }
      }
    }
    x <- matrix(runif(16000), 8000)
    sampled <- floor(back(draw("uniform", 401, gpuarray(0), seed = 1)) * 8000) + 1
    x[sampled, 2] <- x[sampled, 2] + 1
    expect_like_base(function(x) apply(x, 2, median), x)
  })
})
