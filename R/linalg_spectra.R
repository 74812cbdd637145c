#' Singular values and eigenvalues in place
#'
#' fmlr's interface. All objects in a call share their element type and card, outputs are resized,
#' and `x` is left as it was. Values come largest first.
#'
#' `linalg_svd()` and `linalg_qrsvd()` are the same, as [svd()] starts with a QR wherever that pays.
#' `linalg_cpsvd()` goes through the smaller cross product, so small values lose accuracy.
#' `linalg_rsvd()` approximates the first `k` triplets from `2 * k` random probes; [svds()] finds
#' them to full accuracy. `linalg_eigen_sym()` reads the lower triangle.
#'
#' @section Memory:
#' That of [svd()] or [eigen()], and a copy of `vt`.
#'
#' @param x A [gpumat()].
#' @param s,values The [gpuvec()] for the values.
#' @param u,vt [gpumat()] objects for the left vectors, by column, and the right vectors, by row.
#'   Give both or neither.
#' @param vectors A [gpumat()] for the eigenvectors, by column, or `NULL`.
#' @param seed A whole number, or -1 for a seed drawn from R's generator.
#' @param k,q The rank, and the number of power steps.
#' @return `NULL` invisibly.
#' @examples
#' x <- gpumat(matrix(c(1, 2, 3, 4, 5, 6), 3))
#' s <- gpuvec(x$get_card())
#' linalg_eigen_sym(linalg_crossprod(x = x), s)
#' sqrt(s)
#' linalg_svd(x, s)
#' s
#' @export
linalg_svd <- function(x, s, u = NULL, vt = NULL) {
  fill_triplets(x, s, u, vt, function(vectors) {
    count <- if (vectors) min(dim(x)) else 0
    cpp_svd(x, count, count)
  })
}

#' @rdname linalg_svd
#' @export
linalg_qrsvd <- function(x, s, u = NULL, vt = NULL) linalg_svd(x, s, u, vt)

#' @rdname linalg_svd
#' @export
linalg_cpsvd <- function(x, s, u = NULL, vt = NULL) {
  fill_triplets(x, s, u, vt, function(vectors) {
    wide <- nrow(x) < ncol(x)
    tall <- if (wide) t(x) else x
    pairs <- cpp_eigen(crossprod(tall), TRUE, vectors)
    d <- sqrt(abs(pairs$values))
    other <- if (vectors) tall %*% pairs$vectors / as_rows(map("select", d == 0, 1, d), nrow(tall))
    list(d = d, u = if (wide) pairs$vectors else other, v = if (wide) other else pairs$vectors)
  })
}

#' @rdname linalg_svd
#' @export
linalg_rsvd <- function(seed, k, q, x, s, u = NULL, vt = NULL) {
  fill_triplets(x, s, u, vt, function(vectors) {
    cpp_randomized_svd(x, check_count(k), check_count(q), check_seed(seed))
  })
}

# `decompose(vectors)` gives a list of d, u and v.
fill_triplets <- function(x, s, u, vt, decompose) {
  check_outputs(x, gpuvec = s)
  if (is.null(u) != is.null(vt)) abort("argument", "give both `u` and `vt`, or neither")
  if (is.null(u)) {
    return(fill_outputs(s, decompose(FALSE)$d))
  }
  check_outputs(x, gpumat = u, gpumat = vt)
  parts <- decompose(TRUE)
  fill_outputs(s, parts$d, u, parts$u, vt, t(parts$v))
}

#' @rdname linalg_svd
#' @export
linalg_eigen_sym <- function(x, values, vectors = NULL) {
  check_outputs(x, gpuvec = values)
  if (is.null(vectors)) {
    return(fill_outputs(values, cpp_eigen(x, TRUE, FALSE)$values))
  }
  check_outputs(x, gpumat = vectors)
  pairs <- cpp_eigen(x, TRUE, TRUE)
  fill_outputs(values, pairs$values, vectors, pairs$vectors)
}

#' Norms, condition numbers and the trace of a gpumat
#'
#' fmlr's interface. The norms are those of [norm()]. `linalg_cond_1()` and `linalg_cond_I()` are
#' the norm times that of the inverse, computed and not estimated, and `Inf` for an exactly singular
#' matrix; a tall one is replaced by the R of its QR, and a wide one by the L of its LQ.
#' `linalg_cond_2()` is the largest singular value over the smallest that is not zero.
#'
#' @section Memory:
#' That of [svd()] for the 2-norm, and of an inverse for the other condition numbers.
#'
#' @param x A [gpumat()], which is left as it was.
#' @return A number.
#' @examples
#' x <- gpumat(matrix(c(4, 1, 2, 3), 2))
#' linalg_trace(x)
#' linalg_norm_F(x)
#' linalg_cond_1(x)
#' @export
linalg_trace <- function(x) {
  cpp_reduce(cpp_window(check_reference(x, "gpumat"), diagonal_steps(x)), "sum", FALSE)
}

#' @rdname linalg_trace
#' @export
linalg_norm_1 <- function(x) norm(check_reference(x, "gpumat"), "O")

#' @rdname linalg_trace
#' @export
linalg_norm_I <- function(x) norm(check_reference(x, "gpumat"), "I")

#' @rdname linalg_trace
#' @export
linalg_norm_F <- function(x) norm(check_reference(x, "gpumat"), "F")

#' @rdname linalg_trace
#' @export
linalg_norm_M <- function(x) norm(check_reference(x, "gpumat"), "M")

#' @rdname linalg_trace
#' @export
linalg_norm_2 <- function(x) norm(check_reference(x, "gpumat"), "2")

#' @rdname linalg_trace
#' @export
linalg_cond_1 <- function(x) computed_condition(x, "O")

#' @rdname linalg_trace
#' @export
linalg_cond_I <- function(x) computed_condition(x, "I")

#' @rdname linalg_trace
#' @export
linalg_cond_2 <- function(x) {
  values <- singular_values(check_reference(x, "gpumat"))
  if (any(values > 0)) max(values) / min(values[values > 0]) else 0
}

computed_condition <- function(x, letter) {
  check_reference(x, "gpumat")
  if (nrow(x) > ncol(x)) x <- thin_r(cpp_unpivoted_qr(x)$qr)
  if (nrow(x) < ncol(x)) x <- t(thin_r(cpp_unpivoted_qr(t(x))$qr))
  value <- tryCatch(
    cpp_norm(x, letter) * cpp_norm(cpp_inverse(x, 0), letter),
    fusemat_singular_error = function(error) Inf
  )
  if (is.na(value)) Inf else value
}
