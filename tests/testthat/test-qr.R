# Columns of small whole numbers, of which the given ones depend on those before them.
with_dependent_columns <- function(rows, cols, dependent) {
  x <- matrix(as.double(sample(-9:9, rows * cols, TRUE)), rows)
  for (j in dependent) x[, j] <- x[, seq_len(j - 1), drop = FALSE] %*% sample(-1:1, j - 1, TRUE)
  x
}

for_each_card(function(card) {
  test_that("qr() has base R's packing, signs and names", {
    for (fast in c(TRUE, FALSE)) {
      local_paths(cholesky_qr = fast)
      for (x in list(named(random_matrix(20, 4)), conditioned(30, 5, 100), random_matrix(5, 5),
                     named(random_matrix(3, 6)), c(a = 1, b = 2), matrix(c(1L, 4L, 2L), 1), diag(3),
                     rbind(kahan(3), 0), matrix(0, 3, 2), matrix(0, 0, 2), matrix(0, 2, 0))) {
        expect_near_base(function(x) unclass(qr(x)), x)
      }
    }
    expect_s3_class(qr(gpuarray(1:3)), "qr")
    expect_near_base(function(x) qr.R(qr(x)), random_matrix(4, 2), wrap = as_reference)
  })

  test_that("rank and pivot are base R's on deficient input", {
    for (small in c(TRUE, FALSE)) {
      local_paths(small_blocks = small, cholesky_qr = small)
      for (trial in 1:25) {
        cols <- sample(2:16, 1)
        dependent <- sort(sample(cols, sample(cols, 1)))
        x <- with_dependent_columns(sample(c(3, 8, 40), 1), cols, dependent)
        x <- x %*% diag(10^sample(-3:3, cols, TRUE))
        parts <- c("rank", "pivot")
        expect_identical(qr(gpuarray(x))[parts], qr(x)[parts])
      }
    }
    x <- with_dependent_columns(30, 6, 3)
    expect_identical(qr(as_float(x))$pivot, qr(x)$pivot)
    x[, 3] <- x[, 3] + 1e-4 * rnorm(30)
    for (tol in c(0, 1e-7, 1e-3)) expect_identical(qr(gpuarray(x), tol)$rank, qr(x, tol)$rank)
  })

  test_that("the functions of a decomposition agree with base R's", {
    for (small in c(TRUE, FALSE)) {
      local_paths(small_blocks = small)
      for (x in list(named(random_matrix(14, 9)), named(random_matrix(6, 6)), random_matrix(3, 5),
                     named(with_dependent_columns(12, 7, c(2, 5))))) {
        for (complete in c(TRUE, FALSE)) {
          expect_near_base(function(x) qr.Q(qr(x), complete), x)
          expect_near_base(function(x) qr.R(qr(x), complete), x)
          expect_near_base(function(x) unname(qr.X(qr(x), complete)), x)
        }
        expect_near_base(function(x) qr.X(qr(x), ncol = ncol(x)), x)
        expect_near_base(function(x) qr.Q(qr(x), Dvec = 1:14), x)
        expect_near_base(qr.solve, x)
        for (y in list(stats::setNames(rnorm(nrow(x)), letters[seq_len(nrow(x))]),
                       named(random_matrix(nrow(x), 2)), 1:2)) {
          for (f in list(qr.coef, qr.fitted, qr.resid, qr.qy, qr.qty, qr.solve, solve)) {
            expect_near_base(function(x, y) f(qr(x), y), x, y, on_card = sample(2, sample(2, 1)))
          }
          expect_near_base(qr.solve, x, y, on_card = 2)
          expect_near_base(function(x, y) qr.fitted(qr(x), y, 2), x, y)
        }
      }
    }
  })

  test_that("base R reads our decomposition, and we read both of its kinds", {
    x <- random_matrix(12, 4)
    y <- rnorm(12)
    expect_close(base::qr.coef(back(qr(gpuarray(x))), y), qr.coef(qr(x), y))
    expect_close(qr.coef(qr(x, LAPACK = TRUE), gpuarray(y)), qr.coef(qr(x), y))
    expect_close(qr.coef(qr(gpuarray(x * 0)), y), rep(NA, 4))
  })

  test_that("hard matrices are factorised to rounding on every path", {
    for_each_setting("cholesky_qr", function(type, label) {
      matrices <- hard_matrices(type)
      for (name in names(matrices)) {
        x <- matrices[[name]]
        factors <- qr(gpuarray(x, type), tol = 0)
        q <- as.matrix(qr.Q(factors))
        expect_orthonormal(q, type, c(label, name))
        # Each column is held to its own size.
        sizes <- pmax(colSums(abs(x)), .Machine$double.xmin)
        residual <- t(t(q %*% as.matrix(qr.R(factors)) - x) / sizes)
        expect_rounding(residual, 1, type, c(label, name))
      }
    })
  })

  test_that("non-finite input and damaged decompositions are errors", {
    for_each_setting("cholesky_qr", function(type, label) {
      for (bad in c(NA, NaN, -Inf)) {
        x <- gpuarray(replace(random_matrix(30, 3), 50, bad), type)
        expect_error(qr(x), class = "fusemat_not_finite_error")
      }
    })
    factors <- qr(gpuarray(random_matrix(5, 3)))
    for (damage in list(list(rank = 4L), list(qraux = 1), list(pivot = c(9L, 1L, 2L)))) {
      expect_error(qr.coef(utils::modifyList(factors, damage), 1:5), class = "fusemat_error")
    }
  })

  test_that("a tall QR stays on the card and keeps to its memory", {
    x <- gpuarray(conditioned(20000, 10, 100))
    expect_lt(growth(card, "bytes_to_r", qr.resid(qr(x), x)), 1000)
    expect_copies(card, x, factors <- qr(x), 2.5)
    expect_copies(card, x, qr.Q(factors), 1.5)
  })
})
