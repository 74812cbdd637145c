for_each_card(function(card) {
  test_that("correlations do not depend on the data's scale", {
    m <- random_matrix(20, 3)
    for (size in c(1e200, 1e-200)) expect_close(stats_cor(gpumat(m * size)), cor(m))
  })

  for (type in names(precision)) {
    tolerance <- 100 * precision[[type]]
    data <- to_float(random_matrix(7, 3) + 2)

    test_that(paste("sums and means fill or make a vector in", type), {
      x <- gpumat(data, type = type)
      s <- gpuvec(card, type = type)
      pairs <- list(c(dimops_rowsums, rowSums), c(dimops_rowmeans, rowMeans),
                    c(dimops_colsums, colSums), c(dimops_colmeans, colMeans))
      for (pair in pairs) {
        expect_close(pair[[1]](x), pair[[2]](data), tolerance)
        expect_invisible(pair[[1]](x, s))
        expect_close(s, pair[[2]](data), tolerance)
      }
    })

    test_that(paste("sweeps and scaling work in place in", type), {
      ops <- c("+" = SWEEP_ADD, "-" = SWEEP_SUB, "*" = SWEEP_MUL, "/" = 3)
      x <- gpumat(card, type = type)
      for (name in names(ops)) {
        dimops_rowsweep(x$from_robj(data), gpuvec(1:7, type = type), ops[[name]])
        expect_close(x, sweep(data, 1, 1:7, name), tolerance)
        dimops_colsweep(x$from_robj(data), gpuvec(1:3, type = type), ops[[name]])
        expect_close(x, sweep(data, 2, 1:3, name), tolerance)
      }
      expect_error(dimops_colsweep(x, gpuvec(1:7, type = type), SWEEP_ADD), "non-conformable")
      expect_error(dimops_colsweep(x, gpuvec(1:3, type = type), 4), "`op` must be")
      for (centre in c(TRUE, FALSE)) {
        for (divide in c(TRUE, FALSE)) {
          dimops_scale(centre, divide, x$from_robj(data))
          expect_close(x, scale(data, centre, if (divide) apply(data, 2, sd) else FALSE), tolerance)
        }
      }
    })

    test_that(paste("covariances and components leave their input alone in", type), {
      other <- to_float(random_matrix(7, 2))
      x <- gpumat(data, type = type)
      y <- gpumat(other, type = type)
      result <- gpumat(card, type = type)
      expect_close(stats_cov(x), cov(data), tolerance)
      expect_close(stats_cor(x), cor(data), tolerance)
      expect_close(stats_cov(x, y, result), cov(data, other), tolerance)
      expect_close(stats_cor(x, y), cor(data, other), tolerance)
      expect_error(stats_cov(x, result), "non-conformable")
      sdev <- gpuvec(card, type = type)
      stats_pca(x = x, sdev = sdev)
      expect_close(sdev, prcomp(data)$sdev, tolerance)
      stats_pca(TRUE, TRUE, x, sdev, result)
      expect_close(abs(result), abs(prcomp(data, scale. = TRUE)$rotation), 10 * tolerance)
      expect_identical(back(list(x, y)), list(data, other))
    })
  }

  test_that("empty and int matrices work where they can", {
    x <- gpumat(card, 0, 3)
    dimops_scale(TRUE, TRUE, x)
    dimops_colsweep(x, dimops_colsums(x), SWEEP_SUB)
    expect_identical(dim(x), c(0L, 3L))
    x <- gpumat(matrix(1:4, 2))
    dimops_rowsweep(x, gpuvec(2:3), SWEEP_MUL)
    expect_identical(as.matrix(x), matrix(1:4, 2) * 2:3)
    expect_close(stats_cov(x), cov(as.matrix(x)))
    expect_error(dimops_rowsweep(x, gpuvec(2:3), SWEEP_DIV), class = "fusemat_type_error")
  })
})
