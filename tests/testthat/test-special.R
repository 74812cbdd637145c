edges <- c(NA, NaN, -Inf, -2.5, -1, 0, 0.5, 1, 2, 3, 10, Inf)

for_each_card(function(card) {
  test_that("round() picks base R's candidate, for any number of digits", {
    x <- c(edges, seq(-2, 2, by = 0.005), round(runif(300, 0, 999), 3), log_uniform(300, -320, 308))
    digits <- c(NA, -Inf, -309, -308, -3:17, 1.5, 23, 100, 308, 315, 330, Inf)
    expect_call_like_base("round", combinations(x, digits))
    expect_like_base(round, c(0.15, 0.25, 0.35, 0.45, 0.65), 1)
  })

  test_that("signif() gives base R's digits", {
    x <- c(edges, seq(-2, 2, by = 0.005), 10^(-20:20), log_uniform(300, -280, 280))
    expect_call_like_base("signif", combinations(x, c(NA, -Inf, -1:14, 23, Inf)))
    expect_like_base(signif, c(1.234567e-310, 1.234567e308), 3, tolerance = 1e-12)
  })

  test_that("half turns are exact at the multiples of a half", {
    for (name in c("cospi", "sinpi", "tanpi")) {
      expect_call_like_base(name, list(c(edges, seq(-4, 4, by = 0.5), 2^53, 1e300)))
      expect_call_like_base(name, list(seq(-3.01, 3, by = 0.1)), tolerance = 1e-13)
    }
    expect_identical(back(tanpi(gpuarray(c(0.25, 0.75, -1.25)))), c(1, -1, -1))
  })

  test_that("the gamma family agrees with base R", {
    x <- c(edges, seq(-12.3, 175, by = 0.25), log_uniform(200, -2, 100), 1e-100)
    for (name in c("gamma", "lgamma", "digamma", "trigamma", "factorial", "lfactorial")) {
      expect_call_like_base(name, list(x), tolerance = 1e-12)
      expect_call_like_base(name, list(c(a = 3L, b = NA, c = 9L)), tolerance = 1e-14)
    }
    expect_identical(back(factorial(gpuarray(0:22))), cumprod(c(1, 1:22)))
  })

  test_that("lgamma() keeps its digits near its zeros", {
    slopes <- back(lgamma(gpuarray(c(1, 2) + 2^-50))) * 2^50
    expect_equal(slopes, digamma(1:2), tolerance = 1e-14)
  })

  test_that("log() takes a base, and is exact at powers of 2 and 10", {
    expect_call_like_base("log", combinations(edges, edges), tolerance = 1e-15)
    expect_identical(back(log(gpuarray(10^(0:15)), 10)), as.double(0:15))
    expect_identical(back(log(gpuarray(2^(-40:40)), 2)), as.double(-40:40))
  })
})

for_each_card(function(card) {
  test_that("atan2(), beta() and lbeta() agree with base R", {
    for (name in c("atan2", "beta", "lbeta")) {
      expect_call_like_base(name, combinations(edges, edges), tolerance = 1e-14)
      wide <- list(log_uniform(500, -8, 8), log_uniform(500, -8, 1.5))
      expect_call_like_base(name, wide, tolerance = 1e-12)
    }
    expect_like_base(lbeta, log_uniform(200, 1, 300), log_uniform(200, 1, 300), tolerance = 1e-14)
  })

  test_that("choose() is exact for whole numbers and takes any real n", {
    expect_call_like_base("choose", combinations(-3:45, -1:29))
    expect_call_like_base("choose", combinations(30:50, 30:52))
    n <- c(edges, -40.3, 7.25, 60.5, 200, 1e6)
    for (name in c("choose", "lchoose")) {
      expect_call_like_base(name, combinations(n, c(NA, -1:3, 8, 29:32, 45)), tolerance = 1e-12)
      expect_call_like_base(name, list(6, c(1.4, 2.6)), tolerance = 1e-14)
    }
  })

  test_that("either argument may be on the card, in any type, and gives its attributes", {
    m <- matrix(1:6, 2, dimnames = list(c("a", "b"), NULL))
    pairs <- list(
      list(m, 2), list(7, m), list(c(u = 4, v = 5, w = 6), 1:2), list(c(TRUE, NA), TRUE),
      list(m[0, ], 1), list(1, m[0, ])
    )
    for (name in c("atan2", "beta", "lbeta", "choose", "lchoose")) {
      for (pair in pairs) {
        for (where in 1:2) expect_call_like_base(name, pair, on_card = where, tolerance = 1e-14)
      }
      expect_call_like_base(name, list(m + 0.5, 1), wrap = as_reference, tolerance = 1e-14)
      expect_call_like_base(name, list(m + 1.5, 2), wrap = as_float, tolerance = 1e-6)
      expect_identical(type_of(get(name)(as_float(3), 2)), "float")
    }
    allow_fallback()
    expect_error(beta(gpuarray(m), "a"), "non-numeric")
  })

  test_that("xor() stays on the card", {
    expect_call_like_base("xor", combinations(awkward_logicals, c(0, 2.5, NA)))
  })
})
