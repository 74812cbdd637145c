for_each_card(function(card) {
  labelled <- matrix(1:6, 2, dimnames = list(r = c("a", "b"), NULL))
  inputs <- list(c(p = 1.5, q = NA, r = -2), c(50000L, 3L), c(0.5, 2, 4), TRUE, numeric(), labelled)

  test_that("outer() follows base R", {
    local_function <- function(x, y, k) x - k * y
    for (u in inputs) {
      for (v in inputs) {
        info <- paste(deparse1(u), deparse1(v))
        where <- sample(list(1, 2, 1:2), 1)[[1]]
        expect_like_base(`%o%`, u, v, on_card = where, info = info)
        expect_like_base(\(u, v) outer(u, v, "-"), u, v, on_card = where, info = info)
        expect_like_base(\(u, v) outer(u, v, ">"), u, v, wrap = as_reference, info = info)
        expect_like_base(\(u, v) outer(u, v, "local_function", k = 2L), u, v, info = info)
      }
    }
    allow_fallback()
    expect_like_base(function(u) outer(u, c("a", "b"), paste), 1:3)
    expect_like_base(function(u) outer(u, u, paste), 1:3)
  })

  test_that("row(), col() and the triangles follow base R", {
    for (x in list(labelled, t(labelled), matrix(0, 0, 2), 1:3)) {
      for (f in list(row, col, upper.tri, lower.tri)) {
        expect_like_base(f, x)
        expect_like_base(function(x) f(x, TRUE), x, wrap = as_reference)
      }
    }
  })

  test_that("broadcasts take no memory", {
    v <- rnorm(1000)
    x <- gpuarray(v)
    f <- function(x) {
      d <- outer(x, x, "-") + rep(x, each = 1000) * rep(x, 1000)
      d[lower.tri(d)] <- 0
      sum(d^2)
    }
    expect_lt(peak_memory(card, got <- f(x)), 1e6)
    expect_equal(got, f(v))
  })
})
