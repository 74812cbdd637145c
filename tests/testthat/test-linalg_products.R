for_each_card(function(card) {
  a <- matrix(c(1, 4, -2, 0.5, 3, 7), 3)
  b <- matrix(c(2, 1, 0, -1, 5, 6), 2)

  test_that("each function gives a new object of its input's type, or fills the one given", {
    for (type in c("double", "float")) {
      x <- gpumat(a, type = type)
      y <- gpumat(b, type = type)
      cases <- list(
        list(function(...) linalg_add(FALSE, TRUE, 2, -1, x, y, ...), 2 * a - t(b)),
        list(function(...) linalg_matmult(x = x, y = y, ...), a %*% b),
        list(function(...) linalg_matmult(TRUE, TRUE, 0.5, x, y, ...), 0.5 * t(a) %*% t(b)),
        list(function(...) linalg_crossprod(2, x, ...), 2 * crossprod(a)),
        list(function(...) linalg_tcrossprod(x = x, ...), tcrossprod(a)),
        list(function(...) linalg_xpose(x, ...), t(a))
      )
      for (case in cases) {
        made <- case[[1]]()
        expect_identical(list(class(made), made$get_type_str()), list(c("gpumat", "R6"), type))
        expect_identical(made$to_robj(), case[[2]])
        ret <- gpumat(card, type = type)
        expect_invisible(case[[1]](ret = ret))
        expect_identical(ret$to_robj(), case[[2]])
      }
      expect_identical(x$to_robj(), a)
    }
  })

  test_that("the output may be an input", {
    x <- gpumat(a)
    linalg_add(x = x, y = x, ret = x)
    linalg_xpose(x, x)
    linalg_matmult(transy = TRUE, x = x, y = x, ret = x)
    expect_identical(x$to_robj(), crossprod(2 * a))
  })

  test_that("a vector is one column, and gives a vector", {
    v <- gpuvec(c(1, -1, 2))
    expect_identical(
      linalg_matmult(transx = TRUE, x = v, y = gpumat(a))$to_robj(), drop(c(1, -1, 2) %*% a)
    )
    expect_identical(linalg_matmult(x = gpumat(b), y = v)$to_robj(), drop(b %*% c(1, -1, 2)))
    expect_identical(c(linalg_dot(v), linalg_dot(v, gpuvec(c(3, 2, 1)))), c(6, 3))
    expect_error(
      linalg_matmult(x = v, y = gpumat(a)), "non-conformable", class = "fusemat_shape_error"
    )
    expect_error(linalg_matmult(x = v, y = v), class = "fusemat_type_error")
    expect_error(linalg_dot(v, gpuvec(1)), class = "fusemat_shape_error")
  })

  test_that("empty shapes and integers work", {
    expect_identical(linalg_matmult(x = gpumat(a), y = gpumat(card, 2, 0))$dim(), c(3L, 0L))
    x <- gpumat(matrix(c(50000L, 2L, 3L, 4L), 2))
    expect_identical(linalg_crossprod(x = x)$to_robj(), crossprod(x$to_robj()))
    expect_identical(linalg_add(x = x, y = x)$to_robj(), 2L * x$to_robj())
  })

  test_that("mixed types and wrong objects are errors that leave the output alone", {
    x <- gpumat(a)
    ret <- gpumat(b, type = "float")
    expect_error(
      linalg_add(x = x, y = x, ret = ret), "double and float", class = "fusemat_type_error"
    )
    expect_error(linalg_matmult(x = x, y = ret), class = "fusemat_type_error")
    expect_error(linalg_xpose(a), "`x` must be a gpumat", class = "fusemat_type_error")
    expect_error(
      linalg_xpose(x, gpuvec(card)), "`ret` must be a gpumat", class = "fusemat_type_error"
    )
    expect_error(linalg_add(x = x, y = gpumat(b), ret = x), class = "fusemat_shape_error")
    expect_identical(list(x$to_robj(), ret$to_robj()), list(a, b))
  })
})
