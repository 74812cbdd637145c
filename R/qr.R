#' The QR decomposition
#'
#' `qr()` gives base R's decomposition: the same packing, signs, rank and pivot. Its `qr` and
#' `qraux` stay on the card, and `qr.Q()`, `qr.R()`, `qr.X()`, `qr.coef()`, `qr.solve()`,
#' `qr.fitted()`, `qr.resid()`, `qr.qy()`, `qr.qty()` and `solve()` work there.
#'
#' Missing or infinite values in `x` are a `fusemat_not_finite_error`. Those in `y` spread to its
#' column of the result. `qr(LAPACK = TRUE)` has no card implementation, and runs in base R.
#'
#' @section Memory:
#' `qr()` takes the result, and one more copy for a tall or rank-deficient matrix. The others take
#' their result and at most one more copy of `y`.
#'
#' @param x,a A matrix on a card. `a` may also be its decomposition.
#' @param qr The result of `qr()`. One of base R's serves too, if `y` is on a card.
#' @param y,b A vector or matrix of right-hand sides.
#' @param tol,LAPACK,complete,Dvec,k,... As in base R.
#' @return `qr()` gives a list of class `c("gpuqr", "qr")`, and the others a [gpuarray()].
#' @examples
#' x <- gpuarray(cbind(intercept = 1, weight = mtcars$wt, twice = 2 * mtcars$wt))
#' factors <- qr(x)
#' factors$rank
#' qr.coef(factors, mtcars$mpg)
#' qr.R(factors)
#' head(qr.resid(factors, mtcars$mpg))
#' @name qr
#' @aliases qr.Q qr.R qr.X qr.coef qr.solve qr.fitted qr.resid qr.qy qr.qty qr.X,gpuqr-method
#'   qr.coef,gpuqr,ANY-method qr.coef,gpuqr,on_card-method qr.coef,qr,on_card-method
#'   qr.fitted,gpuqr,ANY-method qr.fitted,gpuqr,on_card-method qr.fitted,qr,on_card-method
#'   qr.resid,gpuqr,ANY-method qr.resid,gpuqr,on_card-method qr.resid,qr,on_card-method
#'   qr.qy,gpuqr,ANY-method qr.qy,gpuqr,on_card-method qr.qy,qr,on_card-method
#'   qr.qty,gpuqr,ANY-method qr.qty,gpuqr,on_card-method qr.qty,qr,on_card-method
#'   qr.solve,gpuqr,ANY-method qr.solve,gpuqr,on_card-method
#'   qr.solve,on_card,ANY-method qr.solve,ANY,on_card-method qr.solve,on_card,on_card-method
#' @usage
#' \S4method{qr.coef}{gpuqr,ANY}(qr, y)
#'
#' \S4method{qr.solve}{on_card,ANY}(a, b, tol = 1e-07)
#'
#' \S4method{qr.fitted}{gpuqr,ANY}(qr, y, k = qr$rank)
#'
#' \S4method{qr.resid}{gpuqr,ANY}(qr, y)
#'
#' \S4method{qr.qy}{gpuqr,ANY}(qr, y)
#'
#' \S4method{qr.qty}{gpuqr,ANY}(qr, y)
#' @exportMethod qr.X qr.coef qr.solve qr.fitted qr.resid qr.qy qr.qty
NULL

setOldClass(c("gpuqr", "qr"))

#' @rdname qr
#' @export
qr.gpuarray <- function(x, tol = 1e-07, LAPACK = FALSE, ...) {
  if (!cpp_is_operand(x)) {
    return(call_with_copies(quote(base::qr)))
  }
  x <- square_if_dist(x)
  if (check_flag(LAPACK)) {
    return(qr.default(fall_back(x, "qr(LAPACK = TRUE)"), LAPACK = TRUE, ...))
  }
  # What float arithmetic leaves of a dependent column is above base R's default.
  if (missing(tol) && type_of(x) == "float") tol <- 1e-05
  parts <- cpp_qr(x, check_tolerance(tol))
  labels <- if (is.matrix(peek(x))) dimnames(x) else if (!is.null(names(x))) list(names(x), NULL)
  if (!is.null(labels[[2]])) labels[[2]] <- labels[[2]][parts$pivot]
  parts$qr <- shaped(parts$qr, dim(parts$qr), labels)
  structure(parts, class = c("gpuqr", "qr"))
}

# Calls a binding that starts with a factorisation's reflectors.
with_reflectors <- function(binding, qr, ..., rank = qr$rank) {
  binding(qr$qr, qr$qraux, rank, isTRUE(attr(qr, "useLAPACK")), ...)
}

# The package never calls qr() itself, or R CMD check would take these for its methods.
setGeneric("qr.Q")
setGeneric("qr.R")
setGeneric("qr.X")

#' @rdname qr
#' @export
setMethod("qr.Q", "gpuqr", function(qr, complete = FALSE, Dvec) {
  extents <- dim(qr$qr)
  q <- with_reflectors(cpp_form_q, qr, if (check_flag(complete)) extents[1] else min(extents))
  if (missing(Dvec)) q else q * as_rows(cpp_recycle(cpp_beside(Dvec, q), ncol(q)), nrow(q))
})

#' @rdname qr
#' @export
setMethod("qr.R", "gpuqr", function(qr, complete = FALSE, ...) {
  r <- cpp_r_factor(qr$qr, if (check_flag(complete)) nrow(qr$qr) else min(dim(qr$qr)))
  labels <- dimnames(qr$qr)
  if (!is.null(labels[[1]])) labels[1] <- list(labels[[1]][seq_len(nrow(r))])
  # Computed now, so that it does not keep a tall decomposition alive.
  shaped(materialize(r), dim(r), labels)
})

restore_from_qr <- function(qr, complete, cols) {
  extents <- dim(qr$qr)
  if (is.null(cols)) cols <- if (check_flag(complete)) extents[1] else min(extents)
  cols <- check_count(cols, name = "ncol")
  if (is.unsorted(qr$pivot) && cols < extents[2]) {
    abort("argument", "need larger value of 'ncol' as pivoting occurred")
  }
  # Columns beyond those of x come from the identity, and so are columns of Q.
  kept <- order(qr$pivot)[seq_len(min(cols, extents[2]))]
  r <- cpp_take_columns(cpp_r_factor(qr$qr, extents[1]), kept)
  if (cols > extents[2]) {
    eye <- cpp_diagonal_matrix(constant(1, 1, r), extents[1], cols)
    r <- cpp_replace_window(eye, steps(length(r)), r)
  }
  x <- with_reflectors(cpp_multiply_by_q, qr, r, FALSE)
  labels <- if (cols <= extents[2]) dimnames(qr$qr)
  if (!is.null(labels[[2]])) labels[2] <- list(labels[[2]][kept])
  shaped(x, dim(x), labels)
}

# The generic's arguments differ between versions of R, and its default `ncol` names a local `R`.
utils::globalVariables("R")
setMethod("qr.X", "gpuqr", as.function(c(formals(qr.X), quote({
  restore_from_qr(qr, complete, if (!missing(ncol)) ncol)
})), envir = topenv()))

set_qr_method <- function(generic, method) {
  setGeneric(generic, where = topenv())
  for (signature in list(c("gpuqr", "ANY"), c("gpuqr", "on_card"), c("qr", "on_card"))) {
    setMethod(generic, signature, method, where = topenv())
  }
}

# The result of a binding that maps each column of y to one of the same length.
transform_by_qr <- function(binding, qr, y, ...) {
  y <- as_operand(peek(y))
  shaped_like(with_reflectors(binding, qr, y, ...), y)
}

set_qr_method("qr.qy", function(qr, y) transform_by_qr(cpp_multiply_by_q, qr, y, FALSE))
set_qr_method("qr.qty", function(qr, y) transform_by_qr(cpp_multiply_by_q, qr, y, TRUE))
set_qr_method("qr.resid", function(qr, y) transform_by_qr(cpp_qr_project, qr, y, TRUE))
set_qr_method("qr.fitted", function(qr, y, k = qr$rank) {
  transform_by_qr(cpp_qr_project, qr, y, FALSE, rank = check_count(k, 0, qr$rank))
})

coefficients_by_qr <- function(qr, y) {
  y <- as_operand(peek(y))
  coefficients <- with_reflectors(cpp_qr_coef, qr, y, qr$pivot)
  like_right_side(coefficients, y, col_labels(qr$qr)[order(qr$pivot)])
}
set_qr_method("qr.coef", coefficients_by_qr)

#' @rdname qr
#' @method solve gpuqr
#' @export
solve.gpuqr <- function(a, b, ...) {
  extents <- dim(a$qr)
  if (a$rank < min(extents)) abort("singular", "singular matrix 'a' in solve")
  if (missing(b)) {
    if (extents[1] != extents[2]) abort("shape", "only square matrices can be inverted")
    b <- cpp_diagonal_matrix(constant(1, 1, a$qr), extents[1], extents[1])
  }
  solution <- coefficients_by_qr(a, b)
  if (a$rank < extents[2]) map("select", is.na(solution), 0, solution) else solution
}

solve_by_qr <- function(a, b, tol = 1e-07) {
  if (!inherits(a, "qr")) {
    if (!is_on_card(a)) a <- cpp_beside(as_operand(a), b)
    a <- if (missing(tol)) qr.gpuarray(a) else qr.gpuarray(a, tol)
  }
  solve.gpuqr(a, b)
}

setGeneric("qr.solve")
set_binary_method("qr.solve", solve_by_qr)
setMethod("qr.solve", c("gpuqr", "ANY"), solve_by_qr)
setMethod("qr.solve", c("gpuqr", "on_card"), solve_by_qr)
