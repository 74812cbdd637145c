#' Distances between rows
#'
#' `dist()` gives the distances among the rows of one matrix, and `cross_dist()` those between the
#' rows of two. Both are accurate for points that lie close together, and follow the rules of
#' [stats::dist()] for missing values. Anything that is not on a card goes from `dist()` to
#' [stats::dist()] itself.
#'
#' The result of `dist()` is both a `gpuarray` and a `"dist"` object. Arithmetic, summaries and
#' subscripts run on the card, and printing downloads only a corner. `as.matrix()` downloads the
#' square matrix, which `cross_dist(x)` gives on the card. `hclust()`, `cmdscale()` and other
#' functions for `"dist"` objects work on a downloaded copy (see [fusemat-package]).
#'
#' @section Memory:
#' The result. Euclidean distances of wide matrices also take a copy of the points in double, and at
#' most 512 MB more.
#'
#' @param x,y Matrices with a point in each row, or vectors of points on a line. For `cross_dist()`
#'   plain matrices and data frames are uploaded.
#' @param method `"euclidean"`, `"maximum"`, `"manhattan"` or `"minkowski"`. `dist()` also takes
#'   `"canberra"` and `"binary"`, by the fallback.
#' @param diag,upper How the result is printed, as in [stats::dist()].
#' @param p The power of Minkowski's distance.
#' @return A [gpuarray()], which is float if the points are. That of `cross_dist()` has a row for
#'   each row of `x` and a column for each row of `y`.
#' @seealso [nearest_neighbours()], which stores no matrix of distances.
#' @examples
#' x <- gpuarray(USArrests)
#' d <- dist(x)
#' median(d)
#' cutree(hclust(d), 3)[1:4]
#' cross_dist(x[1:3, ], x[4:5, ], "manhattan")
#' @name distances
NULL

card_metrics <- c("euclidean", "maximum", "manhattan", "minkowski")

#' @rdname distances
#' @export
dist <- function(x, method = "euclidean", diag = FALSE, upper = FALSE, p = 2) {
  call <- match.call()
  if (!is_on_card(x)) {
    return(`attr<-`(stats::dist(x, method, diag, upper, p), "call", call))
  }
  method <- check_metric(method, c(card_metrics, "canberra", "binary"))
  if (!method %in% card_metrics || !cpp_is_operand(x)) {
    copy <- fall_back(x, paste0("dist(method = \"", method, "\")"))
    return(`attr<-`(stats::dist(copy, method, diag, upper, p), "call", call))
  }
  x <- as_points(square_if_dist(x))
  model <- structure(
    list(),
    Size = nrow(x), Labels = rownames(x), Diag = diag, Upper = upper, method = method,
    p = if (method == "minkowski") plain(p), call = call, class = c("gpuarray", "dist")
  )
  cpp_dist(x, method, check_power(p, method), model)
}

#' @rdname distances
#' @export
cross_dist <- function(x, y = x, method = "euclidean", p = 2) {
  method <- check_metric(method)
  points <- point_sets(x, if (!missing(y)) y)
  result <- cpp_cross_dist(points$x, points$y, method, check_power(p, method))
  labels <- list(rownames(points$x), rownames(points$y))
  shaped(result, dim(result), if (!is.null(unlist(labels))) labels)
}

#' Nearest neighbours
#'
#' Finds the `k` rows of `x` that are nearest to each row of `query`, or without `query` to each row
#' of `x` itself, which is then not its own neighbour. The search is exact, and ties go to the
#' lowest row number. Distances are those of [stats::dist()], computed in double even for float
#' points. A pair whose distance is `NA` is left out, and `NA` fills any places that then remain.
#'
#' @section Memory:
#' Two copies of `x`, two of the result, and at most 512 MB more.
#'
#' @param x,query Matrices with a point in each row, or vectors of points on a line. Plain matrices
#'   and data frames are uploaded.
#' @param k The number of neighbours.
#' @param method `"euclidean"`, `"maximum"`, `"manhattan"` or `"minkowski"`.
#' @param p The power of Minkowski's distance.
#' @return A list of two [gpuarray()] matrices with a row for each query and `k` columns, nearest
#'   first: `index` holds row numbers of `x`, and `distance` their distances.
#' @seealso [dist()]
#' @examples
#' x <- gpuarray(iris[, 1:4])
#' nearest_neighbours(x, 3)$index[1:4, ]
#' found <- nearest_neighbours(x, 5, query = rbind(c(6, 3, 4.8, 1.7)))
#' table(iris$Species[as.vector(found$index)])
#' @export
nearest_neighbours <- function(x, k = 1, query = NULL, method = "euclidean", p = 2) {
  method <- check_metric(method)
  k <- check_count(k)
  points <- point_sets(x, query)
  found <- cpp_nearest(
    points$x, if (!is.null(query)) points$y, k, method, check_power(p, method), TRUE
  )
  labels <- rownames(points$y)
  lapply(found, shaped, c(nrow(points$y), k), if (!is.null(labels)) list(labels, NULL))
}

# For each row of x, `index` is its nearest row of `centres`, the first of equals. `distance` is the
# squared Euclidean distance to it, or NULL; leaving that out saves a pass over x.
nearest_centre <- function(x, centres, distances = TRUE) {
  cpp_nearest(centres, x, 1L, "squared", 2, distances)
}

check_metric <- function(method, choices = card_metrics) {
  misspelt <- is.character(method) && identical(pmatch(method, "euclidian"), 1L)
  check_choice(if (misspelt) "euclidean" else method, choices, "method")
}

check_power <- function(p, method) {
  power <- if (method == "minkowski") check_number(p) else 2
  if (!is.finite(power) || power <= 0) abort("argument", "`p` must be positive and finite")
  power
}

# The square matrix of distances that are on a card, for functions that in base R start with
# as.matrix(). Anything else passes through.
square_if_dist <- function(x) {
  if (!inherits(x, "dist") || !cpp_is_resident(x)) {
    return(x)
  }
  size <- check_extent(attr(x, "Size"), name = "Size")
  labels <- if (is.null(attr(x, "Labels"))) seq_len(size) else attr(x, "Labels")
  shaped(cpp_unpack_dist(x, size), c(size, size), list(labels, labels))
}

# x as a matrix. Anything else is one column, as for as.matrix().
as_points <- function(x) {
  if (inherits(x, "dist")) abort("type", "expected a matrix of points, not their distances")
  x <- as_operand(as_value(x))
  if (is.matrix(x)) {
    return(x)
  }
  extents <- c(check_extent(length(x), name = "length(x)"), 1)
  labels <- if (!is.null(names(x))) list(names(x), NULL)
  if (is_on_card(x)) shaped(x, extents, labels) else array(x, extents, labels)
}

# Two matrices of points, the second of which is the first if it is NULL.
point_sets <- function(x, y) {
  x <- as_points(x)
  if (is.null(y)) x <- gpuarray(x)
  list(x = x, y = if (is.null(y)) x else as_points(y))
}

# Prints the distances among the first points, and downloads no others.
print_distances <- function(x, ...) {
  size <- attr(x, "Size")
  count <- if (length(x) <= most_printed_whole) size else 8
  if (count == size) {
    print(plain(x), ...)
    return(invisible(x))
  }
  cells <- which(lower.tri(diag(count)), arr.ind = TRUE)
  before <- cells[, "col"] - 1
  shown <- elements(x[before * (size - (before + 1) / 2) + cells[, "row"] - cells[, "col"]])
  kept <- attributes(x)
  kept[c("Size", "class")] <- list(count, "dist")
  kept$Labels <- kept$Labels[seq_len(count)]
  print(`attributes<-`(shown, kept), ...)
  cat("# showing the first", count, "of", size, "points\n")
  invisible(x)
}
