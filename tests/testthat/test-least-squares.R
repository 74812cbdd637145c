for_each_card(function(card) {
  expect_linear_fit <- function(x, y, ..., f = lm.fit, except = character(), tolerance = 1e-9) {
    expect_same_fit(f(gpuarray(x), y, ...), f(x, y, ...), tolerance, except)
  }
  cars <- cbind(one = 1, as.matrix(mtcars[c("wt", "hp", "qsec")]))

  test_that("the triangular factor is backward stable on every path", {
    for_each_setting("cholesky_qr", function(type, label) {
      chosen <- c("hilbert", "deficient", "zero", "tall", "tall_1e6", "wide")
      for (m in hard_matrices(type)[chosen]) {
        r <- as.matrix(triangular_factor(list(x = gpuarray(m, type))))
        expect_identical(dim(r), c(min(dim(m)), ncol(m)))
        expect_true(all(r[lower.tri(r)] == 0, diag(r) >= 0))
        expect_rounding(crossprod(r) - crossprod(m), norm(crossprod(m), "O"), type, label)
      }
    })
  })

  test_that("the factor keeps small singular values at every condition", {
    local_paths(cholesky_qr = TRUE)
    for (condition in 10^c(0.3, 0.7, 1, 2, 4, 7, 9, 12)) {
      m <- conditioned(300, 6, condition)
      expect_close(svd(as.matrix(triangular_factor(list(x = gpuarray(m)))))$d, svd(m)$d, 5e-15)
    }
  })

  test_that("lm.fit and lm.wfit follow stats", {
    weights <- replace(runif(32), c(2, 9), 0)
    responses <- as.matrix(mtcars[c("mpg", "disp")])
    expect_linear_fit(cars, mtcars$mpg)
    expect_linear_fit(unname(cars), responses[, 1], offset = mtcars$drat)
    expect_linear_fit(cars, responses, offset = responses^2)
    expect_linear_fit(cars[, 2, drop = FALSE], mtcars$mpg)
    expect_linear_fit(model.matrix(~ wool * tension, warpbreaks), warpbreaks$breaks, except = "qr")
    expect_linear_fit(cars, mtcars$mpg, weights + 1, f = lm.wfit)
    expect_linear_fit(cars, responses[, 1], weights, f = lm.wfit)
    expect_linear_fit(cars, responses, weights + 1, offset = mtcars$drat, f = lm.wfit)
    expect_same_fit(lm.fit(cars, gpuvec(mtcars$mpg)), lm.fit(cars, mtcars$mpg))
    expect_same_fit(lm.fit(as_float(cars), mtcars$mpg), lm.fit(to_float(cars), mtcars$mpg))
  })

  test_that("Longley's regression has the certified coefficients", {
    x <- cbind(1, round(as.matrix(longley[1:6]) %*% diag(c(10, 1000, 10, 10, 1000, 1))))
    x[, 2] <- x[, 2] / 10
    # From NIST's Statistical Reference Datasets.
    certified <- c(
      -3482258.63459582, 15.0618722713733, -0.0358191792925910, -2.02022980381683,
      -1.03322686717359, -0.0511041056535807, 1829.15146461355
    )
    for (on in c(TRUE, FALSE)) {
      local_paths(cholesky_qr = on)
      got <- lm.fit(gpuarray(x), round(1000 * longley$Employed))$coefficients
      expect_lt(max(abs(got / certified - 1)), 1e-9)
    }
  })

  test_that("aliased columns are those that stats drops", {
    x <- cbind(cars[, 1:2], twice = 2 * cars[, 2], none = 0, cars[, 3:4], far = 1e9 + rnorm(32))
    expect_linear_fit(x, mtcars$mpg, except = "qr")
    expect_identical(lm.fit(gpuarray(x), mtcars$mpg)$qr$pivot, lm.fit(x, mtcars$mpg)$qr$pivot)
    expect_linear_fit(x[, -(3:4)], mtcars$mpg, tol = 1e-12, tolerance = 1e-4)
    expect_linear_fit(cars[1:3, ], mtcars$mpg[1:3], except = "qr")
    expect_linear_fit(0 * cars, mtcars$mpg, except = "qr")
    expect_error(lm.fit(gpuarray(x), mtcars$mpg, singular.ok = FALSE), "singular fit")
  })

  test_that("a design without columns fits nothing", {
    fit <- lm.fit(gpuarray(cars[, 0]), mtcars$mpg)
    expect_identical(as.vector(fit$residuals), mtcars$mpg)
    expect_equal(fit[c("rank", "df.residual")], list(rank = 0, df.residual = 32))
  })

  test_that("a large fit stays on the card", {
    m <- cbind(1, random_matrix(20000, 15))
    y <- c(m %*% rnorm(16)) + rnorm(20000)
    x <- gpuarray(m)
    expect_stays_on_card(card, m, fit <- lm.fit(x, y))
    expect_true(cpp_is_resident(fit$residuals))
    expect_same_fit(fit, lm.fit(m, y), 1e-11)
    expect_close(qr.coef(fit$qr, y), fit$coefficients)
  })

  test_that("bad input is named", {
    x <- gpuarray(cars)
    y <- mtcars$mpg
    expect_error(lm.fit(x, y[-1]), "incompatible dimensions", class = "fusemat_shape_error")
    expect_error(lm.fit(x, replace(y, 3, NA)), "in 'y'", class = "fusemat_not_finite_error")
    expect_error(lm.fit(replace(x, 3, Inf), y), "in 'x'", class = "fusemat_not_finite_error")
    expect_error(lm.wfit(x, y, y - 20), "negative weights")
    expect_error(lm.fit(x[, 1], y), "must be a matrix")
    expect_error(lm.fit(x[0, ], y[0]), "0 \\(non-NA\\) cases")
    expect_error(lm.fit(x, letters), class = "fusemat_type_error")
  })
})
