# Transfers, element-wise work, reductions and plain products.

# 2^27 elements: 1 GiB of doubles.
big <- function(type = "double") normal(16384, 8192, type)

# The float variants have no targets.
elementwise_rows <- function(type) {
  row <- function(id, label, arity, run, targets = NULL) {
    bench_row(
      paste0(id, "_", type), sprintf("`%s`, 2^27, %s", label, type),
      function() replicate(arity, big(type), simplify = FALSE), run,
      if (type == "double") targets
    )
  }
  chain <- function(a, b) exp(-0.5 * (a - b)^2) * sign(a) + 2 * b
  list(
    row("sign", "sign(a)", 1, function(a) sign(a), c(best = 0.95)),
    row("axpy", "axpy(2, a, b)", 2, function(a, b) fusemat::axpy(2, a, b), c(best = 0.95)),
    row("chain", deparse(body(chain)), 2, chain, c(eager = 5, jit = 1.1)),
    row("sum", "sum((a - b)^2)", 2, function(a, b) sum((a - b)^2), c(eager = 2.8, jit = 1.2)),
    row("cumsum", "cumsum(a)", 1, function(a) cumsum(a))
  )
}

shape_rows <- function(shape, m, n, type = "double") {
  row <- function(name, run) {
    bench_row(
      paste(name, shape, type, sep = "_"), sprintf("`%s`, %d x %d, %s", name, m, n, type),
      function() list(normal(m, n, type)), run
    )
  }
  list(row("t", \(a) t(a)), row("rowSums", \(a) rowSums(a)), row("colSums", \(a) colSums(a)))
}

product_rows <- function(shape, m, k = m, n = m) {
  lapply(c("double", "float"), function(type) {
    bench_row(
      paste("product", shape, type, sep = "_"),
      sprintf("`%%*%%`, %d x %d by %d x %d, %s, emulation off", m, k, k, n, type),
      function() {
        options(fusemat.emulate = FALSE)
        list(normal(m, k, type), normal(k, n, type))
      },
      function(a, b) a %*% b,
      c(torch = 0.97)
    )
  })
}

c(
  list(
    bench_row(
      "upload", "Upload 1 GiB from an R matrix",
      function() list(as.matrix(big())), function(a) fusemat::gpuarray(a), c(best = 5)
    ),
    bench_row(
      "download", "Download 1 GiB into a new R matrix",
      function() list(big()), function(a) as.matrix(a), c(best = 10)
    ),
    bench_row(
      "small", "2000 operations on 32 x 32",
      function() list(normal(32, 32)),
      function(a) {
        for (i in 1:1000) a <- a * 0.5 + a
        a
      },
      c(best = 2)
    )
  ),
  elementwise_rows("double"),
  elementwise_rows("float"),
  shape_rows("tall", 4000000, 32),
  shape_rows("wide", 32, 4000000),
  shape_rows("odd", 11587, 11579),
  shape_rows("odd", 11587, 11579, "float"),
  product_rows("1024", 1024),
  product_rows("4096", 4096),
  product_rows("8192", 8192),
  product_rows("odd", 4099, 3001, 5003),
  product_rows("thin", 1000000, 128, 64),
  product_rows("vector", 16384, 16384, 1)
)
