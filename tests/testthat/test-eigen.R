for_each_card(function(card) {
  test_that("eigen() has base R's structure, order and errors", {
    unsigned <- function(...) rapply(back(eigen(...)), abs, c("matrix"), how = "replace")
    symmetric <- with_eigenvalues(c(3, -5, 1, 0.5))
    general <- solve(positive_definite(4), diag(c(1, -4, 2, 3)))
    for (x in list(symmetric, named(symmetric * 0 + diag(4:1)), general, 3, matrix(0, 0, 0),
                   matrix(c(2L, 1L, 1L, 5L), 2), random_matrix(2, 3), general * NA, general / 0)) {
      expect_near_base(unsigned, x)
      expect_near_base(function(x) eigen(x, only.values = TRUE), x)
      expect_near_base(function(x) unsigned(x, symmetric = TRUE), x)
    }
    expect_true(is_on_card(eigen(gpuarray(general))$vectors))
    # Names that differ make base R take a matrix for a general one, and sort by modulus.
    expect_near_base(function(x) eigen(x)$values, named(symmetric))
  })

  test_that("complex pairs come back as plain R values", {
    for (type in names(precision)) {
      x <- in_type(random_matrix(12, 12), type)
      parts <- eigen(gpuarray(x, type))
      expect_equal(parts$values, eigen(x)$values, tolerance = 1000 * precision[[type]])
      expect_rounding(Mod(x %*% parts$vectors - t(t(parts$vectors) * parts$values)), norm(x), type)
      expect_equal(colSums(Mod(parts$vectors)^2), rep(1, 12), tolerance = 100 * precision[[type]])
    }
  })

  test_that("hard symmetric matrices are decomposed to rounding", {
    for (type in names(precision)) {
      x <- with_eigenvalues(c(rep(1, 5), 1 + 1e-9 * 1:5, 0, 0, -2))
      for (x in list(x, hilbert(13), x * 0, x * extremes[[type]][1], x * extremes[[type]][2])) {
        x <- in_type(x, type)
        parts <- back(eigen(gpuarray(x, type)))
        expect_rounding(x %*% parts$vectors - t(t(parts$vectors) * parts$values), norm(x), type)
        expect_orthonormal(parts$vectors, type)
      }
    }
  })

  test_that("eigs_sym() finds the wanted pairs to rounding", {
    spectra <- list(
      flat = seq(1, 5, length.out = 150), indefinite = seq(-5, 4.97, length.out = 150),
      spiked = c(1e6, -1e3, runif(148)), decaying = 2^-(1:150), low_rank = c(3, 2, numeric(148)),
      repeated = c(4, 4, 4, runif(147)), clustered = c(1 + 1e-5 * 1:60, runif(90)),
      zero = numeric(150)
    )
    matrices <- lapply(spectra, with_eigenvalues)
    for_each_setting("subspace_iteration", function(type, label) {
      for (name in names(spectra)) {
        x <- in_type(matrices[[name]], type)
        values <- spectra[[name]]
        ranks <- list(LM = -abs(values), LA = -values, SA = values, SM = abs(values))
        for (which in if (name == "indefinite") names(ranks) else "LM") {
          parts <- back(eigs_sym(gpuarray(x, type), 5, which))
          want <- sort(values[order(ranks[[which]])[1:5]], decreasing = TRUE)
          residual <- x %*% parts$vectors - t(t(parts$vectors) * parts$values)
          expect_rounding(parts$values - want, max(abs(values)) * 5, type, c(label, name, which))
          expect_rounding(residual, norm(x), type, c(label, name, which))
          expect_orthonormal(parts$vectors, type, c(label, name, which))
        }
      }
    })
  })

  test_that("the iteration converges by itself, reading one triangle and no random numbers", {
    local_paths(subspace_iteration = TRUE)
    x <- positive_definite(200)
    seed <- .Random.seed
    parts <- eigs_sym(replace(x, lower.tri(x), NA), 4, lower = FALSE)
    expect_identical(.Random.seed, seed)
    expect_close(parts$values, eigen(x)$values[1:4])
    expect_true(parts$niter %in% 2:10)
    expect_error(eigs_sym(replace(x, 2, NA), 4), class = "fusemat_not_finite_error")
    expect_error(eigs_sym(x, 201), class = "fusemat_argument_error")
  })

  test_that("svds() finds the leading triplets to rounding", {
    for_each_setting("subspace_iteration", function(type, label) {
      x <- random_matrix(130, 70)
      for (x in list(x, t(x), with_singular_values(90, 100^-(0:59)), x * extremes[[type]][1])) {
        x <- in_type(x, type)
        parts <- back(svds(gpuarray(x, type), 5))
        expect_close(parts$d, svd(x)$d[1:5], 100 * precision[[type]])
        expect_rounding(x %*% parts$v - t(t(parts$u) * parts$d), norm(x), type, label)
        expect_rounding(crossprod(x, parts$u) - t(t(parts$v) * parts$d), norm(x), type, label)
        expect_orthonormal(parts$u, type, label)
        expect_orthonormal(parts$v, type, label)
        expect_lt(parts$niter, 20)
      }
    })
    parts <- svds(random_matrix(9, 5), 3, nu = 0, nv = 2)
    expect_identical(lapply(parts[c("u", "v")], dim), list(u = NULL, v = c(5L, 2L)))
  })
})
