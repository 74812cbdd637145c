# From a matrix with a column for each query.
reference_neighbours <- function(distances, k) {
  index <- matrix(apply(distances, 2, function(d) order(d, na.last = NA)[seq_len(k)]), k)
  distance <- matrix(distances[cbind(c(index), c(col(index)))], k)
  list(index = t(index), distance = t(distance))
}

searches <- list(
  whole = list(neighbour_rounds = FALSE),
  sorted = list(neighbour_sort = TRUE, small_blocks = TRUE),
  literal = list(distance_sums = FALSE, neighbour_screen = FALSE),
  differences = list(neighbour_screen = FALSE),
  screened = list(),
  stepped = list(small_blocks = TRUE)
)

with_search <- function(name, code) {
  usual <- list(
    neighbour_rounds = TRUE, neighbour_sort = FALSE, neighbour_screen = TRUE, distance_sums = TRUE
  )
  do.call(local_paths, c(utils::modifyList(usual, searches[[name]]), frame = environment()))
  code
}

expect_neighbours <- function(got, want, type, info) {
  expect_same_numbers(got$index, want$index, 0, c(info, "index"))
  expect_same_numbers(got$distance, want$distance, 4 * precision[[type]], c(info, "distance"))
}

# Squares that are added column after column, as stats adds them.
squared_distances <- function(x, y) {
  Reduce(`+`, lapply(seq_len(ncol(x)), function(j) outer(x[, j], y[, j], "-")^2))
}

for_each_card(function(card) {
  test_that("every search is exact on hard points", {
    for (type in names(precision)) {
      points <- c(hard_points(300, 37, type), hard_points(140, 2, type))
      for (i in seq_along(points)) {
        distances <- `diag<-`(unname(as.matrix(stats::dist(points[[i]]))), NA)
        want <- reference_neighbours(distances, 5)
        x <- gpuarray(points[[i]], type)
        for (search in names(searches)) {
          got <- with_search(search, nearest_neighbours(x, 5))
          expect_neighbours(got, want, type, c(type, names(points)[i], ncol(x), search))
        }
      }
    }
  })

  test_that("queries get any number of neighbours in any metric", {
    x <- rbind(random_matrix(330, 5), matrix(sample(0:1, 350, TRUE), 70))
    query <- rbind(random_matrix(40, 5), x[390:400, ], c(NA, 1, 0, 0, 1))
    for (metric in metrics[1:3]) {
      distances <- do.call(reference_distances, c(list(x, query), metric))
      for (k in c(1, 32, 33, 70, 400)) {
        want <- reference_neighbours(distances, k)
        for (search in names(searches)) {
          got <- with_search(search, nearest_neighbours(gpuarray(x), k, query, metric$method))
          expect_neighbours(got, want, "double", c(metric$method, k, search))
        }
      }
    }
    x <- x[1:330, ]
    want <- reference_neighbours(reference_distances(x, query, "minkowski", p = 1.5), 7)
    for (search in names(searches)) {
      got <- with_search(search, nearest_neighbours(x, 7, query, "minkowski", 1.5))
      expect_neighbours(got, want, "double", search)
    }
  })

  test_that("long searches agree with the matrix of distances", {
    for (cols in c(3, 40)) {
      x <- gpuarray(random_matrix(9000, cols))
      query <- x[1:150, ] + 0.25
      want <- reference_neighbours(back(cross_dist(x, query)), 10)
      got <- nearest_neighbours(x, 10, query)
      expect_identical(back(got$index), want$index)
      expect_close(got$distance, want$distance)
    }
  })

  test_that("the nearest centre is exact, and the first of equals", {
    for (type in names(precision)) {
      points <- hard_points(333, 35, type)
      for (name in setdiff(names(points), c("missing", "infinite", "huge", "tiny", "outlier"))) {
        x <- points[[name]]
        for (count in c(1, 2, 128, 300)) {
          centres <- x[sample(333, count, TRUE), , drop = FALSE]
          want <- reference_neighbours(squared_distances(centres, x), 1)
          operands <- list(gpuarray(x, type), gpuarray(centres, type))
          for (search in c("differences", "screened", "stepped")) {
            local_paths(neighbour_closest = search != "stepped" || count < 300)
            info <- c(type, name, count, search)
            got <- with_search(search, do.call(nearest_centre, operands))
            expect_neighbours(got, want, type, info)
            got <- with_search(search, do.call(nearest_centre, c(operands, FALSE)))
            expect_same_numbers(got$index, want$index, 0, info)
          }
        }
      }
    }
  })

  test_that("the search for one neighbour lets through what it cannot judge", {
    local_paths(neighbour_closest = TRUE)
    for (type in names(precision)) {
      for (x in hard_points(290, 17, type)[c("missing", "infinite", "huge", "tiny", "outlier")]) {
        query <- x[290:200, 17:1]
        for (method in c("euclidean", "manhattan", "maximum")) {
          want <- reference_neighbours(reference_distances(x, query, method), 1)
          for (search in c("screened", "differences")) {
            got <- with_search(search, nearest_neighbours(gpuarray(x, type), 1, query, method))
            expect_neighbours(got, want, type, c(type, method, search))
          }
        }
      }
    }
  })

  test_that("a screen tells apart neighbours that differ in the last bits", {
    # Points on a sphere about the query, and so nearly tied, with every rounding of one sign.
    directions <- abs(random_matrix(700, 300))
    x <- rbind(directions, -directions) / sqrt(rowSums(directions^2))
    query <- rbind(numeric(300), 1e-9 * directions[1:9, ], 50 + 1e-9 * directions[1:9, ])
    for (k in c(1, 4)) {
      local_paths(neighbour_closest = TRUE)
      want <- reference_neighbours(sqrt(squared_distances(x, query)), k)
      expect_neighbours(with_search("screened", nearest_neighbours(x, k, query)), want, "double", k)
    }
  })

  test_that("a search stays on the card, and stores no matrix of distances", {
    x <- gpuarray(random_matrix(6000, 8))
    expect_lt(growth(card, "bytes_to_r", nearest_neighbours(x, 3)), 100)
    expect_lt(peak_memory(card, nearest_neighbours(x, 3)), 6000^2 * 8 / 16)
  })

  test_that("a long search can be stopped, and leaves the card usable", {
    local_paths(small_blocks = TRUE)
    x <- gpuarray(random_matrix(100000, 4))
    search <- function() {
      on.exit(setTimeLimit())
      setTimeLimit(elapsed = 0.2)
      nearest_neighbours(x, 2, method = "minkowski", p = 1.5)
    }
    expect_error(search(), "time limit")
    expect_identical(back(nearest_neighbours(gpuarray(c(1, 5, 2)))$index), cbind(c(3L, 3L, 1L)))
  })

  test_that("names, types and empty shapes are kept", {
    got <- nearest_neighbours(c(a = 1L, b = 5L, c = 2L), 2)
    expect_identical(back(got), list(
      index = rbind(a = 3:2, b = c(3L, 1L), c = 1:2),
      distance = rbind(a = c(1, 4), b = c(3, 4), c = c(1, 3))
    ))
    expect_identical(rownames(nearest_neighbours(mtcars, 1, mtcars[3, ])$index), "Datsun 710")
    expect_identical(type_of(nearest_neighbours(as_float(diag(3)))$distance), "float")
    expect_identical(dim(nearest_neighbours(gpumat(diag(3)), 0)$index), c(3L, 0L))
    expect_identical(dim(nearest_neighbours(diag(3), 2, matrix(0, 0, 3))$distance), c(0L, 2L))
  })

  test_that("bad arguments are named", {
    x <- gpuarray(diag(3))
    expect_error(nearest_neighbours(x, 3), "at most 2", class = "fusemat_argument_error")
    expect_error(nearest_neighbours(x, NA), "'k'", class = "fusemat_argument_error")
    expect_error(nearest_neighbours(x, 1, 1:3), "columns", class = "fusemat_shape_error")
    expect_error(nearest_neighbours(letters), class = "fusemat_type_error")
  })
})
