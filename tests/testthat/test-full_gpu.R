test_that("work fails cleanly on a GPU that is really full, and succeeds once there is room", {
  skip_if_not(
    identical(Sys.getenv("FUSEMAT_GPU_TO_ITSELF"), "true"), "FUSEMAT_GPU_TO_ITSELF is not true"
  )
  skip_if_not_installed("callr")
  # In a new process the libraries have yet to make their handles and load their kernels.
  seen <- in_new_process(function() {
    m <- 0.5^abs(outer(1:1200, 1:1200, "-"))
    x <- gpuarray(m, card = 0)
    work <- expression(
      cumsum(x), exp(x) * x, x %*% x, chol(x), solve(x), qr.R(qr(x))^2, svd(x, 0, 0)$d,
      eigen(x, TRUE, TRUE)$values, sort(x), x[x > 0.1], colSums(x), apply(x, 2, median), x + m,
      Mod(fft(x))
    )
    attempt <- function() {
      lapply(work, function(code) tryCatch(sum(materialize(eval(code))), error = identity))
    }
    spare <- gpuvec(card(0), 2^23)
    ballast <- list()
    for (bytes in 2^c(33, 30, 27, 24, 20)) {
      try(silent = TRUE, repeat ballast <- c(ballast, list(gpuvec(card(0), bytes / 8))))
    }
    full <- attempt()
    # Room for operands, but not for everything.
    spare$free()
    tight <- attempt()
    rm(ballast)
    list(cramped = c(full, tight), roomy = attempt())
  })
  expect_true(all(vapply(seen$roomy, is.numeric, NA)))
  expect_s3_class(seen$cramped[[1]], "fusemat_memory_error")
  for (i in seq_along(seen$cramped)) {
    got <- seen$cramped[[i]]
    if (!inherits(got, "fusemat_memory_error")) expect_equal(got, rep(seen$roomy, 2)[[i]])
  }
})
