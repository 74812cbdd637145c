for_each_card(function(card) {
  test_that("pinv() agrees with MASS::ginv()", {
    skip_if_not_installed("MASS")
    for (x in list(random_matrix(8, 3), random_matrix(3, 8), matrix(1:12, 4), matrix(0, 2, 3))) {
      expect_close(pinv(gpuarray(x)), MASS::ginv(x))
      expect_close(pinv(as_float(x + 0), 0.01), MASS::ginv(x, 0.01), 1e-5)
    }
    expect_identical(dim(pinv(matrix(0, 0, 3))), c(3L, 0L))
  })

  test_that("matrix_power() gives Fibonacci numbers exactly", {
    x <- named(matrix(c(1L, 1L, 1L, 0L), 2))
    expect_identical(as.matrix(matrix_power(gpuarray(x), 70))[1, 2], 190392490709135)
    expect_identical(as.matrix(matrix_power(x, 0)), named(diag(2)))
    expect_identical(as.matrix(matrix_power(x, 1)), x + 0)
    expect_close(matrix_power(x, -3), solve(x %*% x %*% x))
    expect_error(matrix_power(x, 0.5), class = "fusemat_argument_error")
    expect_error(matrix_power(x * 0, -1), class = "fusemat_singular_error")
    expect_error(matrix_power(random_matrix(2, 3), 2), class = "fusemat_shape_error")
  })

  test_that("matrix_exp() agrees with closed forms", {
    vectors <- orthonormal(12)
    for (size in c(0, 1e-3, 3, 60)) {
      values <- runif(12, -size, size)
      x <- vectors %*% (values * t(vectors))
      expect_close(matrix_exp(x), vectors %*% (exp(values) * t(vectors)))
      expect_close(matrix_exp(as_float(x)), vectors %*% (exp(values) * t(vectors)), 1e-4)
    }
    turn <- matrix(c(0, 1, -1, 0), 2)
    expect_close(matrix_exp(30 * turn), cos(30) * diag(2) + sin(30) * turn)
    expect_close(matrix_exp(matrix(c(0, 0, 5, 0), 2)), matrix(c(1, 0, 5, 1), 2))
    # Scaling by the norm alone would cost this one half of its digits.
    expect_close(diag(matrix_exp(matrix(c(1, 0, 1e8, -1), 2))), exp(c(1, -1)), 1e-14)
    expect_close(matrix_exp(diag(-1e200, 2)), matrix(0, 2, 2))
    expect_error(matrix_exp(matrix(NA, 2, 2)), class = "fusemat_not_finite_error")
  })
})
