for_each_card(function(card) {
  positive <- function(rows, cols) base::matrix(runif(rows * cols), rows)

  test_that("the updates are those of Lee and Seung", {
    x <- named(positive(12, 9))
    w <- positive(12, 3)
    h <- positive(3, 9)
    fit <- gpu_nmf(gpuarray(x), 3, 15, 0, w, h)
    for (i in 1:15) {
      w <- w * (x %*% t(h)) / (w %*% h %*% t(h))
      h <- h * (t(w) %*% x) / (t(w) %*% w %*% h)
    }
    expect_close(fit$w, w)
    expect_close(fit$h, h)
    expect_equal(fit[-(1:2)], list(error = norm(x - w %*% h, "F"), iter = 15L, converged = FALSE))
    expect_identical(list(rownames(fit$w), colnames(fit$h)), unname(dimnames(x)))
  })

  test_that("a product of low rank is recovered on the card, at any scale and from a seed", {
    m <- positive(400, 2)^3 %*% positive(2, 12)^3
    m[3, ] <- m[, 5] <- 0
    for (type in c("double", "float")) {
      x <- gpuarray(m * 1e-12, type)
      expect_stays_on_card(card, m, fit <- withr::with_seed(1, gpu_nmf(x, 2, tol = 1e-4)))
      expect_true(fit$converged && min(fit$w) >= 0 && min(fit$h) >= 0)
      expect_identical(type_of(fit$w), type)
      expect_close(fit$w %*% fit$h, m * 1e-12, 0.02)
    }
    expect_identical(back(withr::with_seed(1, gpu_nmf(x, 2, tol = 1e-4))), back(fit))
  })

  test_that("bad input is named", {
    expect_error(gpu_nmf(-volcano, 2), "'x' must have no negative")
    expect_error(gpu_nmf(airquality, 2), "'x' must have no negative, missing")
    expect_error(gpu_nmf(volcano, 0), class = "fusemat_argument_error")
    expect_error(gpu_nmf(volcano, 2, h = diag(2)), class = "fusemat_shape_error")
    expect_warning(gpu_nmf(trees, 2, iter.max = 3), "did not converge in 3")
  })
})
