#' Factorisations and solvers in place
#'
#' fmlr's interface. All objects in a call share their element type and card, outputs are resized,
#' and after an error every object is as it was. An `"int"` matrix may be read, into `"double"`
#' outputs, but cannot be overwritten. With `x` of m rows and n columns, and k the smaller:
#'
#' | Function | Effect |
#' |---|---|
#' | `linalg_lu()` | `x` becomes U on and above the diagonal and a unit L below, its rows pivoted |
#' | `linalg_det()` | The same, and gives the `sign` and the logarithm of the `modulus` |
#' | `linalg_solve()` | The same, and `y` becomes the solution |
#' | `linalg_invert()` | `x` becomes its inverse |
#' | `linalg_trinv()` | One triangle of `x` is inverted, and the other zeroed |
#' | `linalg_chol()` | `x`, read from its lower triangle, becomes the lower Cholesky factor |
#' | `linalg_qr()`, `linalg_lq()` | `x` and k scalars take LAPACK's packing, without pivoting |
#' | `linalg_qr_Q()`, `linalg_qr_R()` | `Q` becomes m x k, `R` k x n |
#' | `linalg_lq_L()`, `linalg_lq_Q()` | `L` becomes m x k, `Q` k x n |
#'
#' A singular matrix is an error, as for [solve()]; `linalg_lu()` refuses only an exactly singular
#' one, and `linalg_det()` none.
#'
#' @section Memory:
#' That of [solve()], [chol()] or [qr()]. The old contents of an object are freed once it is filled.
#'
#' @param x A [gpumat()].
#' @param y A [gpumat()] or [gpuvec()] of right-hand sides.
#' @param upper,unit_diag Whether the triangle is the upper one, and whether its diagonal is ones.
#' @param qraux,lqaux A [gpuvec()] of the reflectors' scalars.
#' @param QR,LQ The `x` of `linalg_qr()` or `linalg_lq()`.
#' @param Q,R,L The [gpumat()] to fill.
#' @param work Not used.
#' @return `NULL` invisibly, except from `linalg_det()`.
#' @examples
#' x <- gpumat(matrix(c(4, 1, 1, 3), 2))
#' y <- gpuvec(c(1, 2))
#' linalg_solve(x$dupe(), y)
#' y
#' linalg_det(x$dupe())
#' linalg_chol(x)
#' x
#'
#' a <- gpumat(matrix(c(1, 2, 3, 4, 6, 9), 3))
#' qraux <- gpuvec(a$get_card())
#' linalg_qr(a, qraux)
#' r <- gpumat(a$get_card())
#' linalg_qr_R(a, r)
#' r
#' @export
linalg_lu <- function(x) {
  check_outputs(x, gpumat = x)
  fill_outputs(x, cpp_lu(x))
}

#' @rdname linalg_lu
#' @export
linalg_det <- function(x) {
  parts <- cpp_determinant(check_reference(x, "gpumat"))
  if (is.double(peek(x))) set_value(x, parts$lu)
  parts[c("sign", "modulus")]
}

#' @rdname linalg_lu
#' @export
linalg_solve <- function(x, y) {
  check_outputs(x, gpumat = x)
  check_alike(x, check_reference(y))
  parts <- cpp_lu_solve(x, y)
  fill_outputs(x, parts$lu, y, parts$solution)
}

#' @rdname linalg_lu
#' @export
linalg_invert <- function(x) {
  check_outputs(x, gpumat = x)
  fill_outputs(x, cpp_inverse(check_square(x), NA))
}

#' @rdname linalg_lu
#' @export
linalg_trinv <- function(upper, unit_diag, x) {
  check_outputs(x, gpumat = x)
  fill_outputs(x, cpp_triangular_inverse(x, check_flag(upper), check_flag(unit_diag)))
}

#' @rdname linalg_lu
#' @export
linalg_chol <- function(x) {
  check_outputs(x, gpumat = x)
  fill_outputs(x, cpp_chol(x, FALSE))
}

#' @rdname linalg_lu
#' @export
linalg_qr <- function(x, qraux) {
  check_outputs(x, gpumat = x, gpuvec = qraux)
  parts <- cpp_unpivoted_qr(x)
  fill_outputs(x, parts$qr, qraux, parts$tau)
}

#' @rdname linalg_lu
#' @export
linalg_qr_Q <- function(QR, qraux, Q, work) {
  check_outputs(QR, gpuvec = qraux, gpumat = Q)
  fill_outputs(Q, thin_q(QR, qraux))
}

#' @rdname linalg_lu
#' @export
linalg_qr_R <- function(QR, R) {
  check_outputs(QR, gpumat = R)
  fill_outputs(R, thin_r(QR))
}

#' @rdname linalg_lu
#' @export
linalg_lq <- function(x, lqaux) {
  check_outputs(x, gpumat = x, gpuvec = lqaux)
  parts <- cpp_unpivoted_qr(t(x))
  fill_outputs(x, t(parts$qr), lqaux, parts$tau)
}

#' @rdname linalg_lu
#' @export
linalg_lq_L <- function(LQ, L) {
  check_outputs(LQ, gpumat = L)
  fill_outputs(L, t(thin_r(t(LQ))))
}

#' @rdname linalg_lu
#' @export
linalg_lq_Q <- function(LQ, lqaux, Q, work) {
  check_outputs(LQ, gpuvec = lqaux, gpumat = Q)
  fill_outputs(Q, t(thin_q(t(LQ), lqaux)))
}

thin_q <- function(packed, tau) cpp_form_q(packed, tau, min(dim(packed)), TRUE, min(dim(packed)))

thin_r <- function(packed) cpp_r_factor(packed, min(dim(packed)))

# Checks, before any work, a gpumat and the objects that are to hold real results from it. Each of
# those is named after its class.
check_outputs <- function(input, ...) {
  check_reference(input, "gpumat", deparse(substitute(input)))
  outputs <- list(...)
  written <- substitute(list(...))
  label <- function(i) deparse(written[[i + 1]])
  for (i in seq_along(outputs)) {
    check_reference(outputs[[i]], names(outputs)[i], label(i))
    if (!is.double(peek(outputs[[i]]))) {
      abort("type", "`", label(i), "` must have type \"double\" or \"float\" to hold the result")
    }
    check_alike(constant(0, 1, input, real_type_of(input)), outputs[[i]])
  }
}

# Takes objects and their new values in turn. All are computed before any object changes.
fill_outputs <- function(...) {
  arguments <- list(...)
  places <- 2 * seq_len(length(arguments) / 2)
  if (length(places) > 1) lapply(arguments[places], materialize)
  for (i in places) set_value(arguments[[i - 1]], arguments[[i]])
  invisible()
}
