#' Row and column operations in place
#'
#' fmlr's interface. All objects in a call share their element type and card.
#'
#' The sweeps combine each row, or column, of `x` with its element of `s`. `dimops_scale()` works on
#' columns; unlike [scale()] it divides by the standard deviation about the mean even when the mean
#' is not removed. An `"int"` matrix cannot be divided or scaled in place.
#'
#' @section Memory:
#' At most one copy of `x`, until its old contents are freed.
#'
#' @param x A [gpumat()].
#' @param s A [gpuvec()]: for sums and means the one to fill, or `NULL` for a new one.
#' @param op `SWEEP_ADD`, `SWEEP_SUB`, `SWEEP_MUL` or `SWEEP_DIV`, which are 0 to 3.
#' @param rm_mean,rm_sd Whether to subtract the means, and to divide by the standard deviations.
#' @return Sums and means give `s` invisibly, or the new vector. The others give `NULL` invisibly.
#' @examples
#' x <- gpumat(matrix(c(1, 2, 3, 4, 6, 8), 3))
#' dimops_rowsums(x)
#' dimops_colsweep(x, dimops_colsums(x), SWEEP_DIV)
#' x
#' @export
dimops_rowsums <- function(x, s = NULL) deliver(shaped(rowSums(check_reference(x, "gpumat"))), s, x)

#' @rdname dimops_rowsums
#' @export
dimops_rowmeans <- function(x, s = NULL) {
  deliver(shaped(rowMeans(check_reference(x, "gpumat"))), s, x)
}

#' @rdname dimops_rowsums
#' @export
dimops_colsums <- function(x, s = NULL) deliver(shaped(colSums(check_reference(x, "gpumat"))), s, x)

#' @rdname dimops_rowsums
#' @export
dimops_colmeans <- function(x, s = NULL) {
  deliver(shaped(colMeans(check_reference(x, "gpumat"))), s, x)
}

#' @rdname dimops_rowsums
#' @export
dimops_rowsweep <- function(x, s, op) sweep_in_place(x, s, op, 1)

#' @rdname dimops_rowsums
#' @export
dimops_colsweep <- function(x, s, op) sweep_in_place(x, s, op, 2)

#' @rdname dimops_rowsums
#' @export
dimops_scale <- function(rm_mean = TRUE, rm_sd = FALSE, x) {
  check_outputs(x, gpumat = x)
  fill_outputs(x, standardised(x, check_flag(rm_mean), check_flag(rm_sd)))
}

#' @rdname dimops_rowsums
#' @format NULL
#' @export
SWEEP_ADD <- 0L

#' @rdname dimops_rowsums
#' @format NULL
#' @export
SWEEP_SUB <- 1L

#' @rdname dimops_rowsums
#' @format NULL
#' @export
SWEEP_MUL <- 2L

#' @rdname dimops_rowsums
#' @format NULL
#' @export
SWEEP_DIV <- 3L

sweep_in_place <- function(x, s, op, margin) {
  check_alike(check_reference(x, "gpumat"), check_reference(s, "gpuvec"))
  if (!is_whole_number(op) || !op %in% SWEEP_ADD:SWEEP_DIV) {
    abort("argument", "`op` must be SWEEP_ADD, SWEEP_SUB, SWEEP_MUL or SWEEP_DIV")
  }
  if (op == SWEEP_DIV) check_outputs(x, gpumat = x)
  if (length(s) != dim(x)[margin]) {
    abort("shape", "non-conformable arguments: `s` needs ", dim(x)[margin], " elements")
  }
  if (length(x) == 0) {
    return(invisible())
  }
  operand <- if (margin == 1) s else as_rows(s, nrow(x))
  fill_outputs(x, map(c("+", "-", "*", "/")[op + 1], x, operand))
}

standardised <- function(x, centre, scale) {
  x <- cast(x, real_type_of(x))
  if (!centre && !scale) {
    return(x)
  }
  means <- as_rows(colMeans(x), nrow(x))
  result <- if (centre) x - means else x
  if (!scale) {
    return(result)
  }
  # Relative to each column's largest, the squares neither overflow nor vanish.
  deviations <- cast(x - means, "double")
  largest <- map("pmax", reduce_margin(abs(deviations), 2, "max", FALSE), 2^-1000)
  shares <- colSums((deviations / as_rows(largest, nrow(x)))^2) / max(nrow(x) - 1, 0)
  result / as_rows(cast(largest * sqrt(shares), type_of(x)), nrow(x))
}

#' Covariance, correlation and principal components in place
#'
#' fmlr's interface. All objects in a call share their element type and card, outputs are resized,
#' and `x` and `y` are left as they were. The divisor is one less than the number of rows.
#'
#' @section Memory:
#' One centred copy of each input; `stats_pca()` adds that of [svd()].
#'
#' @param x,y [gpumat()] objects with a row for each observation. `y` may be `NULL`.
#' @param ret The [gpumat()] to fill, or `NULL` for a new one.
#' @param rm_mean,rm_sd As for [dimops_scale()].
#' @param sdev The [gpuvec()] for the components' standard deviations, largest first.
#' @param rot A [gpumat()] for the components, one to a column, or `NULL`.
#' @return `ret` invisibly, or the new matrix. `stats_pca()` gives `NULL` invisibly.
#' @examples
#' x <- gpumat(USArrests)
#' stats_cor(x)
#' sdev <- gpuvec(x$get_card())
#' stats_pca(rm_sd = TRUE, x = x, sdev = sdev)
#' sdev
#' @export
stats_cov <- function(x, y = NULL, ret = NULL) co_moments(x, y, ret, FALSE)

#' @rdname stats_cov
#' @export
stats_cor <- function(x, y = NULL, ret = NULL) co_moments(x, y, ret, TRUE)

#' @rdname stats_cov
#' @export
stats_pca <- function(rm_mean = TRUE, rm_sd = FALSE, x, sdev, rot = NULL) {
  check_outputs(x, gpuvec = sdev)
  if (!is.null(rot)) check_outputs(x, gpumat = rot)
  z <- standardised(x, check_flag(rm_mean), check_flag(rm_sd))
  parts <- cpp_svd(z, 0, if (is.null(rot)) 0 else min(dim(x)))
  deviations <- parts$d / sqrt(max(nrow(x) - 1, 1))
  if (is.null(rot)) fill_outputs(sdev, deviations) else fill_outputs(sdev, deviations, rot, parts$v)
}

co_moments <- function(x, y, ret, scale) {
  check_alike(check_reference(x, "gpumat"), if (!is.null(y)) check_reference(y, "gpumat"))
  if (!is.null(ret)) check_outputs(x, gpumat = ret)
  left <- standardised(x, TRUE, scale)
  right <- if (is.null(y)) left else standardised(y, TRUE, scale)
  moments <- crossprod(left, right) / max(nrow(x) - 1, 0)
  deliver(if (scale) map("pmin", map("pmax", moments, -1), 1) else moments, ret, x)
}
