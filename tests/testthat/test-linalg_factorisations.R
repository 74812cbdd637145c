for_each_card(function(card) {
  for (type in names(precision)) {
    tolerance <- 1e3 * precision[[type]]
    a <- to_float(positive_definite(6) + 6 * diag(6))

    test_that(paste("LU, solve, inverse and determinant work in place in", type), {
      shuffled <- a[c(2, 1, 3:6), ]
      lu <- gpumat(shuffled, type = type)
      expect_invisible(linalg_lu(lu))
      packed <- as.matrix(lu)
      product <- (packed * lower.tri(a) + diag(6)) %*% (packed * !lower.tri(a))
      expect_close(product[order(product[, 1]), ], a[order(a[, 1]), ], tolerance)

      x <- gpumat(shuffled, type = type)
      expect_equal(linalg_det(x), list(sign = -1L, modulus = log(det(a))), tolerance = tolerance)
      expect_identical(as.matrix(x), packed)
      for (b in list(rnorm(6), random_matrix(6, 2))) {
        y <- if (is.matrix(b)) gpumat(b, type = type) else gpuvec(b, type = type)
        expect_null(linalg_solve(x$from_robj(shuffled), y))
        expect_close(y, solve(shuffled, b), tolerance)
        expect_identical(as.matrix(x), packed)
      }
      linalg_invert(x$from_robj(shuffled))
      expect_close(x, solve(shuffled), tolerance)
    })

    test_that(paste("triangles are factorised and inverted in place in", type), {
      for (fast in c(TRUE, FALSE)) {
        local_paths(invert_by_products = fast, chol_by_products = fast, small_blocks = TRUE)
        x <- gpumat(replace(a, upper.tri(a), NA), type = type)
        linalg_chol(x)
        expect_close(x, t(chol(a)), tolerance)
        for (upper in c(TRUE, FALSE)) {
          for (unit in c(TRUE, FALSE)) {
            triangle <- a * !(if (upper) lower.tri(a) else upper.tri(a))
            if (unit) diag(triangle) <- 1
            linalg_trinv(upper, unit, x$from_robj(a))
            expect_close(x, solve(triangle), tolerance)
          }
        }
      }
    })

    test_that(paste("QR and LQ have LAPACK's packing in", type), {
      for (data in list(random_matrix(30, 4), random_matrix(4, 30), a, diag(3), matrix(0, 3, 0))) {
        local_paths(cholesky_qr = TRUE)
        k <- min(dim(data))
        x <- gpumat(data, type = type)
        tau <- gpuvec(card, type = type)
        left <- gpumat(card, type = type)
        right <- gpumat(card, type = type)
        linalg_qr(x, tau)
        linalg_qr_Q(x, tau, left, gpuvec(card, type = type))
        linalg_qr_R(x, right)
        expect_close(left %*% right, data, tolerance)
        expect_close(crossprod(left), diag(k), tolerance)
        if (k > 0) {
          lapack <- list(qr = as.matrix(x), rank = k, qraux = as.vector(tau))
          expect_close(left, qr.Q(structure(lapack, class = "qr", useLAPACK = TRUE)), tolerance)
        }
        linalg_lq(x$from_robj(data), tau)
        linalg_lq_L(x, left)
        linalg_lq_Q(x, tau, right, gpuvec(card, type = type))
        expect_close(left %*% right, data, tolerance)
        expect_close(tcrossprod(right), diag(k), tolerance)
        expect_true(all(back(left)[upper.tri(back(left))] == 0))
      }
    })
  }

  test_that("an error leaves every object as it was", {
    singular <- matrix(c(1, 2, 2, 4), 2)
    x <- gpumat(singular)
    y <- gpuvec(c(1, 2))
    expect_error(linalg_lu(x), class = "fusemat_singular_error")
    expect_error(linalg_invert(x), class = "fusemat_singular_error")
    expect_error(linalg_solve(x, y), class = "fusemat_singular_error")
    expect_error(linalg_chol(x), "order 2", class = "fusemat_indefinite_error")
    expect_error(linalg_trinv(TRUE, FALSE, gpumat(card, 2, 2)), class = "fusemat_singular_error")
    expect_error(linalg_solve(x, gpuvec(c(1, 2, 3))), "non-conformable")
    expect_error(linalg_qr(x, gpuvec(card, type = "float")), class = "fusemat_type_error")
    expect_error(linalg_qr(x, x), "`qraux` must be a gpuvec")
    expect_error(linalg_invert(gpumat(matrix(1:4, 2))), class = "fusemat_type_error")
    expect_error(linalg_chol(gpuarray(singular)), "`x` must be a gpumat")
    expect_identical(back(list(x, y)), list(singular, c(1, 2)))
    expect_identical(linalg_det(x), list(sign = 1L, modulus = -Inf))
  })

  test_that("empty matrices are legal", {
    x <- gpumat(card)
    for (f in list(linalg_lu, linalg_invert, linalg_chol, function(x) linalg_trinv(TRUE, TRUE, x),
                   function(x) linalg_solve(x, gpuvec(card)))) {
      f(x)
      expect_identical(dim(x), c(0L, 0L))
    }
    expect_identical(linalg_det(x), list(sign = 1L, modulus = 0))
  })
})
