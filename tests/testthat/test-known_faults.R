# Kinds of fault that users of GPU and reduced-precision matrix libraries run into, with the inputs
# as values and as R6 objects. Those of memory, saving, forks, long loops and attach order are
# tested beside their topics.

classes <- list(
  values = gpuarray,
  references = function(x, type = NULL) as_reference(gpuarray(x, type))
)

for (class in names(classes)) { # nolint: cyclocomp_linter.
  wrap <- classes[[class]]
  for_each_card(function(card) {
    test_that(paste("rows and columns of integers multiply exactly, as", class), {
      for (k in c(1, 17, 257, 3001)) {
        a <- matrix(sample(-9000:60000, 13 * k, TRUE), 13, k)
        b <- matrix(sample(-9000:60000, k * 6, TRUE), k, 6)
        both <- function(a, b) c(a %*% b, a[2, , drop = FALSE] %*% b[, 5, drop = FALSE])
        expect_like_base(both, a, b, wrap = wrap)
      }
    })

    test_that(paste("transposes are right off the square, as", class), {
      for (extents in list(c(1, 9), c(9, 1), c(31, 130), c(70001, 3))) {
        m <- random_matrix(extents[1], extents[2])
        x <- wrap(m)
        flipped <- wrap(t(m))
        expect_identical(as.matrix(t(flipped)), m)
        for (gram in list(crossprod(x), t(x) %*% x, tcrossprod(flipped))) {
          expect_close(gram, crossprod(m), 1e-11)
        }
        expect_close(colSums(flipped), rowSums(m), 1e-11)
      }
    })

    test_that(paste("products keep the full precision of their type, as", class), {
      exact <- matrix(runif(768^2, 1000, 4000), 768)
      single <- to_float(exact)
      # Shuffling columns rounds nothing. A 10-bit mantissa would be off by about 2e-4.
      shuffle <- sample(768)
      permutation <- diag(768)[, shuffle]
      weights <- to_float(random_matrix(768, 96))
      x <- wrap(single, "float")
      expect_close(x %*% wrap(permutation, "float"), single[, shuffle], 2^-22)
      expect_close(x %*% wrap(weights, "float"), single %*% weights, 2e-5)
      expect_close(wrap(exact) %*% wrap(permutation), exact[, shuffle], 2^-50)
    })

    test_that(paste("unusable matrices are errors and never numbers, as", class), {
      gram <- to_float(crossprod(random_matrix(40, 6)))
      # The second has no zero pivot: only a condition estimate finds it.
      for (tiny in c(0, 1e-22)) {
        x <- wrap(gram %*% diag(c(1, 1, tiny, 1, 1, 1)))
        expect_error(solve(x), "singular")
        expect_error(solve(x, 1:6), "singular")
      }
      expect_error(chol(wrap(replace(gram, cbind(5, 5), -2))), "positive")
      for (type in c("double", "float")) {
        for (bad in c(NA, NaN, Inf)) {
          x <- wrap(replace(gram, cbind(3, 3), bad), type)
          for (f in list(svd, \(x) svd(x, 0, 0), \(x) eigen(x, TRUE), qr)) {
            expect_error(f(x), "finite|missing|NaN")
          }
        }
      }
      expect_close(solve(wrap(gram)), solve(gram), 1e-10)
    })

    test_that(paste("NA stays NA in every type, as", class), {
      integers <- function(i) list(i + 1L, i * 0.5, i < 2L, sum(i), min(i, na.rm = TRUE))
      expect_like_base(integers, c(8L, NA, -3L, 0L, 41L), wrap = wrap)
      expect_like_base(function(l) list(l & FALSE, !l), c(NA, TRUE, FALSE, NA), wrap = wrap)
      m <- matrix(c(1.5, NA, 4, 2, 0.25, 7, NaN, -6, 3), 3)
      for (type in c("double", "float")) {
        reals <- function(x) list(is.nan(x), is.na(x), colSums(x), colSums(x, na.rm = TRUE))
        expect_like_base(reals, m, wrap = function(x) wrap(x, type))
      }
    })

    test_that(paste("a bad index does not spoil the card, as", class), {
      expect_like_base(wrap = wrap, x = random_matrix(11, 8), function(x) {
        expect_error(x[12, ], "out of bounds")
        expect_error(x[, c(2, 900000)] <- 0, "out of bounds")
        found <- list(x[-c(1, 10), -4], x[x > 0.3], which(x > 0.3))
        x[x < 0] <- 0
        x[2:3, -1] <- c(5, 6)
        c(found, list(x))
      })
    })

    test_that(paste("no operation changes its arguments, as", class), {
      m <- 0.5^abs(outer(1:5, 1:5, "-"))
      x <- wrap(m)
      rows <- c(5, 3)
      back(list(x[rows, 2:3], chol(x), solve(x), svd(x), qr.R(qr(x)), eigen(x), sort(x), -x))
      expect_identical(rows, c(5, 3))
      expect_identical(as.matrix(x), 0.5^abs(outer(1:5, 1:5, "-")))
    })

    test_that(paste("regression code mixes R objects and card objects, as", class), {
      weights <- runif(300, 0.5, 2)
      fits <- function(x, y) {
        gram <- crossprod(x, weights * x)
        right <- crossprod(x, weights * y)
        root <- chol(gram)
        list(
          solve(t(x) %*% x) %*% t(x) %*% y, solve(gram, right),
          backsolve(root, forwardsolve(t(root), right)), x %*% c(1, -2, 0, 3, 0.5), y %*% x,
          tcrossprod(colMeans(x)), 1 - 2 / (3 + x^2)
        )
      }
      x <- cbind(1, random_matrix(300, 4))
      for (where in list(1, 2, 1:2)) {
        expect_like_base(fits, x, rnorm(300), wrap = wrap, on_card = where, tolerance = 1e-10)
      }
    })

    test_that(paste("svd() and qr() take tall and wide matrices, as", class), {
      for (extents in list(c(7, 90), c(1, 5), c(50000, 4))) {
        m <- random_matrix(extents[1], extents[2])
        x <- wrap(m)
        parts <- svd(x)
        expect_close(parts$u %*% (parts$d * t(parts$v)), m, 1e-10)
        expect_close(norm(x, "2"), norm(m, "2"), 1e-11)
        parts <- qr(x)
        expect_close(qr.Q(parts) %*% qr.R(parts), m[, back(parts$pivot), drop = FALSE], 1e-10)
      }
    })
  })
}
