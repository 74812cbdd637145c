#' Norms and condition numbers
#'
#' `norm()`, `rcond()` and `kappa()`. The estimates use the methods of base R's, and so agree with
#' them. Condition numbers of a matrix with missing or infinite values are errors.
#'
#' `kappa()` follows R 4.5 on every version of R: an exact one of a singular matrix is `Inf`, and
#' `exact = TRUE` works in every norm. In the infinity norm the estimate is always LAPACK's.
#'
#' @section Memory:
#' None for a norm other than `"2"`; otherwise that of [svd()] or [solve()], or three copies
#' for `kappa()`.
#'
#' @param x,z A matrix on a card. `z` may also be its [qr()].
#' @param type,norm,triangular,uplo,exact,method,LINPACK,... As in base R.
#' @return A number.
#' @examples
#' x <- gpuarray(matrix(c(4, 1, 2, 3), 2))
#' norm(x, "F")
#' rcond(x)
#' kappa(x, exact = TRUE)
#' @name norm
#' @aliases rcond norm,ANY,missing-method norm,on_card,missing-method
#'   rcond,ANY,missing-method rcond,on_card,missing-method
NULL

norm_letters <- c("O", "I", "F", "M", "2")

norm_letter <- function(type, allowed, name = deparse(substitute(type))) {
  letter <- if (is.character(type) || is.numeric(type)) as.character(type[1])
  if (any(letter == allowed, na.rm = TRUE)) {
    return(letter)
  }
  letter <- chartr("1E", "OF", toupper(letter))
  if (!isTRUE(letter %in% allowed)) {
    abort("argument", "`", name, "` must be one of ", toString(dQuote(allowed, FALSE)))
  }
  letter
}

singular_values <- function(x) as.vector(cpp_svd(x, 0, 0)$d)

setGeneric("norm")
setGeneric("rcond")

#' @rdname norm
#' @export
setMethod("norm", c("on_card", "ANY"), function(x, type, ...) {
  if (!cpp_is_operand(x)) {
    return(call_with_copies(quote(base::norm)))
  }
  letter <- norm_letter(type, norm_letters)
  if (letter != "2") {
    cpp_norm(check_matrix(x), letter)
  } else if (anyNA(x)) {
    NA_real_
  } else {
    max(0, singular_values(x))
  }
})

# Its R stands for x in a condition number.
tall_qr <- function(x) qr.gpuarray(if (nrow(x) < ncol(x)) t(x) else x)

#' @rdname norm
#' @export
setMethod("rcond", c("on_card", "ANY"), function(x, norm, triangular = FALSE, uplo = "U", ...) {
  if (!cpp_is_operand(x)) {
    return(call_with_copies(quote(base::rcond)))
  }
  letter <- norm_letter(norm, c("O", "I"))
  if (length(check_matrix(x)) == 0) {
    Inf
  } else if (check_flag(triangular) && nrow(x) == ncol(x)) {
    cpp_triangular_rcond(x, norm_letter(uplo, c("U", "L")) == "U", letter)
  } else {
    cpp_rcond(if (nrow(x) == ncol(x)) x else thin_r(tall_qr(x)$qr), letter)
  }
})

# The generics come with defaults that go straight to base R, past Matrix's methods and ours.
for (class in c("ANY", "on_card")) {
  setMethod("norm", c(class, "missing"), function(x, type, ...) norm(x, "O", ...))
  setMethod("rcond", c(class, "missing"), function(x, norm, ...) rcond(x, "O", ...))
}
rm(class)

#' @rdname norm
#' @export
kappa.gpuarray <- function(z, exact = FALSE, norm = NULL, method = c("qr", "direct"), ...) {
  if (!cpp_is_operand(z)) {
    return(call_with_copies(quote(base::kappa)))
  }
  z <- square_if_dist(z)
  z <- shaped(z, extents_of(z))
  if (length(z) == 0) {
    0
  } else if (check_flag(exact)) {
    exact_condition(z, norm_letter(c(norm, "2"), norm_letters, "norm"))
  } else if (check_choice(method, c("qr", "direct"), "method") == "direct") {
    1 / rcond(z, estimated_norm(norm), ...)
  } else {
    kappa.gpuqr(tall_qr(z), norm = norm, ...)
  }
}

#' @rdname norm
#' @export
kappa.gpuqr <- function(z, exact = FALSE, norm = NULL, LINPACK = TRUE, ...) {
  r <- thin_r(z$qr)
  if (check_flag(exact)) {
    kappa.gpuarray(r, TRUE, norm)
  } else if (check_flag(LINPACK) && estimated_norm(norm) == "O") {
    cpp_linpack_condition(r)
  } else {
    1 / cpp_triangular_rcond(r, TRUE, estimated_norm(norm))
  }
}

# The 1-norm stands in for the 2-norm.
estimated_norm <- function(norm) {
  chartr("2", "O", norm_letter(c(norm, "O"), c("O", "I", "2"), "norm"))
}

exact_condition <- function(x, letter) {
  if (letter == "2") {
    values <- singular_values(x)
    return(if (min(values) == 0) Inf else max(values) / min(values))
  }
  cpp_norm(x, letter) * cpp_norm(cpp_inverse(x, NA), letter)
}
