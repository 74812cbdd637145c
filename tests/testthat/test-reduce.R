for_each_card(function(card) {
  test_that("the Summary group and mean match base R", {
    inputs <- list(
      c(3.5, -1, 8), c(2, NA, 5), c(2, NaN), c(Inf, 1), c(-Inf, Inf), c(NA_real_, NA), 0[0], 0L[0],
      NA[0],
      c(4L, -9L), c(4L, NA), NA_integer_, c(TRUE, NA), c(FALSE, NA), c(TRUE, TRUE), c(FALSE, FALSE),
      c(.Machine$integer.max, 5L), matrix(1:6, 2)
    )
    for (name in c(getGroupMembers("Summary"), "mean")) {
      for (x in inputs) {
        for (na_rm in c(FALSE, TRUE)) {
          expect_like_base(
            function(x) get(name)(x, na.rm = na_rm), x, info = c(name, deparse(x), na_rm)
          )
        }
      }
    }
    expect_like_base(function(x, y) max(x, 7L, y), 1:3, c(2.5, 4))
    expect_like_base(function(x) range(x, finite = TRUE), c(-Inf, 2, NA, 5))
    expect_like_base(max, c(NaN, NA, 1))
    expect_like_base(sum, matrix(1:6, 2), wrap = gpumat)
  })

  test_that("sums keep the digits and range of base R's long double", {
    expect_identical(mean(gpuarray(rep(0.1, 100003))), 0.1)
    expect_identical(back(colMeans(gpuarray(matrix(1 / 3, 5001, 3)))), rep(1 / 3, 3))
    expect_identical(back(rowMeans(gpuarray(matrix(0.7, 3, 5001)))), rep(0.7, 3))
    expect_identical(sum(gpuarray(c(1e16, rep(1, 99), -1e16))), 99)
    expect_identical(mean(gpuarray(rep(2^1023, 64))), 2^1023)
    expect_identical(prod(gpuarray(rep(c(2^600, 2^-600), each = 5))), 1)
    expect_identical(sum(gpuarray(rep(.Machine$integer.max, 70001))), 70001 * (2^31 - 1))
    expect_identical(sum(gpuarray(c(2^24, rep(1, 999)), type = "float")), 2^24 + 999)
  })

  test_that("row and column totals are right on every shape, transposed or not", {
    shapes <- list(
      c(1, 1), c(1, 70001), c(70001, 1), c(3, 20011), c(20011, 3), c(33, 257), c(513, 130),
      c(9001, 37),
      c(0, 4), c(4, 0)
    )
    for (shape in shapes) {
      m <- matrix(sample(c(-50:50, NA), prod(shape), TRUE), shape[1], shape[2])
      totals <- function(x) {
        list(
          rowSums(x), colSums(x, na.rm = TRUE), colSums(t(x) / 2), rowSums(t(x), na.rm = TRUE),
          sum(t(x), na.rm = TRUE)
        )
      }
      expect_like_base(totals, m, info = shape)
      expect_like_base(totals, m + 0, wrap = as_float, info = shape)
      expect_like_base(
        function(x) rowMeans(x, na.rm = TRUE), m / 3, tolerance = 1e-13, info = shape
      )
      expect_like_base(colMeans, m, tolerance = 1e-15, wrap = gpumat, info = shape)
    }
  })

  test_that("row and column totals keep names, take arrays and refuse vectors", {
    cube <- array(1:24, 2:4, list(a = c("x", "y"), b = NULL, c = letters[1:4]))
    for (f in list(rowSums, colSums, rowMeans, colMeans)) {
      expect_like_base(f, as.matrix(mtcars), tolerance = 1e-15)
      for (dims in 1:3) expect_like_base(function(x) f(x, dims = dims), cube)
      expect_like_base(f, 1:3)
    }
  })

  test_that("running totals match base R across many blocks", {
    for (size in c(1, 511, 513, 70001, 5e6 + 1)) {
      x <- as.double(sample(-9:9, size, TRUE))
      expect_like_base(cumsum, x, info = size)
      expect_like_base(cummax, cumsum(x), info = size)
    }
    x <- c(sample(-9:9, 3000, TRUE), NA, 1:2000)
    for (f in list(cumsum, cummin, cummax)) expect_like_base(f, x)
    expect_like_base(cumprod, runif(5000, 0.9, 1.1), tolerance = 1e-12)
    expect_like_base(cumsum, c(.Machine$integer.max, 1L, -5L))
  })

  test_that("columns of any length are scanned apart", {
    shapes <- list(c(1, 700), c(5, 300), c(128, 9), c(129, 9), c(2049, 3), c(2100, 2050))
    for (shape in shapes) {
      x <- matrix(sample(-9:9, prod(shape), TRUE), shape[1])
      x[sample(length(x), 2)] <- NA
      for (type in if (length(x) > 1e6) "double" else c("double", "float", "int")) {
        for (name in c("sum", "max")) {
          got <- back(cpp_cumulate(gpuarray(x, type), shape[1], shape[2], name))
          expect_true(identical(as.double(got), as.double(apply(x, 2, paste0("cum", name)))))
        }
      }
    }
    expect_like_base(cumprod, c(rep(1e-200, 5), -1, 2), tolerance = 1e-15)
  })

  test_that("ties, infinities and missing values are found in every shape of reduction", {
    for (shape in list(c(3, 700), c(40, 40), c(100, 11), c(300, 3), c(20000, 2))) {
      x <- matrix(sample(c(0:3, -Inf, NA), prod(shape), TRUE, c(9, 9, 9, 9, 1, 1)), shape[1])
      x[, 1] <- -Inf
      expect_like_base(function(x) c(which.max(x), which.max(t(x)), which.min(t(x) + c(t(x)))), x)
      expect_like_base(function(x) apply(x, 2, which.max), x)
      expect_like_base(function(x) c(max.col(x, "first"), rowSums(x), colSums(x, TRUE)), x)
    }
  })
})
