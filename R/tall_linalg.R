#' Decompositions of a tall matrix
#'
#' `svd()` and `qr()` of a [gputall()] matrix start from the triangular factors of its blocks, so
#' they never form `crossprod(x)` and are accurate for ill-conditioned data. `svd(x, nu = 0)` reads
#' the matrix once. Left vectors and `qr()` read it once more, and again if it is singular.
#'
#' `qr()` gives base R's `rank` and `pivot`, and works with `qr.Q()`, `qr.R()`, `qr.coef()`,
#' `qr.fitted()`, `qr.resid()` and `qr.solve()`. Q and R agree with base R's up to sign.
#' There is no complete Q, so `nu` is at most the number of columns.
#'
#' @param x A [gputall()] matrix.
#' @param nu,nv,tol,... As in base R.
#' @return `svd()` gives a list of `d`, `u` and `v`, and `qr()` one of class `gputallqr`. Whatever
#'   has the rows of `x` is a `gputall` object.
#' @examples
#' x <- gputall(cbind(1, as.matrix(longley[1:6])), block_rows = 5)
#' svd(x, nu = 0)$d
#' qr.coef(qr(x), longley$Employed)
#' @name gputall-qr
#' @aliases qr.Q,gputallqr-method qr.R,gputallqr-method qr.coef,gputallqr,ANY-method
#'   qr.fitted,gputallqr,ANY-method qr.resid,gputallqr,ANY-method qr.solve,gputall,ANY-method
#'   qr.solve,gputall,on_card-method qr.solve,gputallqr,ANY-method
#'   qr.solve,gputallqr,on_card-method
NULL

setOldClass("gputallqr")

factor_of_rows <- function(x) {
  if (length(x) == 0) abort("shape", "a dimension is zero")
  triangular_factor(list(x = x))
}

#' @rdname gputall-qr
#' @export
setMethod("svd", "gputall", function(x, nu = min(extents), nv = min(extents), ...) {
  x <- tall_columns(x)
  extents <- dim(x)
  nu <- min(check_count(nu), extents[1])
  nv <- min(check_count(nv), extents[2])
  if (nu > min(extents)) refuse_tall("svd() with `nu` above the number of columns")
  r <- factor_of_rows(x)
  small <- svd(r, 0, max(nu, nv))
  leading <- function(count) small$v[, seq_len(count), drop = FALSE]
  result <- list(d = small$d)
  if (nu > 0) result$u <- left_vectors(x, elements(small$d)[seq_len(nu)], leading(nu))$u
  if (nv > 0) result$v <- leading(nv)
  result
})

# Orthonormal `u` and a small `r` with x v = u r, given singular values and right vectors of x.
#
# A column of x v / d is off by the rounding error times d[1] / d. Making each orthogonal to those
# before it removes that, and changes x v by no more than rounding. Where d is itself rounding error
# the column is nowhere near a unit vector, and any other direction serves.
left_vectors <- function(x, d, v) {
  count <- length(d)
  rank <- sum(d > d[1] * if (type_of(x) == "float") 2^-23 else 2^-52)
  repeat {
    kept <- seq_len(rank)
    weights <- v[, kept, drop = FALSE] * rep(1 / d[kept], each = nrow(v))
    rows <- list(x = x, number = if (rank < count) row_numbers(x))
    rough <- block_map(rows, rough_vectors, list(weights = weights, spare = count - rank))
    r <- triangular_factor(list(x = rough))
    astray <- which(colSums(abs(plain(r) - diag(count)))[kept] > 0.5)
    if (length(astray) == 0) break
    rank <- astray[1] - 1
  }
  list(
    u = rough %*% backsolve(r, diag(count)),
    r = r * rep(replace(d, seq_len(count) > rank, 0), each = count)
  )
}

row_numbers <- function(x) {
  layout <- layout_of(x)
  numbers <- layout$first + seq_len(layout$count)
  new_tall(new_store(list(numbers), layout$first), layout, outline_of(numbers))
}

# The `spare` columns are noise that depends only on the rows' numbers.
rough_vectors <- function(x, number, weights, spare) {
  vectors <- shaped(x, dim(x)) %*% weights
  if (spare == 0) {
    return(vectors)
  }
  noise <- (1e4 * sin(outer(number, sqrt(seq_len(spare) + 0.5)))) %% 1 - 0.5
  cbind(vectors, cast(noise, type_of(vectors)))
}

# x is an orthonormal `basis` times a small matrix, whose own decomposition is x's. The columns are
# given one length first, so that short ones keep their accuracy.
#' @rdname gputall-qr
#' @export
qr.gputall <- function(x, tol = 1e-07, ...) {
  x <- tall_columns(x)
  r <- factor_of_rows(x)
  sizes <- shaped(colMaxs(abs(r)))
  divisors <- ifelse(sizes > 0, sizes, 1)
  balanced <- svd(sweep(r, 2, divisors, "/"), 0)
  left <- left_vectors(x, elements(balanced$d), balanced$v / divisors)
  small <- tcrossprod(left$r, balanced$v * sizes)
  colnames(small) <- colnames(x)
  small <- if (missing(tol)) qr.gpuarray(small) else qr.gpuarray(small, tol)
  parts <- list(rank = small$rank, pivot = small$pivot, basis = left$u, small = small)
  structure(parts, class = "gputallqr")
}

refuse_complete <- function(complete) {
  if (check_flag(complete)) refuse_tall("`complete = TRUE`")
}

setMethod("qr.Q", "gputallqr", function(qr, complete = FALSE, Dvec) {
  refuse_complete(complete)
  qr$basis %*% if (missing(Dvec)) qr.Q(qr$small) else qr.Q(qr$small, Dvec = Dvec)
})

setMethod("qr.R", "gputallqr", function(qr, complete = FALSE, ...) {
  refuse_complete(complete)
  qr.R(qr$small)
})

# y in the decomposition's basis.
coordinates_in <- function(qr, y) {
  coordinates <- crossprod(qr$basis, y)
  if (is.null(dim(y))) shaped(coordinates) else coordinates
}

fitted_by_tall_qr <- function(qr, y, k = qr$rank) {
  fitted <- qr$basis %*% qr.fitted(qr$small, coordinates_in(qr, y), k)
  if (is.null(dim(y))) drop(fitted) else fitted
}

setMethod("qr.coef", "gputallqr", function(qr, y) qr.coef(qr$small, coordinates_in(qr, y)))
setMethod("qr.fitted", "gputallqr", fitted_by_tall_qr)
setMethod("qr.resid", "gputallqr", function(qr, y) y - fitted_by_tall_qr(qr, y))

solve_by_tall_qr <- function(a, b, tol = 1e-07) {
  if (is_tall(a)) a <- if (missing(tol)) qr.gputall(a) else qr.gputall(a, tol)
  solve.gpuqr(a$small, coordinates_in(a, b))
}

for (class in c("gputall", "gputallqr")) {
  setMethod("qr.solve", c(class, "ANY"), solve_by_tall_qr)
  setMethod("qr.solve", c(class, "on_card"), solve_by_tall_qr)
}
rm(class)
