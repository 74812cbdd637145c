# Hard matrices, and LAPACK's way of judging a factorisation.

orthonormal <- function(rows, cols = rows) qr.Q(qr(random_matrix(rows, cols)))

with_singular_values <- function(rows, values) {
  orthonormal(rows, length(values)) %*% (values * t(orthonormal(length(values))))
}

with_eigenvalues <- function(values) {
  vectors <- orthonormal(length(values))
  x <- vectors %*% (values * t(vectors))
  (x + t(x)) / 2
}

conditioned <- function(rows, cols, condition) {
  with_singular_values(rows, condition^-seq(0, 1, length.out = cols))
}

positive_definite <- function(n) crossprod(random_matrix(n + 3, n))

hilbert <- function(n) 1 / (outer(seq_len(n), seq_len(n), "+") - 1)

kahan <- function(n) sin(1.2)^(seq_len(n) - 1) * (diag(n) - cos(1.2) * upper.tri(diag(n)))

named <- function(x) {
  dimnames(x) <- list(rows = letters[seq_len(nrow(x))], cols = LETTERS[seq_len(ncol(x))])
  x
}

precision <- c(double = 2^-52, float = 2^-23)

# Sizes whose squares overflow and underflow.
extremes <- list(double = 2^c(1000, -1000), float = 2^c(110, -100))

in_type <- function(x, type) if (type == "float") to_float(x) else x

hard_matrices <- function(type) {
  wide_range <- if (type == "float") 1e-12 else 1e-120
  matrices <- list(
    hilbert = hilbert(13),
    kahan = kahan(40),
    graded_columns = random_matrix(70, 9) %*% diag(wide_range^seq(0, 1, length.out = 9)),
    graded_rows = random_matrix(33, 33) * wide_range^seq(0, 1, length.out = 33),
    deficient = random_matrix(60, 3) %*% random_matrix(3, 10),
    zero = matrix(0, 40, 5),
    tall = random_matrix(150, 11),
    tall_1e2 = conditioned(90, 10, 1e2),
    tall_1e6 = conditioned(90, 10, 1e6),
    tall_1e15 = conditioned(90, 10, 1e15),
    wide = conditioned(50, 6, 10) |> t(),
    huge = random_matrix(45, 6) * extremes[[type]][1],
    tiny = random_matrix(45, 6) * extremes[[type]][2],
    row = random_matrix(1, 7),
    column = random_matrix(7, 1)
  )
  lapply(matrices, in_type, type)
}

# Calls body(type, label) for both real types, with all the named paths forced on and then off, and
# with blocks so small that every recursion runs.
for_each_setting <- function(paths, body) {
  for (on in c(TRUE, FALSE)) {
    local({
      settings <- as.list(stats::setNames(rep(on, length(paths) + 1), c(paths, "small_blocks")))
      do.call(local_paths, c(settings, list(frame = environment())))
      for (type in names(precision)) body(type, paste(type, if (on) "fast" else "plain"))
    })
  }
}

# A residual is at most a few roundings for each row or column, relative to `size`.
expect_rounding <- function(residual, size, type, info = NULL) {
  residual <- as.matrix(residual)
  error <- norm(residual, "O")
  units <- if (identical(error, 0)) 0 else error / size / precision[[type]] / max(dim(residual))
  testthat::expect(
    isTRUE(units <= 10),
    sprintf("%s: the residual is %.3g roundings", paste(info, collapse = " "), units)
  )
}

expect_orthonormal <- function(q, type, info = NULL) {
  q <- as.matrix(q)
  expect_rounding(crossprod(q) - diag(ncol(q)), nrow(q) / ncol(q), type, c(info, "orthogonality"))
}

# a x = b, to the backward error of a stable method.
expect_solves <- function(a, x, b, type, info = NULL) {
  x <- as.matrix(x)
  expect_rounding(a %*% x - b, norm(a, "O") * norm(x, "O"), type, info)
}

# Like expect_like_base(), but relative to the largest element, as suits a factorisation.
expect_near_base <- function(f, ..., on_card = TRUE, wrap = gpuarray) {
  rounded <- function(...) {
    rapply(list(back(f(...))), round, c("numeric", "matrix"), how = "replace", digits = 8)[[1]]
  }
  info <- deparse(substitute(f))
  expect_like_base(rounded, ..., tolerance = 1e-7, on_card = on_card, wrap = wrap, info = info)
}

# The peak memory of `code`, in copies of the double matrix x.
expect_copies <- function(card, x, code, most) {
  copies <- peak_memory(card, code) / (8 * length(x))
  # A GPU's library asks for megabytes of workspace however small the matrix.
  testthat::expect_lt(copies, most + if (card$get_id() < 0) 0 else 2^26 / (8 * length(x)))
}
