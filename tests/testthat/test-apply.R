for_each_card(function(card) {
  test_that("apply of a known reduction matches base R", {
    reductions <- list(sum, mean, prod, min, max, range, any, all, var, sd, median)
    expect_all_like_base(
      apply, sample_matrices(),
      MARGIN = 1:2, FUN = reductions, na.rm = c(FALSE, TRUE), tolerance = 1e-14
    )
    others <- c(reductions, which.min, which.max, length, rank, quantile, cumsum, cummax, sqrt)
    expect_all_like_base(apply, sample_matrices(), MARGIN = 1:2, FUN = others, tolerance = 1e-14)
    expect_all_like_base(apply, sample_matrices(), MARGIN = c(1, -2), FUN = list(sort))
    expect_like_base(function(x) apply(x, 2, sum), matrix(c(.Machine$integer.max, 1:3), 2))
    expect_like_base(function(x) apply(x, 2, quantile, c(0.1, 0.5), type = 6), random_matrix(9, 3))
    expect_like_base(function(x) apply(x, 1, sd), matrix(1:6 / 2, 2), wrap = gpumat)
    expect_identical(type_of(apply(gpuarray(diag(2), "float"), 1, sd)), "float")
  })

  test_that("a known reduction is one launch, fused with its input", {
    x <- materialize(gpuarray(random_matrix(300, 200)))
    for (margin in 1:2) {
      for (f in list(max, sum, base::mean)) {
        expect_equal(growth(card, "kernels", materialize(apply(exp(x) + 1, margin, f))), 1)
      }
    }
    expect_equal(growth(card, "bytes_to_r", apply(x, 1, sd)), 0)
    sent_to_a_worker <- unserialize(serialize(stats::sd, NULL))
    expect_lt(growth(card, "kernels", apply(x, 1, sent_to_a_worker)), 4)
  })

  test_that("functions built from card operations run on all slices at once", {
    weights <- c(0.5, 1, 2, 4, 8)
    shift <- function(v, by = max(v)) v - by
    functions <- list(
      function(v) max(v) + log(sum(exp(shift(v)))),
      function(v) sum(v * weights) / length(v),
      function(v) c(low = min(v), spread = stats::sd(v), 1, range(v)),
      function(v) sign(v[which.max(abs(v))]),
      function(v) v[1] * v[length(v)] + max(v[2], v[3], 0),
      function(v) ifelse(v > mean(v), 1L, 0L)[-1],
      function(v) pmax(0, v) + mean(v) * weights,
      function(v) 2 * mean(v > 0),
      function(v) cumsum(v[1:3]),
      function(v) sum((2 * seq_len(5) - 6) * sort(v)) / sum(rep(2, 3), seq(1, 5, by = 2)),
      function(v) rev(cummax(v)) * seq_along(v),
      function(v) c(head(v, 2), tail(v, -3), diff(v)),
      function(v) order(v, decreasing = TRUE) - order(v),
      mad,
      function(v, robust = FALSE) {
        if (length(v) > 2 && !robust) {
          v <- v - mean(v)
          v <- v^2
        }
        max(v)
      },
      function(v) sort(v, decreasing = TRUE) - sort(v)[2],
      function(v) sort(v + 100 * (5:1)),
      function(v) {
        z <- (v - mean(v)) / sd(v)
        return(round(pnorm(z, lower.tail = FALSE), 3))
      }
    )
    m <- random_matrix(400, 5)
    named <- `dimnames<-`(m, list(case = NULL, item = letters[1:5]))
    expect_all_like_base(apply, list(m, named), MARGIN = 1, FUN = functions, tolerance = 1e-12)
    expect_like_base(function(x) apply(x, "case", function(v) c(v["b"] - v["e"], 0)), named)
    x <- gpuarray(m)
    for (f in functions) {
      expect_lt(growth(card, "kernels", materialize(apply(x, 1, f))), 30, label = deparse1(f))
    }
  })

  test_that("any other function gives base R's result", {
    functions <- list(
      function(v) if (sum(v, na.rm = TRUE) > 3) v * 2 else -v,
      function(v) if (anyNA(v)) 1 else v + 1L,
      function(v) paste(length(v), names(v)[1]),
      function(v) list(sum(v)),
      function(v) NULL,
      function(v) c(first = 1, second = sum(is.na(v)))[c(TRUE, TRUE)],
      function(v) which(c(v, last = 2) > 1),
      function(v) crossprod(is.na(v))
    )
    expect_all_like_base(
      apply, sample_matrices(),
      MARGIN = 1:2, FUN = functions, simplify = c(TRUE, FALSE)
    )
    factorial_of <- function(n) ifelse(n <= 1, 1, n * factorial_of(n - 1))
    expect_like_base(function(x) apply(x, 2, factorial_of), matrix(c(1, 3, 4, 2), 2))
    expect_like_base(function(x) apply(x, 1, function(v, input) v * input, input = 2), diag(2))
    sum <- function(v) -1
    expect_like_base(function(x) apply(x, 1, function(v) sum(v)), diag(2))
    expect_like_base(function(x) apply(x, 1, "factorial_of"), diag(2))
  })

  test_that("a function with side effects is called once for each slice", {
    for (rows in c(3, 1500)) {
      allow_fallback()
      calls <- 0
      counted <- function(v) {
        top <- max(v)
        calls <<- calls + 1
        top + calls
      }
      result <- apply(gpuarray(matrix(0, rows, 2)), 1, counted)
      expect_identical(back(result), as.double(seq_len(rows)))
    }
    draws <- function(x) withr::with_seed(1, apply(x, 1, function(v) sum(v) + runif(1)))
    expect_like_base(draws, diag(3))
  })

  test_that("apply takes arrays, empty shapes and bad margins as base R does", {
    cube <- array(sample(24), 2:4, list(a = c("x", "y"), b = NULL, c = letters[1:4]))
    margins <- list(1, 2, 3, 1:2, c(3, 1), c(2, 1), c(1, 3), "c", 1:3, 4, "z")
    functions <- list(sum, range, function(v) v * 2L, function(v) if (is.matrix(v)) t(v) else v)
    expect_all_like_base(apply, list(cube, unname(cube)), MARGIN = margins, FUN = functions)
    expect_like_base(function(x) apply(x, 3, function(m, unused) m[, 1] + m[2]), cube)
    expect_like_base(function(x) apply(x, 3, function(m, absent) m + absent), cube)
    expect_like_base(function(x) apply(x, 3, var), cube, tolerance = 1e-14)
    expect_all_like_base(apply, list(matrix(0, 0, 3), 1:3), MARGIN = 1:2, FUN = list(sum, max))
  })
})
