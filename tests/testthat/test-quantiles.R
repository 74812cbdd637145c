for_each_card(function(card) {
  test_that("medians, means and spreads match base R", {
    for (f in list(median, var, sd, IQR)) {
      vectors <- Filter(Negate(is.matrix), sample_vectors())
      expect_all_like_base(f, vectors, na.rm = c(FALSE, TRUE), tolerance = 1e-15)
      expect_like_base(f, c(2.5, 1, 8, 3), wrap = as_float, tolerance = 1e-15)
      expect_like_base(f, c(2.5, 1, 8, 3), wrap = gpuvec, tolerance = 1e-15)
    }
    expect_all_like_base(
      mean, c(sample_vectors(), list(rep(c(1, 2, 2, 9), 5), c(Inf, Inf, 1, 2, 3))),
      trim = list(-1, 0.1, 0.25, 0.45, 0.5, "a"), na.rm = c(FALSE, TRUE), tolerance = 1e-15
    )
    expect_like_base(median, c(1.7e308, 1.6e308))
    expect_like_base(sd, as.matrix(mtcars), tolerance = 1e-15)
  })

  test_that("variances keep their digits when the mean dwarfs the spread", {
    expect_identical(var(gpuarray(1e15 + rep(c(-1, 1), 5000))), 10000 / 9999)
    expect_identical(sd(gpuarray(rep(0.1, 70001))), 0)
    expect_identical(var(gpuarray(2^23 + c(0, 1), type = "float")), 0.5)
    expect_like_base(var, 1e9 + rnorm(5001), tolerance = 1e-14)
  })

  test_that("covariances stay on the card", {
    m <- as.matrix(mtcars)
    expect_like_base(var, m, tolerance = 1e-12)
    expect_like_base(var, m[, 1], m[, 2], on_card = 2, tolerance = 1e-13)
    expect_like_base(var, m[, 1:3], m[, 4], tolerance = 1e-13)
    m[2, 2] <- NA
    expect_like_base(var, m, tolerance = 1e-12)
    expect_like_base(function(x) var(x, use = "pairwise"), m, tolerance = 1e-12)
    expect_like_base(var, 1:3, 1:4)
  })

  test_that("quantiles of every type match base R", {
    probs <- c(0:100 / 100, 1:6 / 7, 1:11 / 12, seq(0, 1, 0.1))
    sized <- lapply(c(1, 2, 7, 10, 49, 100), function(n) rnorm(n))
    expect_all_like_base(quantile, sized, probs = list(probs), type = 1:9, tolerance = 1e-13)
    expect_all_like_base(
      quantile, sample_vectors(),
      na.rm = c(FALSE, TRUE), type = c(1, 2, 6, 7), tolerance = 1e-15
    )
    expect_all_like_base(
      quantile, list(c(4L, 1L, 9L)),
      probs = list(c(0.9, NA, 0.1), NA, NULL, 1.5, 1 + 1e-15), names = c(TRUE, FALSE)
    )
    expect_like_base(quantile, c(4, 1, 9), c(0.25, 0.5))
  })

  test_that("selection finds what sorting finds", {
    local_paths(selection = TRUE)
    n <- 30011
    inputs <- list(
      rnorm(n), sort(runif(n)), rep_len(1:32, n), rep(0.5, n), runif(n) < 0.5, c(3, 1, 2), 4,
      pmax(rnorm(n), 0), replace(rnorm(n), runif(n) < 0.6, NA), c(rnorm(n), NaN),
      sample(c(-Inf, Inf, 1), n, TRUE)
    )
    probs <- list(0.5, c(0, 0.001, 0.25, 0.26, 0.75, 1), 0:40 / 40)
    expect_all_like_base(quantile, inputs, probs = probs, na.rm = c(FALSE, TRUE), tolerance = 1e-15)
    expect_like_base(median, to_float(rnorm(n)), wrap = as_float)
    expect_like_base(function(x) mean(x, trim = 0.2), rexp(n), tolerance = 1e-14)
  })

  test_that("selection recovers from a sample that misleads it", {
    local_paths(selection = TRUE)
    x <- runif(8000)
    sampled <- floor(back(draw("uniform", 401, gpuarray(0), seed = 1)) * 8000) + 1
    x[sampled] <- x[sampled] + 1
    expect_like_base(median, x)
  })

  test_that("summary matches base R", {
    expect_all_like_base(summary, c(sample_vectors(), sample_matrices()), tolerance = 1e-15)
    expect_like_base(function(x) summary(x, digits = 2, quantile.type = 1), rnorm(50))
    expect_like_base(summary, as.matrix(airquality), wrap = gpumat)
    expect_like_base(summary, rep(TRUE, 1e5))
  })
})
