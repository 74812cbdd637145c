svd_paths <- c("quick_svd", "svd_after_qr", "cholesky_qr", "polar_svd", "dependence_test")

for_each_card(function(card) {
  test_that("svd() has base R's parts, for every shape and number of vectors", {
    for (fast in c(TRUE, FALSE)) {
      local_paths(svd_after_qr = fast, cholesky_qr = fast)
      for (x in list(named(random_matrix(9, 4)), random_matrix(4, 9), random_matrix(4, 4), 1:3)) {
        expect_near_base(function(x) lapply(svd(x), abs), x)
        for (counts in list(c(0, 0), c(2, 0), c(0, 1), c(6, 6), c(20, 20))) {
          got <- back(svd(gpuarray(x), counts[1], counts[2]))
          want <- svd(x, counts[1], counts[2])
          expect_identical(lapply(got, dim), lapply(want, dim))
          expect_close(got$d, want$d)
          for (side in setdiff(names(want), "d")) {
            expect_orthonormal(got[[side]], "double")
            expect_close(abs(got[[side]][, 1]), abs(want[[side]][, 1]), 1e-10)
          }
        }
      }
    }
  })

  test_that("hard matrices are decomposed to rounding on every path", {
    for_each_setting(svd_paths, function(type, label) {
      matrices <- hard_matrices(type)
      for (name in names(matrices)) {
        x <- matrices[[name]]
        parts <- back(svd(gpuarray(x, type)))
        expect_rounding(parts$u %*% (parts$d * t(parts$v)) - x, norm(x), type, c(label, name))
        expect_orthonormal(parts$u, type, c(label, name))
        expect_orthonormal(parts$v, type, c(label, name))
        expect_false(is.unsorted(rev(parts$d)))
        expect_close(svd(gpuarray(x, type), 0, 0)$d, svd(x)$d, 100 * precision[[type]])
      }
    })
  })

  test_that("the slowest method's result passes the check that large ones get", {
    local_paths(quick_svd = FALSE, polar_svd = FALSE, check_gesvd = TRUE)
    for (x in list(random_matrix(30, 20), outer(1:9, 1:7), matrix(0, 3, 2))) {
      for (count in 0:1) expect_close(svd(gpuarray(x), count, count)$d, svd(x)$d)
    }
  })

  test_that("the polar method is accepted for singular matrices", {
    local_paths(quick_svd = FALSE, svd_after_qr = FALSE)
    decomposed <- function(x, polar) {
      local_paths(polar_svd = polar)
      back(svd(x))
    }
    matrices <- list(
      centred = scale(random_matrix(60, 60), scale = FALSE)[, ],
      low_rank = random_matrix(70, 4) %*% random_matrix(4, 50), regular = random_matrix(40, 40)
    )
    for (type in names(precision)) {
      for (name in names(matrices)) {
        x <- in_type(matrices[[name]], type)
        parts <- decomposed(gpuarray(x, type), TRUE)
        expect_false(identical(parts, decomposed(gpuarray(x, type), FALSE)), info = name)
        expect_rounding(parts$u %*% (parts$d * t(parts$v)) - x, norm(x), type, name)
        expect_orthonormal(parts$u, type, name)
        expect_close(parts$d, svd(x)$d, 30 * precision[[type]])
      }
    }
  })

  test_that("bad input is an error on every path", {
    for_each_setting(svd_paths, function(type, label) {
      for (bad in c(NA, NaN, Inf)) {
        x <- gpuarray(replace(random_matrix(30, 3), 50, bad), type)
        expect_error(svd(x), "infinite or missing", class = "fusemat_not_finite_error")
      }
    })
    expect_error(svd(gpuarray(matrix(0, 0, 2))), "a dimension is zero")
    expect_error(svd(gpuarray(diag(2)), nu = -1), class = "fusemat_argument_error")
  })

  test_that("a tall or wide SVD stays on the card and keeps to its memory", {
    x <- gpuarray(conditioned(20000, 10, 100))
    expect_lt(growth(card, "bytes_to_r", svd(x)), 1000)
    expect_copies(card, x, svd(x), 2.5)
    expect_copies(card, x, svd(t(x), nv = 0), 1.5)
  })
})
