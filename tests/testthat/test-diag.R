for_each_card(function(card) {
  square <- matrix(1:9, 3, dimnames = list(letters[1:3], letters[1:3]))

  test_that("diag() agrees with base R", {
    vectors <- list(c(p = 1.5, q = NA), 1:3, c(TRUE, NA), 3, 0, numeric())
    arrays <- list(square, square[, 1:2], named(square) / 2, square[0, ], array(0, 2:4))
    for (x in c(vectors, arrays)) {
      expect_like_base(diag, x)
      expect_like_base(function(x) diag(x, names = FALSE), x)
      expect_like_base(function(x) diag(x, 2), x)
      expect_like_base(function(x) diag(x, 4, 3), x)
    }
    expect_like_base(function(x) diag(x, ncol = 3), c(1, 2))
    expect_like_base(function(x) diag(x, -1), c(1, 2))
    expect_identical(diag(nrow = 2), base::diag(2))
  })

  test_that("diag<- agrees with base R, and changes no alias", {
    for (x in list(square, square[, 1:2] / 2, square > 4, 1:3)) {
      for (value in list(0L, 0.5, c(7, NA), c(TRUE, FALSE, NA))) {
        for (on_card in list(TRUE, 1, 2)) expect_like_base(`diag<-`, x, value, on_card = on_card)
      }
    }
    for (x in list(gpuarray(square), gpumat(square))) {
      alias <- x
      for (i in 1:3) diag(x) <- diag(x) + 1L
      expect_identical(class(x), class(alias))
      expect_identical(as.matrix(alias), square)
      expect_identical(as.matrix(x), square + diag(3L, 3))
    }
  })

  test_that("Kronecker products agree with base R's", {
    operands <- list(square, unname(square[, 1:2]) / 2, c(u = 1, v = NA), 2L, square > 4)
    for (x in operands) {
      for (y in operands) {
        expect_like_base(`%x%`, x, y, on_card = sample(list(TRUE, 1, 2), 1)[[1]])
        expect_like_base(function(x, y) kronecker(x, y, "+", make.dimnames = TRUE), x, y)
      }
    }
    expect_like_base(function(x) kronecker(x, x, function(a, b, k) a - k * b, k = 2), square)
    expect_identical(dim(gpuarray(square[0, ]) %x% square), c(0L, 9L))
  })

  test_that("isSymmetric() agrees with base R", {
    x <- positive_definite(8)
    nudged <- function(at, by) replace(x, at, x[at] * (1 + by))
    for (x in list(x, named(x), x[, 1:3], nudged(2, 1e-15), nudged(2, 1e-12), nudged(20, 1e-12),
                   replace(x, 20, NA), replace(x, c(2, 9), NA), replace(x, 20, Inf), x > 0,
                   random_matrix(4, 4) * 1e-20, square, square + t(square), x[0, 0])) {
      expect_like_base(isSymmetric, x)
      expect_like_base(function(x) isSymmetric(x, tol = 1e-9, check.attributes = FALSE), x)
    }
  })
})
