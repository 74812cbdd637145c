# Short vectors of every type, with ties, names and missing values.
sample_vectors <- function() {
  list(
    c(2.5, -1, 8, 2.5, 0, 7), c(3, NA, 1, NaN, -Inf, 3, Inf), c(NaN, 1), c(NA_real_, NA), 0[0], 5,
    c(4L, -9L, 4L, 0L, 1L), c(4L, NA, 2L), 0L[0], c(TRUE, FALSE, TRUE), c(TRUE, NA, FALSE, FALSE),
    c(b = 2, a = NA, c = 1, d = 2),
    matrix(c(6, 1, 4, 1, 2, 3), 2, dimnames = list(c("u", "v"), NULL))
  )
}

# Small matrices of every type. Their numbers are exact in float.
sample_matrices <- function() {
  named <- function(m) `dimnames<-`(m, list(r = letters[1:3], k = head(LETTERS, ncol(m))))
  list(
    real = matrix(sample(-40:40, 20) / 4, 4),
    awkward = named(cbind(c(1, NA, 3), c(NA, NA, NA), c(2, 2, 5), c(Inf, 1, 0), c(NaN, 4, -1))),
    int = named(matrix(c(3L, -1L, 3L, NA, 7L, 2L, 0L, 5L, NA, NA, NA, 1L), 3)),
    logical = matrix(c(TRUE, FALSE, TRUE, NA, FALSE, FALSE), 2),
    row = matrix(c(2, 1, 3), 1)
  )
}

# expect_like_base() for each combination of the named lists in `...`, which are f's arguments. The
# first goes on the card.
expect_all_like_base <- function(f, ..., tolerance = 0, wrap = gpuarray) {
  choices <- list(...)
  grid <- expand.grid(lapply(choices, seq_along))
  for (row in seq_len(nrow(grid))) {
    arguments <- Map(`[[`, choices, grid[row, , drop = FALSE])
    others <- arguments[-1]
    expect_like_base(
      function(x) do.call(f, c(list(x), others)), arguments[[1]],
      tolerance = tolerance, wrap = wrap, info = substr(deparse1(arguments), 1, 400)
    )
  }
}
