# A tall value in R's memory, with any card objects in it downloaded.
gathered <- function(x) {
  statistics <- if (is_tall(x)) attributes(x)[startsWith(names(attributes(x)), "scaled:")]
  x <- back(x)
  for (name in names(statistics)) attr(x, name) <- back(statistics[[name]])
  x
}

# Rows in uneven blocks: an empty one, a single row, and fewer rows than most data have columns.
uneven_blocks <- function(x) {
  ends <- pmin(c(0, 0, 1, 3, NROW(x) %/% 3 + 3, NROW(x)), NROW(x))
  Map(function(first, count) rows_of(x, first + seq_len(count)), ends[-6], diff(ends))
}

# Every way to make a tall value in one process.
tall_kinds <- function(card) {
  list(
    resident = function(x, ...) gputall(uneven_blocks(x), cards = list(card, "host"), ...),
    streamed = function(x, ...) gputall(x, card, stream = TRUE, block_rows = NROW(x) %/% 3 + 1, ...)
  )
}

# Calls whose results on a tall `x` and `y` must be those on one card. MPI ranks run them too.
tall_matrix_cases <- alist(
  dim(x), length(x), colnames(x), x, y, exp(-x^2) * sign(x) + 2 * y, -x, !(x > 0), 1 / x,
  round(x, 2), log(abs(x), base = 3), x * seq_len(nrow(x)), is.finite(x / 0), pmax(x, y, 0.5),
  ifelse(x > 0, x, 0), pnorm(x, y, log.p = TRUE), sum(x), sum(x > 0), prod(1 + y / 50), range(x, 0),
  min(y), any(x > 2), all(x > 2), anyNA(x), mean(x), colSums(x), colMeans(x), rowSums(x),
  rowMeans(x), scale(x), scale(x, FALSE), scale(x, 1:5, FALSE), scale(y),
  sweep(x, 2, 1:5, "/"), sweep(x, 1, y), x[, 2], x[, c("e", "a")], x[c(40, 2, 2, 17), ], x[3, 2],
  x[y > 1, 1:2], y[-(3:50)], head(x, 3), cbind(1, x, y), x %*% (1:5), x %*% matrix(1:10, 5),
  drop(x %*% (1:5)), tcrossprod(x, matrix(1:10, 2)), crossprod(x), crossprod(x, y), y %*% x,
  y %*% y, matrix(1, 2, nrow(x)) %*% x, svd(x, 0, 0), lapply(svd(x), abs), abs(qr.R(qr(x))),
  abs(qr.Q(qr(x))), qr.coef(qr(x), y), qr.fitted(qr(x), y), qr.resid(qr(x), cbind(y, b = y^2)),
  qr.solve(x, y), log(base = 2, x = abs(y)), unname(colVars(x)), unname(colRanges(x)), rowMaxs(x)
)

# The same for the statistics. Each rank seeds its generator differently.
tall_model_cases <- alist(
  cov(x), cor(x, y), var(x), sd(y), cov(ifelse(x > 1.5, NA, x), use = "pairwise"),
  cor(ifelse(x > 4.5, NA, x), use = "complete"), mahalanobis(x, colMeans(x), cov(x)),
  lapply(prcomp(x, scale. = TRUE, rank. = 2), abs),
  lm.fit(cbind(x, twice = 2 * x[, 2]), y)[c("coefficients", "residuals", "rank", "df.residual")],
  lm.wfit(x, y, rep(0:2, 20), offset = x[, 1])[c("coefficients", "fitted.values", "df.residual")],
  glm.fit(x[, c(1, 3)], y > 0, family = binomial())[c("coefficients", "aic", "fitted.values")],
  unclass(kmeans(x, cbind(c(-4, 4, 4), -1:1, 0, 0, 0), 30, algorithm = "Lloyd")),
  withr::with_seed(1 + seed, unclass(kmeans(x, 2, nstart = 2, algorithm = "Lloyd")))
)
tall_cases <- c(tall_matrix_cases, tall_model_cases)

tall_data <- function() {
  withr::with_seed(1, {
    x <- matrix(rnorm(300), 60, dimnames = list(NULL, letters[1:5]))
    x[, 1] <- x[, 1] + rep(c(-4, 4), 30)
    list(x = x, y = drop(x %*% c(0.1, 1, 0, -1, 0.5)) + rnorm(60))
  })
}

# The value of each case, or its error's message.
run_cases <- function(cases, wrap, seed = 0) {
  data <- c(lapply(tall_data(), wrap), seed = seed)
  lapply(cases, function(case) tryCatch(gathered(eval(case, data)), error = conditionMessage))
}

expect_same_cases <- function(got, want, cases, kind) {
  for (k in seq_along(cases)) {
    label <- paste(kind, deparse1(cases[[k]]))
    expect_false(is.character(want[[k]]) && length(want[[k]]) == 1, label = label)
    expect_equal(got[[k]], want[[k]], tolerance = 1e-10, label = label)
  }
}
