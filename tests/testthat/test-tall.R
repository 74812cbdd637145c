for_each_card(function(card) {
  kinds <- tall_kinds(card)

  test_that("every kind of tall matrix gives base R's results", {
    want <- run_cases(tall_cases, identity)
    for (kind in names(kinds)) {
      expect_same_cases(run_cases(tall_cases, kinds[[kind]]), want, tall_cases, kind)
    }
  })

  test_that("row-wise work stays tall, and no rows reach R", {
    m <- random_matrix(3000, 4)
    for (x in list(gputall(m, block_rows = 1000), kinds$streamed(m))) {
      downloaded <- growth(card, "bytes_to_r", {
        z <- scale(x) %*% diag(4) + rowSums(x)
        crossprod(z, svd(z)$u)
      })
      expect_true(is_tall(z))
      expect_lt(downloaded, 3000)
    }
  })

  test_that("missing values, extremes and every type reduce as in base R", {
    big <- .Machine$integer.max
    inputs <- list(
      cbind(c(NA, NA, 1:6), NA, c(1:7, NaN), c(Inf, 1:7), c(Inf, 1:6, -Inf), 0.1),
      cbind(c(big, big, big, -big, -big, -big, 1L, 2L)), cbind(rep(big, 8)),
      cbind(c(TRUE, NA, FALSE, TRUE)), matrix(0, 0, 3), matrix(0, 4, 0)
    )
    for (wrap in kinds) {
      for (m in inputs) {
        for (f in list(sum, mean, range, colSums, colMeans, rowSums)) {
          want <- suppressWarnings(list(f(m), f(m, na.rm = TRUE)))
          got <- suppressWarnings(back(list(f(wrap(m)), f(wrap(m), na.rm = TRUE))))
          expect_equal(got, want)
          expect_identical(typeof(got[[1]]), typeof(want[[1]]))
        }
        expect_equal(back(crossprod(wrap(m))), crossprod(m))
        expect_identical(as.matrix(wrap(m) * 2 > 1), m * 2 > 1)
      }
      for (f in list(colVars, colSds, colMins, colRanges)) {
        for (na_rm in c(FALSE, TRUE)) {
          want <- back(f(gpuarray(inputs[[1]]), na.rm = na_rm))
          expect_equal(back(f(wrap(inputs[[1]]), na.rm = na_rm)), want)
        }
      }
      expect_equal(gathered(scale(wrap(inputs[[1]][, -(4:5)]))), scale(inputs[[1]][, -(4:5)]))
    }
  })

  test_that("operands may be cut differently, and live in different places", {
    m <- random_matrix(30, 3)
    operands <- list(
      gputall(m, block_rows = 7), gputall(m, stream = TRUE, block_rows = 11), kinds$resident(m)
    )
    for (a in operands) {
      for (b in c(operands, list(m, gpuarray(m), gpumat(m)))) {
        expect_identical(as.matrix(b - 2 * a), m - 2 * m)
        expect_close(crossprod(a, b), crossprod(m))
      }
    }
  })

  test_that("data frames, mixed blocks and float are taken as gpuarray() takes them", {
    for (stream in c(FALSE, TRUE)) {
      blocks <- list(data.frame(a = 1:2, b = TRUE), NULL, cbind(a = 0.5, b = 2))
      x <- gputall(blocks, stream = stream)
      expect_identical(as.matrix(x), cbind(a = c(1, 2, 0.5), b = c(1, 1, 2)))
      expect_identical(as.matrix(x %*% data.frame(s = 1:0)), cbind(s = c(1, 2, 0.5)))
      colnames(x) <- c("u", "v")
      expect_identical(as.data.frame(x * 2), data.frame(u = c(2, 4, 1), v = c(2, 2, 4)))
      withr::with_options(list(fusemat.fallback = "silent"), {
        expect_identical(format(x), format(as.matrix(x)))
        expect_identical(as.ts(x), as.ts(as.matrix(x)))
      })
      m <- cbind(c(0.1, NA, 3), 4:6)
      x <- gputall(m, type = "float", stream = stream, block_rows = 2)
      expect_identical(as.matrix(x), to_float(m))
      results <- list(x + m, scale(x), crossprod(x, m), colSums(x), x %*% c(1, 2), gpuarray(x))
      expect_identical(unique(vapply(results, type_of, "")), "float")
    }
  })

  test_that("qr and svd are accurate for ill-conditioned, singular and wide matrices", {
    graded <- qr.Q(qr(random_matrix(50, 6))) %*% (10^-(3 * 0:5) * qr.Q(qr(random_matrix(6, 6))))
    m <- random_matrix(40, 3)
    inputs <- list(
      graded, cbind(m[, 1], 0, m[, 1], m, m[, 2] + m[, 3]), t(m[1:5, ]), matrix(0, 6, 2),
      sweep(m, 2, c(1e-100, 1, 1e100), "*"), cbind(1, unname(as.matrix(longley[1:6])))
    )
    for (wrap in kinds) {
      for (m in inputs) {
        s <- back(svd(wrap(m)))
        expect_close(s$d, svd(m)$d, 1e-14)
        expect_close(crossprod(s$u), diag(min(dim(m))), 1e-12)
        expect_close(s$u %*% (s$d * t(s$v)), m, 1e-13)
        q <- qr(wrap(m))
        expect_identical(q[c("rank", "pivot")], qr(m)[c("rank", "pivot")])
        expect_close(crossprod(qr.Q(q)), diag(min(dim(m))), 1e-12)
        # As in base R, columns beyond the rank are right only to within `tol`.
        restored <- as.matrix(qr.Q(q) %*% qr.R(q))
        for (j in seq_len(ncol(m))) {
          expect_close(restored[, j], m[, q$pivot[j]], if (j <= q$rank) 1e-13 else 1e-6)
        }
      }
      want <- qr.coef(qr(m), longley$Employed)
      expect_equal(back(qr.coef(qr(wrap(m)), longley$Employed)) / want, rep(1, 7), tolerance = 1e-9)
    }
  })

  test_that("a streamed matrix stays within a quarter of its size, and frees its own blocks", {
    # cuSOLVER's least workspace is several megabytes.
    m <- random_matrix(if (card$get_id() == host_id) 4e4 else 6e5, 20)
    y <- rnorm(nrow(m))
    bytes <- 8 * length(m)
    x <- gputall(m, stream = TRUE)
    gc()
    card$set_memory_limit(card$stats()$memory_used + bytes / 4)
    withr::defer(card$set_memory_limit(Inf))
    passes <- alist(crossprod(x), colSums(x), svd(x, 0, 0), lm.fit(x, y)$coefficients)
    for (pass in passes) {
      gc()
      card$reset_peak()
      before <- unlist(card$stats())
      got <- eval(pass)
      grown <- unlist(card$stats()) - before
      expect_lt(grown[["memory_peak"]], bytes / 4)
      expect_lt(grown[["bytes_from_r"]], 1.1 * bytes)
      expect_lt(grown[["memory_used"]], bytes / 64)
      expect_equal(back(got), eval(pass, list(x = m)))
    }
    wide <- random_matrix(20, 200)
    expect_close(colSums(x %*% wide), drop(colSums(m) %*% wide))
  })

  test_that("a tall matrix factorises into non-negative parts as one on a card does", {
    m <- abs(random_matrix(30, 4))
    start <- list(rank = 2, iter.max = 5, w = m[, 1:2] + 1, h = m[1:2, ])
    factorise <- function(x) back(suppressWarnings(do.call(gpu_nmf, c(list(x), start))))
    for (wrap in kinds) expect_equal(factorise(wrap(m)), factorise(gpuarray(m)))
  })

  test_that("blocks shrink when the card runs short, and a failed pass frees its memory", {
    m <- random_matrix(8000, 4)
    x <- gputall(m, stream = TRUE)
    gc()
    used <- card$stats()$memory_used
    card$set_memory_limit(used + 2^20)
    withr::defer(card$set_memory_limit(Inf))
    greedy <- function(x) sum(materialize(rep(x, 16)))
    expect_equal(block_reduce(list(x = x), greedy), 16 * sum(m))
    expect_error(block_reduce(list(x = x), function(x) stop("no ", sum(x + 1) > 0)), "no TRUE")
    expect_lte(card$stats()$memory_used, used)
  })

  test_that("streamed results are computed when used, once per pass, and loops stay bounded", {
    m <- random_matrix(2000, 3)
    x <- gputall(m, stream = TRUE, block_rows = 700)
    expect_lt(growth(card, "bytes_from_r", z <- exp(x) + x * x), 1000)
    expect_identical(growth(card, "bytes_from_r", sum(z)), 8 * length(m))
    totals <- materialize(rowSums(z))
    expect_identical(growth(card, "bytes_from_r", sum(totals)), 8 * nrow(m))
    want <- m
    m[] <- 0
    for (step in 1:70) {
      x <- x / 2 + x / step
      want <- want / 2 + want / step
    }
    expect_identical(as.matrix(x), want)
  })

  test_that("rows go to the card straight from R's memory", {
    m <- matrix(runif(3 * 2^17), ncol = 3)
    for (type in c("double", "float")) {
      rows <- cpp_receive_rows(cpp_send_rows(m, 5, 1e5, type, card$get_id()))
      expect_identical(as.vector(rows), as.vector(gpuarray(m[5 + 1:1e5, ], type)))
    }
    expect_error(cpp_send_rows(m, 2^17, 1, "double", card$get_id()), class = "fusemat_index_error")
  })

  test_that("tall values can be saved, printed, and used by functions that copy them", {
    m <- random_matrix(20, 10)
    for (wrap in kinds) {
      x <- unserialize(serialize(wrap(m) %*% diag(10) + 1, NULL))
      expect_close(colSums(x), colSums(m + 1))
      expect_output(print(x), "<gputall 20 x 10, double, (streamed|4 blocks).*6 x 8 of 20 x 10")
      expect_output(str(x), "gputall \\[20 x 10")
      x@layout$card <- 99L
      expect_close(colSums(x), colSums(m + 1))
      expect_error(base::apply(x, 1, sum), class = "fusemat_fallback_error")
    }
    allow_fallback()
    expect_equal(apply(x, 1, sum), rowSums(m + 1))
  })

  test_that("bad input is refused by the call that gives it", {
    m <- random_matrix(6, 2)
    for (wrap in kinds) {
      x <- wrap(m)
      refused <- list(
        shape = alist(
          x + 1:2, x + wrap(m[-1, ]), x %*% (1:3), x %*% x, crossprod(x, 1:5), scale(x, 1:3),
          colSums(x[, 1]), gputall(list(m, t(m))), gputall(list(cbind(a = 1), cbind(b = 1))),
          gputall(NULL), gputall(array(0, c(1, 1, 1))), svd(wrap(m[0, ]))
        ),
        type = alist(
          t(x), cumsum(x), tcrossprod(x), x + letters[1:6], x + Sys.Date(), gputall(iris),
          svd(x, 6), x[1, 1] <- 0, sort(x[, 1]), colMedians(x), rowMaxs(x, rows = 1)
        ),
        index = alist(x[7, ], x[1], x[, 3]),
        card = alist(gputall(m, cards = list(card, "host"), stream = TRUE), gputall(m, cards = 99)),
        argument = alist(gputall(m, block_rows = 0), gputall(m, stream = NA)),
        not_finite = alist(qr(x / 0), svd(x * NA))
      )
      for (kind in names(refused)) {
        for (call in refused[[kind]]) {
          class <- paste0("fusemat_", kind, "_error")
          expect_error(eval(call), class = class, info = deparse1(call))
        }
      }
    }
  })
})
