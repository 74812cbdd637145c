#' Eigenvalues and eigenvectors
#'
#' `eigen()` of a symmetric or general matrix, in base R's order. Vectors agree with base R's up to
#' sign. Missing or infinite values are a `fusemat_not_finite_error`. For a few pairs of a large
#' symmetric matrix, [eigs_sym()] is faster.
#'
#' @section Memory:
#' One copy, which becomes the vectors of a symmetric matrix, and the library's workspace, which is
#' two more on the host. On an H100 or H200 a symmetric matrix takes four copies in all, in double.
#' A general matrix takes one more copy for its vectors.
#'
#' @param x A square matrix on a card.
#' @param symmetric,only.values,EISPACK As in base R.
#' @return A list of `values` and `vectors`. They are [gpuarray()] values unless they are complex,
#'   which cards do not store: then they are plain R objects.
#' @examples
#' eigen(gpuarray(cor(USArrests)))
#' eigen(gpuarray(matrix(c(0, 1, -1, 0), 2)))$values
#' @name eigen
NULL

setGeneric("eigen")

#' @rdname eigen
#' @export
setMethod("eigen", "on_card", function(x, symmetric, only.values = FALSE, EISPACK = FALSE) {
  if (!cpp_is_operand(x)) {
    return(call_with_copies(quote(base::eigen)))
  }
  x <- square_if_dist(x)
  if (length(x) == 0) abort("shape", "0 x 0 matrix")
  if (NROW(x) != NCOL(x)) abort("shape", "non-square matrix in 'eigen'")
  x <- shaped(x, extents_of(x))
  symmetric <- if (missing(symmetric)) isSymmetric(x) else check_flag(symmetric)
  vectors <- !check_flag(only.values)
  parts <- cpp_eigen(x, symmetric, vectors)
  if (!symmetric) parts <- sort_general_eigen(parts, vectors)
  if (vectors) structure(parts, class = "eigen") else list(values = parts$values, vectors = NULL)
})

# From LAPACK's layout to base R's, the largest modulus first.
sort_general_eigen <- function(parts, vectors) {
  halves <- matrix(as.vector(parts$values), ncol = 2)
  values <- complex(real = halves[, 1], imaginary = halves[, 2])
  # Rounding can split a double real value into a pair.
  real <- all(abs(halves[, 2]) <= 10 * precision_of(parts$values) * abs(halves[, 1]))
  ranking <- order(if (real) abs(halves[, 1]) else Mod(values), decreasing = TRUE)
  if (real) {
    return(list(
      values = cpp_beside(halves[ranking, 1], parts$values),
      vectors = if (vectors) cpp_take_columns(parts$vectors, ranking)
    ))
  }
  list(values = values[ranking], vectors = if (vectors) {
    packed <- as.matrix(parts$vectors)
    first <- which(halves[, 2] > 0)
    packed[, first] <- complex(real = packed[, first], imaginary = packed[, first + 1])
    packed[, first + 1] <- Conj(packed[, first])
    packed[, ranking, drop = FALSE]
  })
}

#' The leading eigenpairs or singular triplets
#'
#' The first `k` results of [eigen()] or [svd()], to the same accuracy and at a fraction of the
#' cost, in the manner of the RSpectra package.
#'
#' A block of at least `2 * k + 16` vectors is iterated with Chebyshev polynomials until every
#' residual is at the level of rounding. The full decomposition is used instead for a small matrix
#' or a large `k`, for `which = "SM"`, and when a cluster of values makes the iteration too slow.
#' Results do not depend on R's random numbers.
#'
#' @section Memory:
#' About eight blocks, and for `eigs_sym()` one copy of `A`; or that of the full decomposition.
#'
#' @param A A matrix. A plain one is sent to `card()`.
#' @param k How many values to find.
#' @param which The largest or smallest in magnitude (`"LM"`, `"SM"`) or in value (`"LA"`, `"SA"`).
#' @param lower Whether the lower triangle of `A` is read, or the upper.
#' @param nu,nv How many left and right vectors to return, at most `k`.
#' @return A list with `values` in decreasing order, `vectors` and `nconv`, which is `k`; or with
#'   `d`, `u` and `v`. `niter` and `nops` count the iterations and the products with a vector.
#' @examples
#' x <- gpuarray(as.matrix(mtcars))
#' eigs_sym(crossprod(x), 2)$values
#' svds(x, 2)$d^2
#' @export
eigs_sym <- function(A, k, which = c("LM", "SM", "LA", "SA"), lower = TRUE) {
  which <- check_choice(which, c("LM", "SM", "LA", "SA"), "which")
  cpp_leading_eigen(as_card_matrix(A), !check_flag(lower), check_count(k), which)
}

#' @rdname eigs_sym
#' @export
svds <- function(A, k, nu = k, nv = k) {
  k <- check_count(k)
  counts <- c(u = check_count(nu, 0, k), v = check_count(nv, 0, k))
  parts <- cpp_leading_svd(as_card_matrix(A), k)
  for (side in names(counts)) {
    vectors <- parts[[side]]
    parts[side] <- list(if (counts[side] > 0) leading_block(vectors, nrow(vectors), counts[[side]]))
  }
  parts
}
