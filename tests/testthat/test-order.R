for_each_card(function(card) {
  test_that("sort, order and rank match base R", {
    placements <- list(TRUE, FALSE, NA)
    vectors <- c(sample_vectors(), list(array(c(3, 1, 2), 3, list(k = c("p", "q", "r")))))
    for (f in list(sort, order)) {
      expect_all_like_base(f, vectors, decreasing = c(FALSE, TRUE), na.last = placements)
    }
    expect_all_like_base(
      rank, vectors,
      na.last = c(placements, "keep"), ties.method = c("average", "first", "last", "max", "min")
    )
    expect_like_base(function(x) sort(x, index.return = TRUE), c(3, 1, 2))
    expect_like_base(function(x) sort(x, partial = 2), c(a = 3, b = 1, c = 2))
    expect_like_base(function(x) sort(x, decreasing = NA), 1:3)
    for (f in list(sort, order, rank, which.min)) {
      expect_like_base(f, c(b = 2, a = NA, c = 1), wrap = gpuvec)
      expect_like_base(f, sample(c(1:900 / 4, NA), 5003, TRUE), wrap = as_float)
    }
  })

  test_that("order takes several keys of any kind", {
    a <- sample(c(1:4, NA), 300, TRUE)
    b <- sample(c(0.5, 1, 1 + 1e-12, NaN), 300, TRUE)
    text <- sample(c("b", "A", "a", NA), 300, TRUE)
    for (na_last in c(TRUE, FALSE, NA)) {
      expect_like_base(function(a, b) order(a, -b, na.last = na_last), a, b)
      expect_like_base(function(a) order(text, a, factor(b), na.last = na_last), a)
      mixed <- function(a) {
        order(a, b, text, decreasing = c(TRUE, FALSE, TRUE), na.last = na_last, method = "radix")
      }
      expect_like_base(mixed, a + 0, wrap = as_float)
    }
    expect_like_base(function(a) order(a, as.Date("2020-01-01") - 1:300), a)
    expect_like_base(order, 1:3, 1:2)
    expect_identical(order(text, decreasing = TRUE), base::order(text, decreasing = TRUE))
    expect_identical(order(), base::order())
  })

  test_that("random ranks follow the seed, and are fair among ties", {
    x <- gpuarray(c(NA, rep(c(2, 1), 500), NA))
    ranks <- withr::with_seed(1, back(rank(x, ties.method = "random")))
    expect_identical(withr::with_seed(1, back(rank(x, ties.method = "random"))), ranks)
    expect_identical(ranks[c(1, 1002)], c(1001L, 1002L))
    ones <- ranks[seq(3, 1001, 2)]
    expect_setequal(ones, 1:500)
    expect_lt(abs(cor(ones, 1:500)), 0.2)
  })

  test_that("which and its kin match base R", {
    masks <- c(lapply(sample_vectors(), `>`, 1), lapply(sample_matrices(), `>`, 1), list(
      1:3, array(1:24 %% 5 == 0, 2:4), array(c(TRUE, FALSE), 2, list(c("a", "b"))),
      matrix(FALSE, 2, 2, dimnames = list(1:2, NULL)), matrix(NA, 0, 3)
    ))
    expect_all_like_base(which, masks, arr.ind = c(FALSE, TRUE), useNames = c(TRUE, FALSE))
    expect_all_like_base(which.min, sample_vectors())
    expect_all_like_base(which.max, c(sample_vectors(), list(c(NA, -Inf, -Inf))))
    expect_like_base(function(x) which.max(t(x)), matrix(c(1, 5, 5, 2), 2))
  })

  test_that("columns are sorted on either side of each length that a GPU treats apart", {
    for (rows in c(2048, 2049, 4352, 4353, 17408, 17409)) {
      x <- matrix(sample(c(-500:500, NA), 3 * rows, TRUE), rows)
      for (type in c("double", "float", "int")) {
        decreasing <- type == "float"
        got <- back(cpp_sort(gpuarray(x, type), rows, 3, decreasing))
        want <- apply(x, 2, sort, decreasing, na.last = TRUE)
        expect_true(identical(as.double(got), as.double(want)))
      }
    }
  })

  test_that("values of any spread are sorted", {
    n <- 3000
    wild <- rnorm(n) * 2^sample(-1070:1020, n, TRUE)
    spreads <- list(wild, rcauchy(n), exp(9 * rnorm(n)), c(wild, 1e308, -1e308), round(rnorm(n)))
    for (x in spreads) {
      expect_like_base(sort, x)
      expect_like_base(function(x) order(x, decreasing = TRUE), x)
    }
    expect_like_base(sort, to_float(rcauchy(n)), wrap = as_float)
  })
})
