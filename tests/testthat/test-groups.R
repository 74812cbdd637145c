for_each_card(function(card) {
  groupings <- list(
    c(2L, 1L, 2L, 3L, 1L, 2L), c(7L, -2L, 7L, NA, 40L, 40L), c(TRUE, FALSE, NA, TRUE, TRUE, FALSE),
    c(3, 1, 3, 1e9, 1, 1), c(0.5, NaN, 0.5, NA, -Inf, 0), c(2, 2, 4, 4, 4, 9), rep(NA_integer_, 6),
    c(.Machine$integer.max, -.Machine$integer.max, 0L, 0L, 1L, 1L),
    c(9L, 2L, 9L, 1024L, 2L, 2L), c(1L, 2L, 1L, 1025L, 2L, 2L)
  )
  labels <- list(c("b", "a", "b", "c", "a", "a"), factor(c(3, 1, 3, NA, 1, 1), 4:1))

  test_that("sums of many columns by a few groups keep NA and infinite terms in their place", {
    for (groups in c(1, 5, 128)) {
      m <- matrix(sample(-99:99, 9001 * 7, TRUE) / 8, 9001)
      g <- sample(groups, 9001, TRUE)
      expect_like_base(rowsum, m, g)
      m[cbind(c(3, 5000, 9001), c(1, 6, 7))] <- c(NA, Inf, NaN)
      expect_like_base(rowsum, m, g)
      expect_like_base(function(x, g) rowsum(x, g, na.rm = TRUE), m, g)
    }
  })

  test_that("tabulate matches base R", {
    bins <- list(c(2L, 5L, 2L, NA, 0L, -1L), c(1.5, 2.9), 0L[0], TRUE, sample(300, 9000, TRUE))
    expect_all_like_base(tabulate, bins)
    expect_all_like_base(tabulate, bins, nbins = list(0, 3, 2.7, -1, NA))
    expect_like_base(tabulate, c(1L, 3L), wrap = gpuvec)
  })

  test_that("rowsum matches base R", {
    m <- matrix(c(1:11 / 2, NA), 6, dimnames = list(letters[1:6], c("u", "v")))
    data <- list(m, c(1:5, NA), c(rep(.Machine$integer.max, 3), 1:3), m > 1, 1:4)
    # Base R leaves the order of NA and NaN to an unstable sort.
    expect_all_like_base(
      rowsum, data,
      group = c(groupings[-5], labels), reorder = c(TRUE, FALSE), na.rm = c(FALSE, TRUE)
    )
    for (group in groupings) {
      expect_like_base(function(x, g) rowsum(x, g, FALSE), m, group, wrap = as_reference)
    }
    expect_like_base(function(x, g) unname(rowsum(x, g)), matrix(0, 0, 2), 0L[0])
    tall <- matrix(sample(99, 9000, TRUE) / 4, 3000)
    expect_like_base(rowsum, tall, sample(70, 3000, TRUE), wrap = as_float)
  })

  test_that("tapply matches base R", {
    data <- list(c(1.5, 4, -2, 8, 0, 3), c(1L, NA, 3L, 9L, 4L, 4L), c(1, 0, NA, 1, 1, 1) > 0)
    reductions <- list(sum, mean, prod, min, max, var, sd, median, any)
    expect_all_like_base(
      tapply, data,
      INDEX = c(groupings[2], labels[2]), FUN = reductions, na.rm = c(FALSE, TRUE),
      tolerance = 1e-14
    )
    for (index in groupings) {
      expect_like_base(function(x, g) tapply(x, g, sum), data[[1]], index, info = index)
      expect_like_base(function(x, g) tapply(x, g, length), data[[1]], index, on_card = 2)
    }
    expect_like_base(function(x, g) tapply(x, g, sum), 1:3, c(0.3, 0.1 + 0.2, 1), wrap = gpuvec)
    crossed <- list(list(a = groupings[[1]], b = labels[[1]]), list(labels[[2]]), list(), 1:2)
    expect_all_like_base(
      tapply, data[2],
      INDEX = crossed, FUN = list(max, NULL), default = list(NA, 0, 0L)
    )
    expect_like_base(function(x) tapply(x, 0L[0], sum), 0[0])
  })

  test_that("tapply runs other functions on the card", {
    functions <- list(
      function(v) max(v) - min(v), function(v) sum((v - mean(v))^2) / length(v), range, quantile,
      function(v) if (length(v) > 1) names(v)[2] else "none", which.max, function(v) v + 1
    )
    x <- c(a = 1.5, b = 4, c = -2, d = 8, e = 0, f = 3)
    expect_all_like_base(
      tapply, list(x),
      INDEX = list(labels[[2]], list(groupings[[1]], labels[[1]])), FUN = functions,
      simplify = c(TRUE, FALSE), tolerance = 1e-14
    )
    values <- gpuarray(rnorm(5000))
    group <- gpuarray(sample(500, 5000, TRUE))
    for (f in list(functions[[2]], median)) {
      expect_lt(growth(card, "kernels", materialize(tapply(values, group, f))), 40)
    }
  })
})
