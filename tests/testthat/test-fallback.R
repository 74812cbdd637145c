for_each_card(function(card) {
  test_that("a conversion inside another package's function is the fallback", {
    m <- matrix(c(2, 1, 0, 1, 3, 1), 3)
    for (x in list(gpuarray(m), gpumat(m))) {
      expect_error(base::svd(x), "base::svd\\(\\) has no card", class = "fusemat_fallback_error")
      expect_error(cancor(x, m), "cancor\\(\\) has no card", class = "fusemat_fallback_error")
      expect_error(stats::dist(x), class = "fusemat_fallback_error")
      expect_error(union(x, 1), class = "fusemat_fallback_error")
      expect_error(sapply(x, sqrt), class = "fusemat_fallback_error")
    }
    allow_fallback()
    expect_identical(base::svd(gpuarray(m)), svd(m))
  })

  test_that("the user's own conversion is explicit, however it is called", {
    m <- matrix(c(2, 1, 0, 1, 3, 1), 3)
    x <- gpuarray(m)
    for (convert in c(as.matrix, as.array, as.vector, as.numeric, as.integer, as.list)) {
      want <- convert(m)
      expect_identical(convert(x), want)
      expect_identical(lapply(list(x), convert), list(want))
      expect_identical(Map(convert, list(x)), list(want))
      expect_identical(do.call(convert, list(x)), want)
    }
    expect_identical(base::svd(as.matrix(x)), svd(m))
    expect_identical(union(as.vector(x), 1), union(m, 1))
    expect_identical(with(list(y = x), as.matrix(y)), m)
    expect_identical(data.frame(x), data.frame(m))
  })
})

test_that("a large conversion inside base R is announced once", {
  skip_if_not_installed("callr")
  said <- in_new_process(function() {
    x <- gpuarray(numeric(2^21), card = "host")
    lapply(expression(as.vector(x), union(x, 1), union(x, 1)), function(call) {
      tryCatch(is.null(eval(call)), message = conditionMessage)
    })
  })
  expect_identical(said[-2], list(FALSE, FALSE))
  expect_match(said[[2]], "union\\(\\) has no card implementation")
})

test_that("compiled code that keeps writing to a value is heard each time", {
  slopes <- function(a) attr(numericDeriv(quote(a^2), "a", list2env(list(a = a))), "gradient")
  expect_identical(slopes(gpuarray(c(1, 5, -2), card = "host")), slopes(c(1, 5, -2)))
})

test_that("complex numbers that base R has left the class on go to base R's methods", {
  m <- matrix(c(2, 1, 0, 1, 3, 1, 5, 2, 7), 3)
  z <- stats::fft(gpuarray(m, card = "host"))
  uses <- list(
    rowSums, colSums, rowMeans, colMeans, solve, diag, svd, eigen, qr, isSymmetric, rcond,
    function(x) solve(x, 1:3, tol = 0), function(x) scale(x, scale = FALSE),
    function(x) svd(x, nu = 0), function(x) norm(x, "2"), function(x) kappa(x, exact = TRUE)
  )
  for (use in uses) expect_identical(use(z), use(fft(m)))
  expect_error(chol(z), "not complex", class = "fusemat_type_error")
})
