for_each_card(function(card) {
  for (type in names(precision)) {
    tolerance <- 1e3 * precision[[type]]
    s <- gpuvec(card, type = type)
    u <- gpumat(card, type = type)
    vt <- gpumat(card, type = type)
    restored <- function() as.matrix(u) %*% (as.vector(s) * as.matrix(vt))

    test_that(paste("the three SVDs fill their outputs for every shape in", type), {
      for (data in list(random_matrix(9, 4), random_matrix(4, 9), conditioned(5, 5, 4),
                        matrix(0, 3, 0))) {
        x <- gpumat(data, type = type)
        values <- if (length(data) > 0) svd(data)$d else numeric()
        for (f in list(linalg_svd, linalg_qrsvd, linalg_cpsvd)) {
          expect_null(f(x, s$resize(1)))
          expect_close(s, values, tolerance)
          f(x, s, u, vt)
          expect_close(restored(), data, tolerance)
          expect_close(crossprod(u), diag(length(values)), tolerance)
          expect_close(tcrossprod(vt), diag(length(values)), tolerance)
          expect_error(f(x, s, u), "both")
        }
      }
    })

    test_that(paste("linalg_rsvd() recovers a matrix of rank k in", type), {
      for (data in list(random_matrix(30, 3) %*% random_matrix(3, 12), random_matrix(3, 20))) {
        x <- gpumat(data, type = type)
        linalg_rsvd(7, 3, 2, x, s, u, vt)
        expect_identical(c(dim(u), dim(vt)), c(nrow(data), 3L, 3L, ncol(data)))
        expect_close(restored(), data, tolerance)
        first <- as.vector(s)
        linalg_rsvd(7, 3, 2, x, s)
        expect_identical(as.vector(s), first)
      }
      expect_error(linalg_rsvd(7, 4, 2, x, s), class = "fusemat_argument_error")
    })

    test_that(paste("linalg_eigen_sym() gives signed values, largest first, in", type), {
      data <- with_eigenvalues(c(-7, 1, 3, -2))
      x <- gpumat(data * !upper.tri(data), type = type)
      linalg_eigen_sym(x, s)
      expect_close(s, c(3, 1, -2, -7), tolerance)
      linalg_eigen_sym(x, s, u)
      expect_close(u %*% (s * t(u)), data, tolerance)
    })

    test_that(paste("norms and condition numbers follow their definitions in", type), {
      for (data in list(conditioned(5, 5, 9), random_matrix(9, 4), random_matrix(4, 9))) {
        x <- gpumat(data, type = type)
        norms <- list(O = linalg_norm_1, I = linalg_norm_I, F = linalg_norm_F, M = linalg_norm_M,
                      "2" = linalg_norm_2)
        for (name in names(norms)) expect_close(norms[[name]](x), norm(data, name), tolerance)
        expect_close(linalg_trace(x), sum(diag(data)), tolerance)
        square <- data
        if (nrow(data) > ncol(data)) square <- qr.R(qr(data))
        if (nrow(data) < ncol(data)) square <- t(qr.R(qr(t(data))))
        expect_close(linalg_cond_1(x), norm(square) * norm(solve(square)), tolerance)
        expect_close(linalg_cond_I(x), norm(square, "I") * norm(solve(square), "I"), tolerance)
        expect_close(linalg_cond_2(x), kappa(data, exact = TRUE), tolerance)
      }
      zero <- gpumat(card, 2, 2, type)
      expect_identical(c(linalg_cond_1(zero), linalg_cond_2(zero)), c(Inf, 0))
    })
  }

  test_that("an int matrix is read into double outputs", {
    x <- gpumat(matrix(1:6, 3))
    s <- gpuvec(card)
    linalg_svd(x, s)
    expect_close(s, svd(matrix(1:6, 3))$d)
    expect_identical(linalg_trace(x), 6)
    expect_error(linalg_svd(x, gpuvec(card, type = "int")), class = "fusemat_type_error")
  })
})
