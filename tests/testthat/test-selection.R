m <- matrix(c(3L, -1L, NA, 0L, 7L, 2L), 2, dimnames = list(c("a", "b"), NULL))
tagged <- structure(c(u = 1.5, v = NaN, w = 0), unit = "m")

for_each_card(function(card) {
  test_that("ifelse() has base R's types, attributes and recycling", {
    tests <- list(m > 0, m, tagged, c(TRUE, NA), c(FALSE, FALSE), c(NA, NA), TRUE, m[0, ] > 0)
    branches <- list(2.5, c(k = 1L, l = NA), awkward_logicals, awkward_doubles, numeric())
    for (test in tests) {
      for (i in seq_along(branches)) {
        arguments <- list(test, branches[[i]], branches[[i %% length(branches) + 1]])
        for (at in list(1, 2, 3, 1:3)) expect_call_like_base("ifelse", arguments, on_card = at)
      }
    }
    expect_like_base(ifelse, m, m, 0, wrap = as_reference)
  })
})

for_each_card(function(card) {
  test_that("ifelse() finds a lone TRUE or FALSE in a long test", {
    for (common in c(TRUE, FALSE, NA)) {
      for (rare in c(TRUE, FALSE, NA)) {
        test <- replace(rep(common, 12000), 11999, rare)
        for (where in 1:3) expect_like_base(ifelse, test, 1:12000, 0.5, on_card = where)
      }
    }
  })

  test_that("ifelse() evaluates only the branches that base R does, once and in order", {
    for (test in list(c(TRUE, NA), c(FALSE, NA), NA, c(FALSE, TRUE), rep(c(FALSE, TRUE), 6000))) {
      trace_of <- function(f, wrap_test, wrap_branch) {
        seen <- character()
        noted <- function(name, value) {
          seen <<- c(seen, name)
          value
        }
        f(noted("test", wrap_test(test)), noted("yes", 1), noted("no", wrap_branch(2)))
        seen
      }
      want <- trace_of(base::ifelse, identity, identity)
      expect_identical(trace_of(ifelse, identity, identity), want)
      expect_identical(trace_of(ifelse, identity, gpuarray), want)
      expect_identical(trace_of(ifelse, gpuarray, gpuarray), want)
    }
  })

  test_that("ifelse() with text takes the fallback", {
    test <- gpuarray(m) > 0
    expect_error(ifelse(test, "a", "b"), class = "fusemat_fallback_error")
    allow_fallback()
    expect_identical(ifelse(test, "a", gpuarray(1:2)), base::ifelse(m > 0, "a", 1:2))
  })
})

for_each_card(function(card) {
  test_that("pmin() and pmax() have base R's NA rules", {
    for (name in c("pmin", "pmax")) {
      for (values in list(awkward_doubles, awkward_integers, awkward_logicals)) {
        for (na_rm in c(FALSE, TRUE)) {
          expect_call_like_base(name, c(combinations(values, values), na.rm = na_rm), on_card = 1:2)
        }
      }
    }
    expect_error(pmin(gpuarray(1), 2, na.rm = NA), class = "fusemat_argument_error")
  })
})

for_each_card(function(card) {
  test_that("pmin() and pmax() recycle, and keep the first argument's attributes", {
    calls <- list(
      list(m, 0), list(0, m), list(tagged, m), list(m, 1:4), list(m, 1:12), list(m, numeric()),
      list(m[0, ], 1), list(1:2, c(3, 0, 1), m), list(m), list(awkward_logicals)
    )
    for (name in c("pmin", "pmax")) {
      for (arguments in calls) {
        for (where in seq_along(arguments)) expect_call_like_base(name, arguments, on_card = where)
      }
      expect_call_like_base(name, list(m, 1:2), wrap = as_reference)
    }
    allow_fallback()
    expect_identical(pmax(ts(1:3), gpuarray(2)), base::pmax(ts(1:3), 2))
  })

  test_that("float stays float beside plain numbers", {
    x <- as_float(c(-1.5, NA, NaN, 2))
    for (result in list(pmax(x, 0), pmax(0, x), pmax(0, 0, x), ifelse(x < 0, 0, x))) {
      expect_identical(type_of(result), "float")
      expect_identical(back(result)[-3], c(0, NA, 2))
    }
  })

  test_that("results are on the card and do not follow a reference", {
    x <- gpuvec(c(1, 5))
    results <- list(pmin(x), pmin(9, x), ifelse(c(TRUE, TRUE), x, 0))
    x$fill_zero()
    for (result in results) {
      expect_true(cpp_is_resident(result))
      expect_identical(back(result), c(1, 5))
    }
  })
})

test_that("ordinary arguments get base R's results", {
  days <- as.Date("2027-01-01") + 0:2
  expect_identical(pmin(days, days[2]), base::pmin(days, days[2]))
  expect_identical(pmax(c("a", NA), "b", na.rm = TRUE), c("b", "b"))
  expect_identical(ifelse(c(a = TRUE, b = FALSE), "x", list(1)), list(a = "x", b = 1))
  expect_identical(ifelse(TRUE, 1), 1)
})
