source(system.file("bench", "exact-product.R", package = "fusemat"), local = TRUE)

for_each_card(function(card) {
  # The product's plain value, and how many int8 products it took.
  emulated <- function(code) {
    local_paths(emulate = TRUE)
    list(value = back(code), count = card$last_product()$int8_products)
  }
  native <- function(code) withr::with_options(list(fusemat.emulate = FALSE), back(code))
  units <- c(double = 2^-53, float = 2^-24)

  test_that("dense data is emulated within the ordinary bound, whatever its layout and scales", {
    draws <- list(rnorm, runif, function(n) rt(n, 3), rlnorm, function(n) rnorm(n, 1e3))
    for (type in names(units)) {
      for (i in seq_along(draws)) {
        k <- sample(900:1200, 1)
        a <- matrix(draws[[i]](37 * k), 37) * 2^sample(-20:20, 37, TRUE) * (1:37 != 5)
        b <- t(matrix(draws[[i]](45 * k), 45) * 10^runif(45, -6, 6))
        if (type == "float") a <- to_float(a)
        if (type == "float") b <- to_float(b)
        x <- if (i %% 2 == 0) gpuarray(a, type) else t(gpuarray(t(a), type))
        y <- if (i %% 4 < 2) gpuarray(b, type) else t(gpuarray(t(b), type))
        got <- emulated(x %*% y)
        expect_true(got$count %in% if (type == "float") 7:8 else 14:16)
        error <- product_error(got$value, a, b, units[[type]])
        expect_lt(max(error), 4)
        expect_lt(sqrt(mean(error^2)), 0.8)
        expect_identical(got$value[5, ], numeric(45))
      }
    }
  })

  test_that("whole numbers are exact, with as few products as their range allows", {
    cases <- list(list(2, 1L), list(127, 1L), list(128, 3L), list(30000, 5L), list(4e6, 7L))
    for (case in cases) {
      a <- matrix(sample(-case[[1]]:case[[1]], 33 * 300, TRUE), 33)
      b <- matrix(c(-case[[1]], sample(-case[[1]]:case[[1]], 300 * 70 - 1, TRUE)), 300)
      for (type in c("int", "double")) {
        got <- emulated(gpuarray(a, type) %*% gpuarray(b, type))
        expect_identical(got, list(value = a %*% b, count = case[[2]]))
      }
    }
    flags <- a > 0
    expect_identical(
      emulated(tcrossprod(gpuarray(flags))), list(value = tcrossprod(flags), count = 1L)
    )
    big <- .Machine$integer.max
    x <- gpuarray(rbind(c(big, big - 1L), c(2^30, 2^30)), "int")
    got <- emulated(x %*% cbind(c(big, 1L - big), as.integer(-2^30)))
    expect_identical(
      got, list(value = rbind(c(2 * big - 1, -2^30 * (2 * big - 1)), c(2^30, -2^61)), count = 9L)
    )
  })

  test_that("an inner dimension too long for one int32 sum is cut up", {
    for (largest in c(127L, 255L)) {
      a <- cbind(-largest, sample(-largest:largest, 140001, TRUE))
      got <- emulated(crossprod(gpuarray(a)))
      expect_identical(got$value, crossprod(a))
      expect_gt(got$count, 0)
    }
  })

  test_that("data that the guard cannot vouch for gives the native product", {
    a <- random_matrix(40, 200)
    b <- random_matrix(200, 30)
    ramp <- 2^seq(-40, 40, length.out = 200)
    refused <- list(
      list(replace(a, 77, NA), b), list(a, replace(b, 6000, NaN)), list(replace(a, 1, -Inf), b),
      list(t(t(a) * ramp), b / ramp), list(a * (col(a) <= row(a)), b * (row(b) > col(b))),
      list(a * (runif(8000) < 0.05), b), list(a * c(1e-310, rep(1, 39)), b), list(a * 1e200, b),
      list(replace(sign(a), 3, NA), sign(b))
    )
    for (pair in refused) {
      for (type in names(units)) {
        x <- gpuarray(pair[[1]], type)
        y <- gpuarray(pair[[2]], type)
        got <- emulated(x %*% y)
        # As floats, the subnormal row is one of zeros.
        if (type == "float" && all(back(x)[1, ] %in% 0)) next
        expect_true(identical(got, list(value = native(x %*% y), count = 0L)))
      }
    }
    expect_close(
      emulated(gpuarray(rbind(1:2, NA)) %*% cbind(1:2, 3:4))$value, rbind(c(5, 11), NA), 0
    )
  })

  test_that("less memory changes the blocks and not the result, until the native product runs", {
    x <- gpuarray(random_matrix(300, 200))
    y <- gpuarray(random_matrix(300, 150))
    for (product in list(function() crossprod(x), function() crossprod(x, y))) {
      roomy <- emulated(product())
      gc()
      used <- card$stats()$memory_used
      withr::defer(card$set_memory_limit(Inf))
      card$set_memory_limit(used + 1.6e6)
      expect_identical(emulated(product()), roomy)
      card$set_memory_limit(used + 5e5)
      expect_close(emulated(product())$value, roomy$value)
      expect_match(card$last_product()$reason, "no room")
      card$set_memory_limit(Inf)
    }
  })

  test_that("symmetric products, scalar factors and the factorisations' updates are emulated", {
    a <- random_matrix(400, 300)
    x <- gpuarray(a)
    got <- emulated(crossprod(x))
    expect_identical(got, list(value = t(emulated(crossprod(x, x + 0))$value), count = got$count))
    expect_close(got$value, crossprod(a), 1e-15)
    expect_close(emulated(linalg_tcrossprod(-3, gpumat(x)))$value, -3 * tcrossprod(a), 2e-15)
    local_paths(chol_by_products = TRUE, solve_by_products = TRUE, invert_by_products = TRUE)
    gram <- crossprod(a)
    expect_close(emulated(chol(gpuarray(gram)))$value, chol(gram))
    expect_close(emulated(chol2inv(gpuarray(chol(gram))))$value, solve(gram))
  })

  test_that("one option turns emulation off, and the card says which path ran", {
    x <- gpuarray(random_matrix(40, 40))
    withr::with_options(
      list(fusemat.emulate = FALSE), expect_identical(emulated(x %*% x)$count, 0L)
    )
    expect_match(card$last_product()$reason, "fusemat.emulate")
    x %*% x
    expect_identical(
      card$last_product(), list(int8_products = 0L, reason = "int8 products would not be quicker")
    )
  })
})
