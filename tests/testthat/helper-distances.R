metrics <- list(
  list(method = "euclidean"), list(method = "manhattan"), list(method = "maximum"),
  list(method = "minkowski", p = 3), list(method = "minkowski", p = 0.7)
)

# stats' distances from each row of x to each row of y.
reference_distances <- function(x, y, ...) {
  whole <- unname(as.matrix(stats::dist(rbind(x, y), ...)))
  whole[seq_len(nrow(x)), nrow(x) + seq_len(nrow(y)), drop = FALSE]
}

# Sets of points that strain a product, a screen or the rules for missing values.
hard_points <- function(rows, cols, type = "double") {
  normal <- function() random_matrix(rows, cols)
  groups <- random_matrix(3, cols)[sample(3, rows, TRUE), , drop = FALSE]
  spoilt <- function(values, count) replace(normal(), sample(rows * cols, count), values)
  far <- if (type == "float") c(1e3, 1e25, 1e-25) else c(1e9, 1e140, 1e-140)
  points <- list(
    normal = normal(),
    offset = normal() + far[1],
    clusters = groups * far[1] + normal(),
    repeated = groups,
    counts = matrix(as.double(sample(0:2, rows * cols, TRUE)), rows),
    sorted = apply(normal(), 2, sort),
    huge = normal() * far[2],
    tiny = normal() * far[3],
    outlier = spoilt(far[2], 2),
    missing = rbind(spoilt(c(NA, NaN), 2 * rows %/% 4)[-1, , drop = FALSE], NA),
    infinite = spoilt(c(Inf, Inf, -Inf), 12)
  )
  lapply(points, in_type, type)
}

expect_same_numbers <- function(got, want, tolerance, info) {
  problem <- difference(c(back(got)), c(want), tolerance)
  testthat::expect(is.null(problem), paste(c(info, problem), collapse = " "))
}
