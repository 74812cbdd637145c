# Base R's everyday functions at 1e3, 1e6 and 1e8 elements. Each should be level with the best peer.

groups <- 100

# Each kind of input, given the number of elements.
makers <- list(
  normal = function(n) gpu_rnorm(scaled(n)),
  uniform = function(n) gpu_runif(scaled(n)),
  matrix = function(n) normal(n / columns(n), columns(n)),
  per_column = function(n) gpu_rnorm(scaled(columns(n))),
  group = function(n) gpu_sample(groups, scaled(n), replace = TRUE),
  row_group = function(n) gpu_sample(groups, scaled(n / columns(n)), replace = TRUE),
  size = function(n) scaled(n)
)

columns <- function(n) if (n > 1e3) 100 else 10

# `run`'s arguments are of the kinds in `...`.
rows_of <- function(id, run, ...) {
  kinds <- c(...)
  lapply(powers(), function(power) {
    bench_row(
      sprintf("%s_1e%d", id, power), sprintf("`%s`, 1e%d", deparse(body(run)), power),
      function() lapply(unname(makers[kinds]), function(make) make(10^power)), run, c(best = 1)
    )
  })
}

c(
  rows_of("ifelse", \(a, b) ifelse(a > 0, a, b), "normal", "normal"),
  rows_of("pmax", \(a, b) pmax(a, b), "normal", "normal"),
  rows_of("round", \(a) round(a, 2), "normal"),
  rows_of("atan2", \(a, b) atan2(a, b), "normal", "normal"),
  rows_of("lgamma", \(u) lgamma(u), "uniform"),
  rows_of("plogis", \(a) plogis(a), "normal"),
  rows_of("pnorm", \(a) pnorm(a), "normal"),
  rows_of("qnorm", \(u) qnorm(u), "uniform"),
  rows_of("pgamma", \(u) pgamma(8 * u, 2.5), "uniform"),
  rows_of("pbeta", \(u) pbeta(u, 2.5, 4.5), "uniform"),
  rows_of("sweep", \(x, v) sweep(x, 2, v), "matrix", "per_column"),
  rows_of("scale", \(x) scale(x), "matrix"),
  rows_of("max.col", \(x) max.col(x, "first"), "matrix"),
  rows_of("apply_max", \(x) apply(x, 1, max), "matrix"),
  rows_of("apply_softmax", \(x) apply(x, 2, \(v) exp(v) / sum(exp(v))), "matrix"),
  rows_of("rowVars", \(x) rowVars(x), "matrix"),
  rows_of("colSds", \(x) colSds(x), "matrix"),
  rows_of("rowMedians", \(x) rowMedians(x), "matrix"),
  rows_of("colMedians", \(x) colMedians(x), "matrix"),
  rows_of("sort", \(a) sort(a), "normal"),
  rows_of("order", \(a) order(a), "normal"),
  rows_of("rank", \(a) rank(a, ties.method = "first"), "normal"),
  rows_of("median", \(a) median(a), "normal"),
  rows_of("quantile", \(a) quantile(a, c(0.05, 0.5, 0.95)), "normal"),
  rows_of("which", \(a) which(a > 1), "normal"),
  rows_of("which.max", \(a) which.max(a), "normal"),
  rows_of("var", \(a) var(a), "normal"),
  rows_of("tabulate", \(g) tabulate(g, groups), "group"),
  rows_of("rowsum", \(x, g) rowsum(x, g), "matrix", "row_group"),
  rows_of("tapply", \(a, g) tapply(a, g, mean), "normal", "group"),
  rows_of("runif", \(n) gpu_runif(n), "size"),
  rows_of("rnorm", \(n) gpu_rnorm(n), "size"),
  rows_of("sample", \(n) gpu_sample(n), "size"),
  list(bench_row(
    "sort_2^27", "`sort(a)`, 2^27", function() list(makers$normal(2^27)), \(a) sort(a), c(best = 1)
  ))
)
