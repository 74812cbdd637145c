for_each_card(function(card) {
  test_that("tall cross-products are right at every edge of their tiles", {
    local_paths(weighted_gram = TRUE)
    for (shape in list(c(4100, 65), c(4097, 129), c(5003, 290))) {
      m <- matrix(sample(-9:9, prod(shape), TRUE) / 4, shape[1])
      w <- sample(-5:5, shape[1], TRUE) / 2
      expect_like_base(function(x) crossprod(x[-1, -1]), m)
      expect_like_base(function(x, w) crossprod(x, w * x), m, w)
      expect_like_base(function(x, w) crossprod(2 * x[-1, ], w[-1] * (2 * x[-1, ])), m, w)
    }
  })

  test_that("a product with row weights is one triangle, and never stores the weighted factor", {
    forms <- list(
      function(x, w) crossprod(x, w * x), function(x, w) t(x) %*% (x / w),
      function(x, w) t(x * w) %*% x, function(x, w) sweep(t(x), 2, w, "*") %*% x
    )
    local_paths(weighted_gram = TRUE, short_pieces = TRUE)
    for (cols in c(2, 70, 131)) {
      m <- random_matrix(9 * cols + 1, cols)
      w <- rnorm(nrow(m))
      for (form in forms) {
        got <- back(form(gpuarray(m), gpuarray(w)))
        expect_close(got, form(m, w), 1e-13)
        expect_identical(got, t(got))
      }
    }
    # These only look alike.
    square <- random_matrix(6, 6)
    expect_like_base(function(x, w) crossprod(x, t(t(x) * w)), square, 1:6 / 4, tolerance = 1e-13)
    expect_like_base(function(x, w) crossprod(x, w / x), square, 1:6 / 4, tolerance = 1e-13)
    expect_like_base(function(x, w) crossprod(x, w * x), square, 1:4 / 4, tolerance = 1e-13)
    expect_like_base(function(x, w) x %*% (w * x), square, 1:6 / 4, tolerance = 1e-13)
    x <- gpuarray(random_matrix(4000, 20))
    w <- gpuarray(runif(4000))
    expect_lt(peak_memory(card, crossprod(x, w * x)), 8 * length(x) / 10)
  })

  test_that("products read vectors, empty shapes and names as base R does", {
    named <- matrix(1:6 / 2, 2, dimnames = list(r = c("a", "b"), c = c("x", "y", "z")))
    operands <- list(
      2, c(u = 1, v = 2), 1:3, named, t(named), matrix(1:3, 1), matrix(1:2), matrix(7),
      matrix(0, 0, 2),
      matrix(0, 3, 0), 0[0]
    )
    for (name in c("%*%", "crossprod", "tcrossprod")) {
      for (i in seq_along(operands)) {
        for (j in seq_along(operands)) {
          # Base R multiplies a vector by an empty matrix even when they do not conform.
          pair <- operands[c(i, j)]
          if (sum(sapply(pair, is.matrix)) == 1 && min(lengths(pair)) == 0) next
          expect_like_base(
            get(name), pair[[1]], pair[[2]], on_card = c(i > j, i <= j), info = c(name, i, j)
          )
        }
        if (name != "%*%") expect_like_base(get(name), operands[[i]], info = c(name, i))
      }
    }
    for (x in c(operands, list(array(1:8, c(2, 2, 2)), structure(named, unit = "m")))) {
      expect_like_base(t, x)
    }
  })

  test_that("transposed, scaled and pending operands are right in both precisions", {
    for (shape in list(c(1, 9, 4), c(31, 130, 1), c(130, 31, 65), c(3, 70001, 2), c(1, 5000, 1))) {
      a <- to_float(random_matrix(shape[1], shape[2]))
      b <- to_float(random_matrix(shape[2], shape[3]))
      for (type in c("double", "float")) {
        x <- gpuarray(a, type)
        y <- gpuarray(b, type)
        tolerance <- if (type == "float") 1e-4 else 1e-12
        expect_close(x %*% y, a %*% b, tolerance)
        expect_close(t(y) %*% t(x), t(a %*% b), tolerance)
        expect_close((-2 * x) %*% t(-t(y)), 2 * a %*% b, tolerance)
        expect_close(crossprod(gpuarray(t(a), type), y + 1), a %*% (b + 1), tolerance)
        expect_close(tcrossprod(a, gpuarray(t(b), type)), a %*% b, tolerance)
        expect_identical(type_of(x %*% b), type)
      }
    }
  })

  test_that("symmetric products are exactly symmetric by every route", {
    for (shape in list(c(301, 267), c(20010, 64), c(9002, 37))) {
      a <- random_matrix(shape[1], shape[2])
      for (route in 1:3) {
        local_paths(syrk = route == 1, banded_syrk = route == 2)
        x <- gpuarray(a)
        for (got in list(crossprod(x), t(x) %*% x, tcrossprod(t(-2 * x)) / 4)) {
          expect_close(got, crossprod(a))
          expect_identical(back(got), t(back(got)))
        }
        expect_close(crossprod(x[-shape[1], ]), crossprod(a[-shape[1], ]))
        expect_close(tcrossprod(gpuarray(t(a), "float")), crossprod(a), 1e-5)
      }
    }
  })

  test_that("a transpose or a multiple of an operand is not computed", {
    x <- gpuarray(random_matrix(200, 100))
    expect_identical(peak_memory(card, t(3 * x) %*% -x), 100 * 100 * 8)
  })

  test_that("integer products are exact, even where their terms pass 2^53", {
    a <- matrix(sample(-9000:60000, 13 * 3001, TRUE), 13)
    expect_like_base(tcrossprod, a)
    expect_like_base(crossprod, a > 0, a)
    big <- .Machine$integer.max
    # big^2 - (big - 1)^2 is 2 big - 1, and neither square is a double.
    x <- gpuarray(rbind(c(big, big - 1L), c(1L, NA)))
    y <- gpuarray(cbind(c(big, 1L - big), c(-big, big - 1L)))
    expect_close(x %*% y, rbind(c(2 * big - 1, 1 - 2 * big), NA), 0)
    expect_identical(as.vector(gpuarray(c(big, big - 1L)) %*% c(big, 1L - big)), 2 * big - 1)
  })

  test_that("zero times a missing or infinite value is missing", {
    a <- cbind(c(Inf, 1, NA), c(1, 2, 3))
    for (b in list(diag(0, 2), c(0, 1))) expect_close(gpuarray(a) %*% b, a %*% b, 0)
    expect_close((0 * gpuarray(a)) %*% diag(2), (0 * a) %*% diag(2), 0)
    expect_close(crossprod(gpuarray(cbind(c(Inf, 1), 0))), crossprod(cbind(c(Inf, 1), 0)), 0)
    expect_close(
      linalg_matmult(alpha = 0, x = gpumat(a), y = gpumat(diag(2))), 0 * a %*% diag(2), 0
    )
  })

  test_that("a product with Matrix or complex data gives what a plain matrix would", {
    skip_if_not_installed("Matrix")
    allow_fallback()
    a <- matrix(c(2, 1, 0, 3), 2)
    for (
      other in list(
        Matrix::Matrix(a + 1), Matrix::Diagonal(2), Matrix::Matrix(a, sparse = TRUE), a * 1i
      )
    ) {
      for (f in list(`%*%`, crossprod, `*`)) {
        expect_equal(as.matrix(f(gpuarray(a), other)), as.matrix(f(a, other)))
        expect_equal(as.matrix(f(other, gpuarray(a))), as.matrix(f(other, a)))
      }
    }
    converted <- tryCatch(
      dim(Matrix::Matrix(gpuarray(a))), fusemat_type_error = function(error) "refused"
    )
    expect_identical(converted, if (getRversion() < "4.3") "refused" else c(2L, 2L))
  })
})
