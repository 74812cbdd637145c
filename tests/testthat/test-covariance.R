# stats does not promise which of NA and NaN it gives, and rounding is relative to the whole.
expect_association <- function(name, x, y, ..., wrap = gpuarray, tolerance = 1e-12) {
  want <- outcome(getExportedValue("stats", name)(x, y, ...))
  got <- outcome(get(name)(wrap(x), y, ...))
  info <- deparse1(list(name, x, y, ...))
  problem <- if (got$failed != want$failed || inherits(got$value, "fusemat_fallback_error")) {
    failure_text(got, want)
  } else if (!want$failed) {
    # Whether stats warns of a zero deviation beside a missing one varies from run to run.
    comparable <- !(anyNA(c(x, y)) && identical(c(..., "everything")[1], "everything"))
    differs <- comparable && got$warned != want$warned
    c(mismatch(got$value, want$value, tolerance), if (differs) "warnings differ")
  }
  expect(is.null(problem), paste(info, problem))
}

for_each_card(function(card) {
  air <- as.matrix(airquality)

  test_that("cov and cor follow stats for every use and method", {
    for (use in c("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise")) {
      for (method in c("pearson", "spearman")) {
        for (name in c("cov", "cor")) {
          expect_association(name, air, NULL, use, method)
          expect_association(name, air[, 1:3], air[, c(2, 4)], use, method)
          expect_association(name, air[, 1], air[, 2], use, method)
          expect_association(name, unname(air[, 3:4]), air[, 5], use, method)
        }
      }
    }
    expect_like_base(cor, as.matrix(longley), tolerance = 1e-13)
    expect_like_base(cov, longley[1:2], as.matrix(longley), on_card = 2, tolerance = 1e-13)
    expect_like_base(cor, as.matrix(mtcars), wrap = gpumat, tolerance = 1e-12)
    expect_like_base(cov, air, tolerance = 1e-12)
  })

  test_that("small data with ties, gaps and constant columns follows stats", {
    random_data <- function(rows, cols) {
      values <- pick(list(c(0.1, 0.7, NA), c(-2:3, NA), c(TRUE, FALSE), c(0.1, rnorm(4), NA)))
      x <- base::matrix(sample(values, rows * cols, TRUE), rows, cols)
      if (cols == 1 && runif(1) < 0.5) c(x) else x
    }
    for (i in 1:150) {
      method <- pick(c("pearson", "spearman"))
      # stats loses the shape of a single row or column when it ranks it.
      rows <- pick(c(if (method == "pearson") 1, 2, 3, 6, 12))
      expect_association(
        pick(c("cov", "cor")), random_data(rows, pick(c(if (method == "pearson") 1, 2, 3))),
        if (runif(1) < 0.5) random_data(rows, pick(1:3)),
        pick(missing_value_rules), method
      )
    }
  })

  test_that("infinite values and empty data follow stats", {
    x <- cbind(c(1, Inf, 3, 4, 9), c(2, NA, 1, 5, 3), c(1, 2, 4, 8, 7))
    for (use in missing_value_rules) {
      for (name in c("cov", "cor")) {
        expect_association(name, x, NULL, use)
        expect_association(name, x[0, ], NULL, use)
      }
    }
    expect_association("cov", x[, 0], NULL)
    expect_error(cov(gpuarray(x), x[-1, ]), "incompatible", class = "fusemat_shape_error")
    expect_error(cor(gpuarray(x), use = "none"), class = "fusemat_argument_error")
  })

  test_that("a mean 1e9 times the spread costs no digits", {
    x <- far_from_zero(3000, 4)
    expect_close(cov(gpuarray(x$far)), stats::cov(x$near), 1e-14)
    expect_close(cor(gpuarray(x$far), x$far[, 1:2]), stats::cor(x$near, x$near[, 1:2]), 1e-14)
    gaps <- sample(length(x$far), 1000)
    x$far[gaps] <- x$near[gaps] <- NA
    for (use in c("complete", "pairwise")) {
      expect_close(cor(gpuarray(x$far), use = use), stats::cor(x$near, use = use), 1e-14)
    }
  })

  test_that("a sample or an overlap that is far from its column's mean costs no digits", {
    x <- random_matrix(512 * 64, 2)
    x[seq(1, nrow(x), 64), 1] <- 1e3
    expect_close(cor(gpuarray(x)), stats::cor(x), 4e-15)
    x <- cbind(rnorm(200) + rep(c(0, 1e9), 100), rnorm(200) + c(0, NA), rnorm(200))
    expect_like_base(function(x) cor(x, use = "pairwise"), x, tolerance = 1e-11)
  })

  test_that("large data stays on the card, and centred data is not copied", {
    m <- random_matrix(20000, 30)
    x <- gpuarray(m)
    expect_stays_on_card(card, m, results <- list(
      cov(x), cor(x, method = "spearman"), var(x, use = "pairwise"), mahalanobis(x, m[1, ], cov(x))
    ))
    expect_close(results[[1]], stats::cov(m))
    expect_close(results[[2]], stats::cor(m, method = "spearman"))
    expect_close(results[[3]], stats::cov(m))
    expect_close(results[[4]], stats::mahalanobis(m, m[1, ], stats::cov(m)))
    expect_identical(as.matrix(results[[1]]), t(as.matrix(results[[1]])))
    expect_copies(card, m, cov(x), 0.2)
  })

  test_that("float stays float", {
    m <- to_float(random_matrix(300, 3) + 1000)
    for (use in c("everything", "pairwise")) {
      got <- cor(as_float(m), use = use)
      expect_identical(type_of(got), "float")
      expect_close(got, stats::cor(m), 2e-6)
      for (size in 2^c(-90, 90)) {
        expect_close(cor(as_float(m * size), use = use), stats::cor(m), 2e-6)
      }
    }
  })

  test_that("var takes matrices, pairs and missing values", {
    expect_like_base(function(x) var(x, na.rm = TRUE), air, tolerance = 1e-12)
    expect_like_base(function(x) var(x, use = "complete"), air[, 1], tolerance = 1e-12)
    expect_like_base(var, air[, 3], air[, 1:4], tolerance = 1e-12)
  })

  test_that("cov2cor and mahalanobis follow stats", {
    m <- as.matrix(swiss)
    v <- stats::cov(m)
    for (w in list(v, diag(c(1, 0, 2)), m)) expect_like_base(cov2cor, w, tolerance = 1e-14)
    expect_like_base(function(w) is.na(cov2cor(w)), diag(c(1, NA)))
    for (on_card in 1:3) {
      expect_like_base(mahalanobis, m, colMeans(m), v, on_card = on_card, tolerance = 1e-11)
    }
    expect_like_base(mahalanobis, m[1, ], colMeans(m), v, tolerance = 1e-11)
    expect_like_base(mahalanobis, m, FALSE, solve(v), TRUE, on_card = 1, tolerance = 1e-11)
    expect_like_base(mahalanobis, air[1:9, 1:2], 1:2, diag(2), tolerance = 1e-14)
    expect_error(mahalanobis(gpuarray(m), 1:2, v), class = "fusemat_shape_error")
    expect_error(mahalanobis(gpuarray(m), 1:6, 0 * v), class = "fusemat_singular_error")
  })

  test_that("Kendall's method takes the fallback", {
    expect_error(cor(gpuarray(air), method = "kendall"), class = "fusemat_fallback_error")
    allow_fallback()
    expect_like_base(function(x) cor(x, method = "kendall"), air[, 3:5])
  })
})
