# Every form of a distribution's function against stats.
# A density's logarithm is moved away from zero, where no relative error is small.
expect_forms_like_base <- function(name, arguments, tolerance, ...) {
  forms <- if (startsWith(name, "d")) {
    list(list(log = FALSE), list(log = TRUE))
  } else {
    Map(list, lower.tail = c(TRUE, FALSE), log.p = rep(c(FALSE, TRUE), each = 2))
  }
  for (form in forms) {
    f <- function(...) do.call(name, c(list(...), form)) - 10 * isTRUE(form[["log"]])
    options <- list(tolerance = tolerance, info = c(name, deparse(form)), ...)
    do.call(expect_like_base, c(f, arguments, options))
  }
}

valid_parameters <- list(
  norm = list(0.25, 2), logis = list(0.25, 2), exp = list(2), t = list(3), chisq = list(3),
  gamma = list(3, 2), beta = list(3, 2), f = list(3, 5), binom = list(5, 0.25), pois = list(3)
)

functions_of <- function(family) {
  paste0(c("d", "p", if (family %in% c("norm", "logis", "exp")) "q"), family)
}

for_each_card(function(card) {
  test_that("edge cases and invalid parameters give base R's values and warnings", {
    edges <- c(NA, NaN, -Inf, -1, 0, 0.5, 1, 2, 3, Inf)
    # Where base R has NaN or a wrong tail at a limit that exists. The next test has those.
    disputed <- list(
      pgamma = function(q, shape, rate) shape == Inf,
      pbeta = function(q, a, b) (q <= 0 | q >= 1) & (a %in% c(0, Inf) | b %in% c(0, Inf)),
      pchisq = function(q, df) df == Inf,
      df = function(x, df1, df2) x == Inf,
      dbinom = function(x, size, prob) size == Inf
    )
    for (family in names(valid_parameters)) {
      grid <- combinations(rep(list(edges), 1 + length(valid_parameters[[family]])))
      for (name in functions_of(family)) {
        left_out <- if (name %in% names(disputed)) do.call(disputed[[name]], grid) else FALSE
        expect_forms_like_base(name, lapply(grid, `[`, !left_out %in% TRUE), 1e-13)
      }
    }
  })

  test_that("degenerate distributions take their limits", {
    expect_identical(back(pgamma(gpuarray(c(0.5, 2, Inf)), Inf)), c(0, 0, 1))
    expect_identical(back(pbeta(gpuarray(c(-1, 0.5, 1, 2)), 3, 0)), c(0, 0, 1, 1))
    expect_identical(back(df(gpuarray(Inf), c(1, 3, Inf), 4)), c(0, 0, 0))
    expect_identical(back(dbinom(gpuarray(0:2), Inf, 0.5)), c(0, 0, 0))
  })
})

for_each_card(function(card) {
  test_that("the normal, logistic and exponential are accurate far into their tails", {
    z <- c(rnorm(300), runif(300, -37, 37), c(-1, 1) * log_uniform(100, 3, 150))
    p <- c(runif(300), log_uniform(300, -300, 0), -log_uniform(300, -300, 2.5))
    for (family in c("norm", "logis", "exp")) {
      names <- functions_of(family)
      for (name in names[1:2]) expect_forms_like_base(name, list(z), 1e-14)
      expect_forms_like_base(names[3], list(p), 1e-11)
    }
    logs <- -log_uniform(300, 0, 300)
    round_trip <- pnorm(qnorm(gpuarray(logs), log.p = TRUE), log.p = TRUE)
    expect_null(difference(back(round_trip), logs, 1e-14))
  })

  test_that("the gamma and beta families agree with base R over wide ranges", {
    n <- 1500
    around <- function(mean, sd) abs(mean + sd * runif(n, -9, 9))
    a <- log_uniform(n, -3, 3.5)
    b <- log_uniform(n, -3, 3.5)
    p <- runif(n)
    size <- ceiling(b)
    cases <- list(
      gamma = list(around(a, sqrt(a)), a),
      chisq = list(around(a, sqrt(a)), a),
      beta = list(around(a / (a + b), sqrt(a * b / (a + b)^3 / (1 + 1 / (a + b)))) %% 1, a, b),
      t = list(c(rnorm(n / 2, sd = 5), log_uniform(n / 2, -5, 1.4)), log_uniform(n, -2, 22)),
      f = list(log_uniform(n, -1, 1), log_uniform(n, -1, 2), log_uniform(n, -1, 4)),
      binom = list(round(around(size * p, sqrt(size * p * (1 - p)))), size, p),
      pois = list(round(around(a, sqrt(a))), a)
    )
    for (family in names(cases)) {
      for (name in functions_of(family)) expect_forms_like_base(name, cases[[family]], 1e-11)
    }
    expect_forms_like_base("pt", list(c(-1e200, 1e160, 1e-200), c(0.5, 3, 3)), 1e-12)
    expect_forms_like_base("dt", list(c(-1e200, 1e160), 0.25), 1e-12)
    for (df in c(1, 4, 7.3, 1e3, 1e15)) {
      x <- c(-1e200, 1e160, 1e99, -3, 0, 1e-9, 0.5, Inf, NA, NaN)
      expect_like_base(function(x) dt(x, df), x, tolerance = 1e-13)
      expect_like_base(function(x) dt(x, df, log = TRUE), x, tolerance = 1e-14)
    }
  })

  # The logarithms of the density and both tails, from 120-digit arithmetic.
  test_that("huge and tiny shapes keep their digits where base R does not", {
    expect_logs <- function(family, cases) {
      arguments <- lapply(asplit(cases[, seq_len(ncol(cases) - 3)], 2), function(x) gpuarray(c(x)))
      at <- function(kind, ...) back(do.call(paste0(kind, family), c(arguments, list(...))))
      upper <- at("p", log.p = TRUE, lower.tail = FALSE)
      got <- cbind(at("d", log = TRUE), at("p", log.p = TRUE), upper, deparse.level = 0)
      expect_null(difference(got, cases[, ncol(cases) - 2:0], 3e-13))
    }
    expect_logs("beta", rbind(
      c(0.625, 273566, 29, -128308.8346653281, -128321.8237965459, 0),
      c(2^-5, 10.5, 2^27, -4261088.480881935, 0, -4261107.227602314),
      c(0.25 + 2^-16, 2^30, 3 * 2^30, 8.341769551854788, -0.01051647794406513, -4.560065554717623),
      c(0.25 - 2^-13, 2^30, 3 * 2^30, -159.6949893077407, -174.541995415951, -1.5753408343012e-76),
      c(1 - 2^-36, 2^29, 5.5, -5.698494395953851, -8.87677095387247e-15, -32.35533853535718),
      c(0.125, 2^-40, 3, -25.91350846596755, -7.472672602309169e-13, -27.92235349567866),
      c(0.5, 100, 125, 1.083157071194663, -0.04846756068229681, -3.050996459636882),
      c(2^-20, 20, 2^33, -8037.262578907105, 0, -8060.134115076081)
    ))
    expect_logs("gamma", rbind(
      c(2^28 + 2^19, 2^28, -521.9592586539194, -1.06088337346189e-224, -515.7199588984128),
      c(2^30 - 2^14, 2^30, -11.44113225435629, -1.175903055893477, -0.3689502998845006),
      c(2, 2^-40, -30.4190344029566, -4.447475540303611e-14, -30.74385466102461),
      c(2^-30, 0.25, 14.30778903696937, -5.100332017964041, -0.006113371305135891),
      c(139, 100, -9.621285989636915, -0.0002186508482852732, -8.428143723895916),
      c(141, 100, -10.20697622213674, -0.0001181041434329561, -9.044002802760598),
      c(1e6, 3, -999973.0621260646, 0, -999973.0621240646)
    ))
  })

  test_that("the two tails add up to 1 for parameters of any size", {
    anything <- function() log_uniform(2000, -300, 300)
    cases <- list(
      pgamma = list(anything(), anything()), pt = list(anything(), anything()),
      pbeta = list(log_uniform(2000, -300, 0), anything(), anything()),
      pf = list(anything(), anything(), anything())
    )
    for (name in names(cases)) {
      arguments <- lapply(cases[[name]], gpuarray)
      total <- do.call(name, arguments) + do.call(name, c(arguments, lower.tail = FALSE))
      expect_lt(max(abs(total - 1)), 1e-13)
    }
  })
})

for_each_card(function(card) {
  test_that("any argument may be on the card, in any type, and gives its attributes", {
    labels <- list(c("a", "b"), NULL)
    for (family in names(valid_parameters)) {
      for (name in functions_of(family)) {
        first <- if (family %in% c("binom", "pois")) 2 else 0.375
        arguments <- c(first, valid_parameters[[family]])
        for (i in seq_along(arguments)) {
          spread <- arguments
          spread[[i]] <- matrix(c(arguments[[i]], NA), 2, 2, dimnames = labels)
          expect_call_like_base(name, spread, on_card = i, tolerance = 1e-14)
        }
        expect_call_like_base(name, spread, on_card = i, wrap = as_reference, tolerance = 1e-14)
        expect_forms_like_base(name, spread, 2e-6, wrap = as_float)
        expect_identical(type_of(do.call(name, c(list(as_float(first)), arguments[-1]))), "float")
        for (x in list(c(u = 0L, v = 1L, w = NA), awkward_logicals, numeric())) {
          expect_call_like_base(name, c(list(x), arguments[-1]), on_card = 1, tolerance = 1e-14)
        }
      }
    }
    expect_like_base(pnorm, 1:7, c(0, 1), c(1, 2, 3), tolerance = 1e-14)
    expect_like_base(dt, 1, matrix(0, 0, 2))
  })
})

for_each_card(function(card) {
  test_that("fractional counts warn", {
    expect_like_base(dpois, c(1, 1.5), 2, tolerance = 1e-14)
    expect_like_base(dbinom, c(1, 1.5), 2, 0.5, tolerance = 1e-14)
    expect_like_base(dbinom, 1 + 1e-12, 2, 0.5, tolerance = 1e-14)
    expect_like_base(ppois, 1.5, 2, tolerance = 1e-14)
  })

  test_that("flags, rates and scales are read as in stats", {
    like <- function(f) expect_like_base(f, c(0.5, 4), tolerance = 1e-14)
    like(function(x) pnorm(x, lower.tail = NA, log.p = c(0, 1)))
    like(function(x) pgamma(x, 2, scale = 4))
    like(function(x) dgamma(2, 2, scale = x))
    like(function(x) pgamma(x, 2, rate = 2, scale = 0.5))
    like(function(x) dgamma(x, 2, rate = 2, scale = 3))
    like(function(x) pt(x))
  })

  test_that("ncp and arguments of other classes take the fallback", {
    x <- gpuarray(c(a = 0.5, b = 2))
    expect_error(pt(x, 3, ncp = 1), class = "fusemat_fallback_error")
    allow_fallback()
    expect_identical(pt(x, 3, 1, FALSE), stats::pt(back(x), 3, 1, FALSE))
    expect_identical(dchisq(1, 3, ncp = x), stats::dchisq(1, 3, ncp = back(x)))
    expect_identical(pgamma(ts(1:2), x, scale = 2), stats::pgamma(ts(1:2), back(x), scale = 2))
    expect_error(pnorm(x, "a"), "Non-numeric")
  })

  test_that("a likelihood fuses into one pass", {
    y <- gpuarray(rep(0:1, 50))
    eta <- gpuarray(rnorm(100))
    passes <- function(code) growth(card, "kernels", code)
    expect_identical(passes(sum(dbinom(y, 1, plogis(eta), log = TRUE))), passes(sum(eta)))
  })
})

test_that("ordinary arguments get the results of stats", {
  for (family in names(valid_parameters)) {
    for (name in functions_of(family)) {
      original <- getExportedValue("stats", name)
      arguments <- c(list(c(a = 0, b = 1)), valid_parameters[[family]])
      expect_identical(do.call(name, arguments), do.call(original, arguments))
      expect_identical(formals(name), formals(original))
    }
  }
  expect_identical(pchisq(2, 3, ncp = 1), stats::pchisq(2, 3, ncp = 1))
  expect_identical(expect_silent(dgamma(2, 3, scale = 4)), stats::dgamma(2, 3, scale = 4))
})
