tridiagonal <- function(diagonal, coupling) {
  x <- diag(diagonal, length(diagonal))
  x[row(x) == col(x) + 1] <- x[row(x) + 1 == col(x)] <- coupling
  x
}

hard_spectra <- function(n) {
  wilkinson <- abs(-10:10)
  glued <- function(glue) tridiagonal(rep_len(wilkinson, n), rep_len(c(rep(1, 20), glue), n - 1))
  grades <- 1e-30^seq(0, 1, length.out = n)
  random <- random_matrix(n, n)
  points <- seq(0, 1, length.out = n)
  list(
    random = random + t(random),
    wilkinson = tridiagonal(abs(seq_len(n) - (n + 1) / 2), 1),
    glued = glued(1e-8),
    barely_glued = glued(1e-15),
    toeplitz = tridiagonal(rep(2, n), -1),
    clement = tridiagonal(numeric(n), sqrt(seq_len(n - 1) * rev(seq_len(n - 1)))),
    nearly_identity = tridiagonal(rep(1, n), 4e-16),
    graded = crossprod(random) * outer(grades, grades),
    graded_upward = crossprod(random) * outer(rev(grades), rev(grades))^5,
    geometric = with_eigenvalues(sqrt(grades)),
    repeated = with_eigenvalues(rep_len(c(-1, 1, 3), n)),
    clustered = with_eigenvalues(1 + 1e-15 * seq_len(n)),
    low_rank = tcrossprod(random[, 1:2]),
    spiked = diag(n) + tcrossprod(random[, 1:2]),
    kernel = exp(-outer(points, points, "-")^2 * 10),
    ones = matrix(1, n, n),
    diagonal = diag(rep_len(c(2, 0, -1, 2), n)),
    blocks = kronecker(diag(n), matrix(c(2, 1, 1, 2), 2))[seq_len(n), seq_len(n)]
  )
}

# The path's own result, with no library to fall back on.
local_unguarded <- function(..., frame = parent.frame()) {
  local_paths(divide_and_conquer = TRUE, accept_divide_and_conquer = TRUE, ..., frame = frame)
}

# Much tighter than expect_rounding(), as LAPACK's own errors do not grow with the order.
expect_eigenpairs <- function(x, type, info) {
  values <- eigen(x, TRUE, only.values = TRUE)$values
  rounding <- (16 + 2 * sqrt(nrow(x))) * precision[[type]]
  size <- max(abs(values))
  parts <- back(eigen(gpuarray(x, type), TRUE))
  alone <- back(eigen(gpuarray(x, type), TRUE, only.values = TRUE))
  errors <- c(
    values = max(abs(parts$values - values), abs(alone$values - values)) / size,
    residual = max(abs(x %*% parts$vectors - t(t(parts$vectors) * parts$values))) / size,
    orthogonality = max(abs(crossprod(parts$vectors) - diag(nrow(x)))),
    order = is.unsorted(-parts$values)
  )
  expect(
    isTRUE(all(errors <= rounding)),
    paste(toString(info), toString(paste(names(errors), signif(errors / precision[[type]], 3))))
  )
}

for_each_card(function(card) {
  test_that("divide and conquer is accurate on hard spectra", {
    for (n in c(2, 3, 17, 64, 131)) {
      local_unguarded(small_blocks = n == 17)
      matrices <- hard_spectra(n)
      for (name in names(matrices)) expect_eigenpairs(matrices[[name]], "double", c(name, n))
    }
    matrices <- lapply(hard_spectra(33), to_float)
    for (name in names(matrices)) expect_eigenpairs(matrices[[name]], "float", name)
  })

  test_that("its guard accepts those results, and a rejection gives the library's", {
    with_paths <- function(x, only, ...) {
      local_paths(...)
      back(eigen(gpuarray(x), TRUE, only))
    }
    for (x in hard_spectra(50)) {
      for (only in c(FALSE, TRUE)) {
        expect_identical(
          with_paths(x, only, divide_and_conquer = TRUE),
          with_paths(x, only, divide_and_conquer = TRUE, accept_divide_and_conquer = TRUE)
        )
      }
    }
    x <- random_matrix(50, 50)
    from_library <- with_paths(x, FALSE, divide_and_conquer = FALSE)
    expect_false(identical(with_paths(x, FALSE, divide_and_conquer = TRUE), from_library))
    expect_identical(
      with_paths(x, FALSE, divide_and_conquer = TRUE, accept_divide_and_conquer = FALSE),
      from_library
    )
  })

  test_that("it reads the lower triangle, at any scale, and refuses what is not finite", {
    local_unguarded()
    x <- random_matrix(20, 20)
    junk <- replace(x, upper.tri(x), 1e300)
    expect_close(eigen(gpuarray(junk), TRUE)$values, eigen(x, TRUE)$values)
    for (scale in 2^c(-1000, -800, 800, 1000)) {
      expect_eigenpairs((x + t(x)) * scale, "double", scale)
    }
    expect_identical(as.vector(eigen(gpuarray(x * 0), TRUE)$values), numeric(20))
    expect_identical(as.vector(eigen(gpuarray(diag(c(1L, 3L, 2L))))$values), c(3, 2, 1))
    for (at in c(2, 21)) {
      expect_error(eigen(gpuarray(replace(x, at, NA)), TRUE), class = "fusemat_not_finite_error")
    }
  })

  test_that("it takes four copies, and brings no matrix to R", {
    local_paths(divide_and_conquer = TRUE)
    x <- random_matrix(256, 256)
    a <- gpuarray(x)
    expect_copies(card, x, eigen(a, TRUE), 4.5)
    expect_lt(growth(card, "bytes_to_r", eigen(a, TRUE)), 100)
  })

  test_that("every size of a GPU's kernels is accurate, and repeats its bits", {
    skip_if(card$get_id() < 0, "the host has one kernel for all orders")
    local_unguarded()
    for (n in c(257, 514, 1025, 1601, 2048, 2049, 2307, 4200)) {
      for (rank in c(n, 40)) {
        x <- tcrossprod(gpuarray(gpumat(card, n, rank)$fill_rnorm(n)))
        parts <- eigen(x, TRUE)
        vectors <- parts$vectors
        rounding <- (16 + 2 * sqrt(n)) * precision[["double"]]
        residual <- x %*% vectors - vectors * rep(parts$values, each = n)
        expect_lt(max(abs(residual)), rounding * max(parts$values))
        expect_lt(max(abs(crossprod(vectors) - gpumat(card, n, n)$fill_eye())), rounding)
        expect_true(all(eigen(x, TRUE)$vectors == vectors))
      }
    }
  })
})
