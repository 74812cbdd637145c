for_each_card(function(card) {
  expect_clusters <- function(m, ..., wrap = gpuarray, tolerance = 1e-12) {
    force(m)
    seed <- sample.int(1e6, 1)
    run <- function(x) {
      set.seed(seed)
      c(with_warnings(kmeans(x, ..., algorithm = "Lloyd")), next_draw = runif(1))
    }
    got <- run(wrap(m))
    want <- run(m)
    expect_s3_class(got$value, "kmeans")
    expect_same_fit(got$value, want$value, tolerance)
    expect_identical(got[-1], want[-1])
  }
  states <- scale(state.x77)[, ]

  test_that("kmeans follows stats from the same seed", {
    for (k in c(1, 2, 5)) expect_clusters(states, k, iter.max = 50)
    expect_clusters(states, 4, iter.max = 50, nstart = 5, wrap = gpumat)
    expect_clusters(states, 6, iter.max = 1)
    expect_clusters(states, states[1:3, ])
    expect_clusters(states, as.data.frame(states[1:3, ]))
    expect_clusters(unname(states[, 1]), 3, iter.max = 30)
    expect_clusters(to_float(states), 3, wrap = as_float, tolerance = 1e-5)
    expect_clusters(far_from_zero(200, 3)$far, 3, iter.max = 50, tolerance = 1e-5)
  })

  test_that("repeated rows, ties and empty clusters follow stats", {
    points <- random_matrix(7, 3)
    for (starts in c(1, 1, 3)) expect_clusters(points[sample(7, 60, TRUE), ], 5, nstart = starts)
    expect_clusters(c(0L, 1L, 2L, 5L, 6L), c(2, 0, 6))
    expect_clusters(states, rbind(states[1, ], 100, states[2, ]))
    expect_error(kmeans(gpuarray(points[c(1:7, 1:7), ]), 8), "than distinct data points")
  })

  test_that("rows that differ in one bit, in sign or in order are distinct", {
    values <- c(0, -0, 1, 1 + 2^-52, 1 - 2^-53, -1, 2, 2^-1074, 2^-1073, 1e308, 8 - 2^-50)
    m <- base::matrix(sample(values, 1200, TRUE), ncol = 2)
    first <- !duplicated(cbind(match(m[, 1], values), match(m[, 2], values)))
    expect_identical(as.vector(distinct_rows(gpuarray(m))), which(first))
  })

  test_that("large data and its clusters stay on the card", {
    m <- random_matrix(20000, 8) + 4 * random_matrix(6, 8)[rep_len(1:6, 20000), ]
    x <- gpuarray(m)
    expect_stays_on_card(card, m, fit <- suppressWarnings(kmeans(x, 6, nstart = 2)))
    expect_true(cpp_is_resident(fit$cluster))
    expect_clusters(m, 6)
  })

  test_that("the methods of stats take the result, and other algorithms the fallback", {
    x <- gpuarray(states)
    expect_error(kmeans(x, 2, algorithm = "MacQueen"), class = "fusemat_fallback_error")
    allow_fallback()
    got <- kmeans(x, states[1:3, ])
    want <- kmeans(states, states[1:3, ], algorithm = "Lloyd")
    expect_equal(fitted(got), fitted(want))
    expect_output(print(got), "3 clusters of sizes")
    expect_equal(kmeans(x, states[1:3, ], algorithm = "Hart"), kmeans(states, states[1:3, ]))
  })

  test_that("bad input is named", {
    x <- gpuarray(states)
    for (bad in c(NA, Inf)) {
      expect_error(kmeans(replace(x, 50, bad), states[1:2, ]), class = "fusemat_not_finite_error")
      expect_error(kmeans(x + bad, 2), class = "fusemat_not_finite_error")
    }
    expect_error(kmeans(x, states[c(1, 1), ]), "not distinct")
    expect_error(kmeans(x, states[1:2, 1:2]), "same number of columns")
    expect_error(kmeans(x, 0), class = "fusemat_argument_error")
    expect_error(kmeans(x, 2, iter.max = 0), "iter.max")
  })
})
