cholesky_paths <- c("chol_lower", "chol_by_products", "solve_by_products", "invert_by_products",
                    "solve_by_columns")

for_each_card(function(card) {
  test_that("chol() and chol2inv() have base R's values, names and errors", {
    a <- named(positive_definite(6))
    junk_below <- replace(a, lower.tri(a), NA)
    for (x in list(a, junk_below, 4, c(p = 9), matrix(4L), a[, 1:2], a[0, 0], 1:2, -a)) {
      expect_near_base(chol, x)
      expect_near_base(chol2inv, x)
    }
    for (size in c(0, 3, 7)) expect_near_base(function(x) chol2inv(x, size), a)
    expect_near_base(chol, a, wrap = as_reference)
    expect_error(chol(gpuarray(a), pivot = TRUE), class = "fusemat_fallback_error")
    allow_fallback()
    expect_identical(chol(gpuarray(a), pivot = TRUE), chol(a, pivot = TRUE))
  })

  test_that("triangular solves have base R's values and errors", {
    r <- named(random_matrix(5, 5) + 4 * diag(5))
    for (x in list(c(a = 1, b = 2, c = 3, d = 4, e = 5), named(random_matrix(6, 2)), 1:4)) {
      for (on_card in list(TRUE, 1, 2)) expect_near_base(backsolve, r, x, on_card = on_card)
      for (upper in c(TRUE, FALSE)) {
        expect_near_base(function(r, x) backsolve(r, x, 3, upper, transpose = TRUE), r, x)
        expect_near_base(function(r, x) forwardsolve(t(r), x, upper.tri = upper), r, x)
        expect_near_base(function(r, x) forwardsolve(2 * r, x, 4, upper, TRUE), r, x)
      }
    }
    expect_near_base(backsolve, matrix(2), 3)
    expect_error(backsolve(gpuarray(diag(c(1, 0, 0))), 1:3), "First zero in diagonal \\[2\\]")
  })

  test_that("factors, solves and inverses are stable on every path", {
    for_each_setting(cholesky_paths, function(type, label) {
      grades <- 2^-(1:19)
      matrices <- list(
        random = positive_definite(37), hilbert = hilbert(if (type == "float") 5 else 11),
        graded = positive_definite(19) * outer(grades, grades),
        huge = positive_definite(9) * extremes[[type]][1],
        tiny = positive_definite(9) * extremes[[type]][2]
      )
      for (name in names(matrices)) {
        a <- in_type(matrices[[name]], type)
        r <- as.matrix(chol(gpuarray(a, type)))
        expect_true(all(r[lower.tri(r)] == 0))
        expect_rounding(crossprod(r) - a, norm(a), type, c(label, name))
        inverse <- as.matrix(chol2inv(gpuarray(r, type)))
        expect_identical(inverse, t(inverse))
        expect_solves(a, inverse, diag(nrow(a)), type, c(label, name, "inverse"))
      }
      triangles <- list(kahan(45), chol(hilbert(11)), qr.R(qr(random_matrix(30, 30))))
      for (r in lapply(triangles, in_type, type)) {
        for (transpose in c(FALSE, TRUE)) {
          a <- if (transpose) t(r) else r
          b <- in_type(a %*% random_matrix(nrow(r), 7), type)
          expect_solves(a, backsolve(gpuarray(r, type), b, transpose = transpose), b, type, label)
        }
      }
    })
  })

  test_that("the solve by products is kept for a good triangle and rejected for a bad one", {
    solution <- function(r, b, fast) {
      local_paths(solve_by_products = fast)
      as.matrix(backsolve(gpuarray(r), b))
    }
    good <- chol(positive_definite(60))
    bad <- random_matrix(60, 60) * upper.tri(good, diag = TRUE)
    x <- random_matrix(60, 9)
    expect_false(identical(solution(good, good %*% x, TRUE), solution(good, good %*% x, FALSE)))
    expect_identical(solution(bad, bad %*% x, TRUE), solution(bad, bad %*% x, FALSE))
  })

  test_that("an indefinite or non-finite matrix names its leading minor on every path", {
    for_each_setting(cholesky_paths, function(type, label) {
      a <- positive_definite(14)
      for (bad in c(-1, NA, NaN, Inf)) {
        a[11, 11] <- bad
        expect_error(chol(gpuarray(a, type)), "order 11 ", class = "fusemat_indefinite_error")
      }
      expect_error(chol(gpuarray(replace(diag(9), 64, NaN), type)), "not positive definite")
      expect_error(chol2inv(gpuarray(diag(c(1:5, 0, 7)), type)), "element \\(6, 6\\) is zero")
    })
  })

  test_that("blocks of the usual size give base R's answers", {
    local_paths(solve_by_products = TRUE, invert_by_products = TRUE, chol_lower = TRUE)
    a <- positive_definite(600) + diag(600)
    r <- chol(gpuarray(a))
    expect_close(r, chol(a))
    expect_close(chol2inv(r), chol2inv(chol(a)), 1e-11)
    expect_close(forwardsolve(t(r), a), chol(a), 1e-11)
  })

  test_that("a transposed factor is solved with where it lies", {
    r <- chol(gpuarray(positive_definite(100)))
    expect_copies(card, r, forwardsolve(t(r), 1:100), 0.1)
  })
})
