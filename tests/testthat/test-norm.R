for_each_card(function(card) {
  test_that("norms agree with base R's", {
    x <- random_matrix(7, 4)
    for (x in list(x, t(x), matrix(-3:2, 2), x > 0, x * 1e300, x * 1e-300, x * 0)) {
      for (type in c("O", "1", "I", "f", "E", "M", "2", "X")) {
        expect_like_base(function(x) norm(x, type), x, tolerance = 1e-13, info = type)
      }
      expect_like_base(norm, x, tolerance = 1e-14)
    }
    for (type in c("O", "I", "F", "M", "2")) {
      expect_true(is.na(norm(gpuarray(matrix(c(1, NA, 3, 4), 2)), type)))
      expect_identical(norm(gpuarray(matrix(0, 0, 3)), type), 0)
    }
    expect_identical(norm(gpuarray(matrix(c(1, Inf))), "F"), Inf)
    expect_equal(norm(gpuarray(matrix(c(3, 4) * 2^120), "float"), "F"), 5 * 2^120)
    expect_equal(norm(gpuarray(c(3, 4)), "2"), 5)
    expect_error(norm(gpuarray(1:3)), class = "fusemat_shape_error")
  })

  test_that("condition estimates agree with base R's", {
    for (x in list(random_matrix(9, 9), random_matrix(40, 40), hilbert(6), kahan(20), matrix(3),
                   random_matrix(20, 4), random_matrix(4, 20))) {
      expect_like_base(rcond, x, tolerance = 1e-6)
      expect_like_base(function(x) rcond(x, "I"), x, tolerance = 1e-6)
      expect_like_base(function(x) rcond(x, triangular = TRUE), x, tolerance = 1e-6)
      expect_like_base(kappa, x, tolerance = 1e-6)
      expect_like_base(function(x) kappa(x, exact = TRUE), x, tolerance = 1e-6)
      expect_equal(kappa(gpuarray(x), method = "direct"), 1 / rcond(x), tolerance = 1e-6)
    }
    x <- random_matrix(6, 6)
    expect_like_base(function(x) kappa(qr(x)), x, tolerance = 1e-9)
    expect_like_base(function(x) kappa(x, norm = "I", LINPACK = FALSE), x, tolerance = 1e-9)
    expect_equal(kappa(gpuarray(x), TRUE, "1"), norm(x) * norm(solve(x)))
    expect_equal(rcond(gpuarray(x), triangular = TRUE, uplo = "L"), rcond(t(x), "I", TRUE))
  })

  test_that("singular matrices have no condition, and non-finite ones are errors", {
    x <- gpuarray(diag(c(1, 0, 2)))
    expect_identical(c(rcond(x), rcond(x, triangular = TRUE)), c(0, 0))
    expect_identical(c(kappa(x), kappa(x, exact = TRUE)), c(Inf, Inf))
    expect_error(rcond(x / 0), class = "fusemat_not_finite_error")
    expect_error(kappa(x / 0), class = "fusemat_not_finite_error")
  })
})
