distance_tolerance <- c(double = 1e-13, float = 2e-6)

# `use` is code in which d is dist(x).
expect_use_like_base <- function(use, x, tolerance) {
  f <- function(x) eval(use, list(d = dist(x)), asNamespace("fusemat"))
  expect_like_base(f, x, tolerance = tolerance, info = deparse(use))
}

test_that("plain data goes to stats", {
  expect_identical(dist(USArrests, "man"), local({
    dist <- stats::dist
    dist(USArrests, "man")
  }))
})

for_each_card(function(card) {
  test_that("dist() has stats' values and attributes", {
    inputs <- c(sample_matrices(), sample_vectors(), list(
      as.matrix(USArrests), matrix(0, 3, 0), matrix(0, 0, 2), array(1:8, c(2, 2, 2))
    ))
    for (x in inputs) {
      for (metric in metrics) {
        f <- function(x) dist(x, metric$method, TRUE, p = c(metric$p, 2)[1])
        expect_like_base(f, x, tolerance = 1e-14, info = metric$method)
      }
    }
    expect_like_base(function(x) dist(x, "euclidian"), random_matrix(5, 2), wrap = gpumat,
                     tolerance = 1e-15)
    expect_like_base(function(x) dist(x, "mink", p = 1L), named(matrix(1:6, 3)))
    expect_identical(type_of(dist(as_float(diag(3)))), "float")
  })

  test_that("every way of measuring agrees with stats on hard points", {
    settings <- list(
      list(distance_sums = FALSE), list(distance_sums = TRUE, distance_products = FALSE),
      list(distance_sums = TRUE, distance_products = TRUE),
      list(distance_sums = TRUE, distance_products = TRUE, small_blocks = TRUE)
    )
    for (type in names(precision)) {
      points <- c(
        hard_points(150, 19, type), hard_points(70, 1, type), hard_points(259, 67, type)[1:3]
      )
      for (i in seq_along(points)) {
        x <- gpuarray(points[[i]], type)
        for (metric in metrics[if (ncol(x) == 19) 1:4 else 1:3]) {
          want <- do.call(stats::dist, c(list(points[[i]]), metric))
          for (setting in settings[if (metric$method == "euclidean") 1:4 else 1:2]) {
            local({
              do.call(local_paths, c(setting, frame = environment()))
              got <- do.call(dist, c(list(x), metric))
              info <- c(type, names(points)[i], ncol(x), metric$method, deparse1(setting))
              expect_same_numbers(got, want, distance_tolerance[[type]], info)
            })
          }
        }
      }
    }
  })

  test_that("cross_dist() agrees with stats at the edges of tiles", {
    local_paths(distance_sums = TRUE)
    for (shape in list(c(1, 1, 1), c(129, 65, 17), c(3, 200, 2), c(257, 9, 70), c(128, 64, 16))) {
      x <- random_matrix(shape[1], shape[3])
      y <- random_matrix(shape[2], shape[3])
      for (products in c(FALSE, TRUE)) {
        local_paths(distance_products = products, small_blocks = products)
        for (metric in metrics) {
          got <- do.call(cross_dist, c(list(gpuarray(x), y), metric))
          expect_close(got, do.call(reference_distances, c(list(x, y), metric)), 1e-14)
        }
      }
    }
  })

  test_that("wide points choose their own way, clustered or not", {
    for (x in hard_points(270, 100)[c("normal", "clusters", "missing")]) {
      expect_same_numbers(dist(gpuarray(x)), stats::dist(x), 1e-13, NULL)
    }
  })

  test_that("whole numbers keep their ties through products, and a point is at 0 from itself", {
    local_paths(distance_sums = TRUE, distance_products = TRUE)
    x <- matrix(sample(0:2, 200 * 90, TRUE), 200)
    expect_identical(c(back(dist(gpuarray(x)))), c(stats::dist(x)))
    expect_identical(diag(back(cross_dist(random_matrix(200, 90)))), numeric(200))
  })

  test_that("cross_dist() takes data as users have it", {
    got <- cross_dist(USArrests[1:3, ], USArrests[4:5, ])
    expect_true(cpp_is_resident(got))
    expect_equal(back(got), as.matrix(stats::dist(USArrests))[1:3, 4:5])
    expect_identical(back(cross_dist(c(a = 1L, b = 4L), TRUE)), cbind(c(a = 0, b = 3)))
    expect_identical(dim(cross_dist(matrix(0, 0, 2), gpumat(diag(2)))), c(0L, 2L))
    expect_identical(type_of(cross_dist(as_float(diag(2)), diag(2))), "float")
  })

  test_that("bad arguments are named", {
    x <- gpuarray(diag(3))
    expect_error(dist(x, "m"), "method", class = "fusemat_argument_error")
    expect_error(cross_dist(x, method = "binary"), "method", class = "fusemat_argument_error")
    for (p in list(0, Inf, NA, "a", 1:2)) {
      expect_error(dist(x, "minkowski", p = p), "`p`", class = "fusemat_argument_error")
    }
    expect_error(cross_dist(x, diag(2)), "3 and 2 columns", class = "fusemat_shape_error")
    expect_error(cross_dist(dist(x)), "not their distances", class = "fusemat_type_error")
    expect_error(cross_dist(x, iris), "Species", class = "fusemat_type_error")
  })

  test_that("other methods are the fallback", {
    x <- matrix(c(0, 1, 2, 0, 3, 1), 3)
    expect_error(dist(gpuarray(x), "canberra"), class = "fusemat_fallback_error")
    allow_fallback()
    for (method in c("canberra", "binary")) expect_like_base(function(x) dist(x, method), x)
  })

  test_that("the result stays on the card for arithmetic, summaries and subscripts", {
    x <- as.matrix(USArrests)
    expect_identical(growth(card, "bytes_to_r", d <- dist(gpuarray(x))), 0)
    expect_true(inherits(d, "dist"))
    uses <- expression(
      d^2, exp(-d / 100), d + d, 1 - d, -d, d > 50, max(d), mean(d), median(d), quantile(d),
      range(d), sum(d < 20), d[3:9], d[[4]], d[d < 9], `[<-`(d, 2, 0), which.min(d), c(d), rev(d),
      sort(d), order(d), rank(d), is.na(d), round(d), pmin(d, 40), ifelse(d > 9, d, 0), cumsum(d),
      labels(d), labels(sqrt(d)), as.matrix(d), as.matrix(d * 2), as.vector(d), length(d), sd(d)
    )
    for (use in uses) expect_use_like_base(use, x, 1e-13)
  })

  test_that("as.matrix() gives the square matrix of any number of points", {
    for (rows in 0:3) {
      expect_like_base(function(x) as.matrix(dist(x)), cbind(c(1, NA, 4)[seq_len(rows)]))
    }
    expect_like_base(function(x) dist(dist(x)), named(random_matrix(5, 2)), tolerance = 1e-14)
    wrong <- `attr<-`(dist(gpuarray(1:4)), "Size", 5L)
    expect_error(as.matrix(wrong), "5 points", class = "fusemat_shape_error")
  })

  test_that("functions of a matrix take the square one", {
    uses <- expression(
      scale(d), max.col(d, "first"), solve(d), eigen(d)$values, svd(d)$d, qr(d)$rank, kappa(d),
      prcomp(d)$sdev[1:5], kmeans(d, as.matrix(d)[1:2, ], algorithm = "Lloyd")$size,
      qr.solve(d, 1:7), upper.tri(d)
    )
    for (use in uses) expect_use_like_base(use, as.matrix(USArrests[1:7, ]), 1e-9)
  })

  test_that("functions for distances take the result", {
    allow_fallback()
    x <- as.matrix(iris[, 1:4])
    uses <- expression(
      hclust(d)[1:5], hclust(d^2, "centroid")[1:5], abs(cmdscale(d)), format(d), summary(d),
      as.matrix(as.dist(d)), unserialize(serialize(d, NULL)), cor(d, cophenetic(hclust(d)))
    )
    for (use in uses) expect_use_like_base(use, x, 1e-9)
  })

  test_that("printing downloads a corner", {
    x <- as.matrix(USArrests)
    shown <- function(d) utils::capture.output(print(d, digits = 3))
    expect_identical(shown(dist(gpuarray(x[1:5, ])))[-1], shown(stats::dist(x[1:5, ])))
    expect_lt(growth(card, "bytes_to_r", lines <- shown(dist(gpuarray(x)))), 300)
    expect_identical(
      lines[-1], c(shown(stats::dist(x[1:8, ])), "# showing the first 8 of 50 points")
    )
  })
})
