solve_paths <- c("solve_by_products", "invert_by_products", "solve_unpivoted", "solve_by_columns",
                 "condition_screen")

for_each_card(function(card) {
  test_that("solve() has base R's values, names and errors", {
    a <- named(random_matrix(5, 5))
    for (b in list(rnorm(5), named(random_matrix(5, 2)), 1:5, matrix(0, 5, 0), 1:4)) {
      for (on_card in list(TRUE, 1, 2)) expect_near_base(solve, a, b, on_card = on_card)
    }
    for (x in list(a, unname(a), 4, matrix(c(2L, 1L, 1L, 3L), 2), diag(2) > 0, a[, 1:3], a[0, 0])) {
      expect_near_base(solve, x)
    }
    expect_near_base(solve, a, rnorm(5), wrap = as_reference)
    expect_close(base::solve(gpuarray(a)), solve(a))
    expect_identical(type_of(solve(as_float(a), rnorm(5))), "float")
    expect_identical(type_of(solve(as_float(a), gpuarray(rnorm(5)))), "double")
  })

  test_that("solutions and inverses are backward stable on every path", {
    for_each_setting(solve_paths, function(type, label) {
      matrices <- list(
        random = random_matrix(37, 37), hilbert = hilbert(10), kahan = t(kahan(40)),
        graded = random_matrix(21, 21) * 2^-(1:21), swapped = diag(9)[9:1, ],
        small_pivot = matrix(c(1e-19, 1, 1, 1), 2), conditioned = conditioned(30, 30, 1e12),
        huge = conditioned(9, 9, 10) * extremes[[type]][1],
        tiny = conditioned(9, 9, 10) * extremes[[type]][2]
      )
      for (name in names(matrices)) {
        a <- in_type(matrices[[name]], type)
        b <- in_type(a %*% random_matrix(nrow(a), 3), type)
        x <- gpuarray(a, type)
        expect_solves(a, solve(x, b, tol = 0), b, type, c(label, name))
        expect_solves(a, solve(x, tol = 0), diag(nrow(a)), type, c(label, name, "inverse"))
      }
    })
  })

  test_that("singular and non-finite matrices are errors on every path", {
    for_each_setting(solve_paths, function(type, label) {
      good <- positive_definite(12)
      low_rank <- matrix(sample(-3:3, 132, TRUE), 12) %*% matrix(sample(-3:3, 132, TRUE), 11)
      ill_scaled <- good %*% diag(c(1e-22, rep(1, 11)))
      for (a in list(good * 0, ill_scaled, low_rank, hilbert(14)[3:14, 3:14])) {
        x <- gpuarray(a, type)
        expect_error(solve(x), "singular", class = "fusemat_singular_error")
        # This right-hand side has a solution, so no residual shows the fault.
        expect_error(solve(x, a[, 2]), "singular", class = "fusemat_singular_error")
      }
      for (bad in c(NA, NaN, Inf)) {
        x <- gpuarray(replace(good, 30, bad), type)
        expect_error(solve(x), class = "fusemat_not_finite_error")
        expect_error(solve(x, 1:12), class = "fusemat_not_finite_error")
      }
      solution <- as.matrix(solve(gpuarray(good, type), cbind(1, c(NA, 2:12))))
      expect_identical(colSums(is.na(solution)), c(0, 12))
    })
  })

  test_that("tol draws the line where base R does", {
    a <- conditioned(20, 20, 1e6)
    for (on in c(TRUE, FALSE)) {
      local_paths(solve_unpivoted = on)
      expect_error(solve(gpuarray(a), 1:20, tol = 1.1 * rcond(a)), "computationally singular")
      expect_close(solve(gpuarray(a), 1:20, tol = 0.9 * rcond(a)), solve(a, 1:20), 1e-8)
    }
  })

  test_that("the unpivoted solve is accepted for ordinary systems", {
    local_paths(solve_unpivoted = TRUE)
    a <- random_matrix(400, 400)
    # In the last two the terms of a residual do not cancel, so its own rounding matters.
    systems <- list(list(a, rnorm(400)), list(a, a[, 1]), list(abs(a), rowSums(abs(a))))
    for (system in systems) {
      operands <- lapply(system, gpuarray)
      # The pivoted one would send its order of rows to the card.
      expect_identical(growth(card, "bytes_from_r", x <- do.call(solve, operands)), 0)
      expect_solves(system[[1]], x, system[[2]], "double")
    }
  })

  test_that("determinants agree with base R's", {
    for (x in list(random_matrix(7, 7), diag(3)[c(2, 1, 3), ], matrix(0, 3, 3), matrix(0, 0, 0),
                   matrix(-2L), random_matrix(2, 3), 1:4, matrix(c(1, NA, 2, 3), 2))) {
      expect_like_base(function(x) is.na(det(x)), x)
      if (anyNA(x)) next
      expect_like_base(det, x, tolerance = 1e-12)
      expect_like_base(determinant, x, tolerance = 1e-12)
    }
    expect_like_base(determinant, diag(c(1e300, -1e300, 1e300)), tolerance = 1e-14)
  })

  test_that("solve() keeps to its memory, stays on the card and leaves its arguments alone", {
    a <- random_matrix(200, 200)
    x <- gpuarray(a)
    expect_lt(growth(card, "bytes_to_r", list(solve(x), solve(x, a), det(x))), 8 * 3 * 200)
    expect_identical(as.matrix(x), a)
    expect_copies(card, a, solve(x, 1:200), 1.1)
    expect_copies(card, a, solve(x), 2.3)
  })
})
