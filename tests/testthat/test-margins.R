for_each_card(function(card) {
  test_that("sweep matches base R", {
    expect_all_like_base(
      sweep, sample_matrices(),
      MARGIN = 1:2, STATS = list(2L, c(a = 1, b = 2, c = 4), 1:4 / 2), FUN = list("-", ">", pmax)
    )
    cube <- array(1:24, 2:4, list(a = c("x", "y"), b = NULL, c = letters[1:4]))
    expect_all_like_base(
      sweep, list(cube),
      MARGIN = list(2, 3, c(1, 3), c(3, 2), "c", 4), STATS = list(1:4, matrix(1:8, 2), 1:5),
      check.margin = c(TRUE, FALSE)
    )
    m <- as.matrix(mtcars)
    for (on_card in list(1, 2, 1:2)) {
      expect_like_base(function(x, s) sweep(x, 2, s, "/"), m, colSums(m), on_card = on_card)
    }
    expect_like_base(function(x, s) sweep(x, 2, s), m, colSums(m), wrap = as_reference)
    expect_like_base(function(x) sweep(x, 1, table(c(1, 1, 2)), "*"), diag(2))
    expect_like_base(function(x) sweep(x, 2, 1:3), matrix(0, 0, 3))
    expect_identical(type_of(sweep(gpuarray(m, "float"), 2, colSums(m))), "float")
  })

  test_that("scale matches base R, with its attributes", {
    inputs <- c(sample_matrices(), list(c(a = 1, b = 4, c = 2), matrix(0, 0, 3), matrix(0.1, 7, 3)))
    choices <- list(TRUE, FALSE, c(x = 1, y = 2, z = 4))
    for (assumes in c(FALSE, TRUE)) {
      local_paths(assume_complete = assumes)
      expect_all_like_base(scale, inputs, center = choices, scale = choices, tolerance = 1e-14)
    }
    expect_like_base(function(x) scale(x, colMeans(x), apply(x, 2, sd)), diag(3), tolerance = 1e-14)
    expect_like_base(scale, as.matrix(trees), wrap = gpumat, tolerance = 1e-12)
    m <- to_float(random_matrix(50, 3))
    expect_close(scale(gpuarray(m, "float")), scale(m), 1e-6)
    expect_identical(type_of(scale(gpuarray(m, "float"))), "float")
  })

  test_that("broadcasts stay pending and fuse", {
    x <- materialize(gpuarray(random_matrix(300, 200)))
    v <- materialize(gpuarray(rnorm(200)))
    expect_equal(growth(card, "kernels", sum(sweep(x, 2, v, "*"))), 1)
    expect_equal(growth(card, "kernels", apply(sweep(-x, 2, v, "+") / 2, 1, max)), 1)
    expect_equal(growth(card, "kernels", sum(scale(x, scale = FALSE)^2)), 2)
    expect_lt(peak_memory(card, sum(scale(x)^2)), 8 * length(x) / 4)
  })

  test_that("max.col matches base R", {
    inputs <- c(sample_matrices(), list(
      1:3, matrix(0, 0, 2), matrix(0, 2, 0), rbind(c(-Inf, -Inf), c(1, Inf)),
      matrix(sample(4, 9000, TRUE), 300)
    ))
    expect_all_like_base(max.col, inputs, ties.method = c("first", "last", "bad"))
    expect_like_base(max.col, rbind(random_matrix(50, 7), NA), wrap = gpumat)
  })

  test_that("max.col picks evenly among near ties, and follows the seed", {
    x <- gpuarray(rbind(c(0, 5, 0, 0), matrix(c(1, 0, 1 - 1e-7, 1), 6000, 4, byrow = TRUE)))
    picks <- withr::with_seed(1, back(max.col(x)))
    expect_identical(withr::with_seed(1, back(max.col(x))), picks)
    expect_identical(picks[1], 2L)
    expect_close(tabulate(picks[-1]), c(2000, 0, 2000, 2000), 0.08)
  })
})
