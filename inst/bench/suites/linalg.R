# Factorisations and solvers, in double.

general <- function(m, n = m) function() list(normal(m, n))

positive_definite <- function(n) {
  function() {
    x <- normal(n, n)
    identity <- fusemat::gpumat(fusemat::card(), nrow(x), nrow(x))$fill_eye()
    list(tcrossprod(x) / nrow(x) + fusemat::gpuarray(identity))
  }
}

eigen_row <- function(n) {
  bench_row(
    paste0("eigen_", n), paste("`eigen`, symmetric, n =", n),
    positive_definite(n), function(a) eigen(a, symmetric = TRUE), c(best = 2)
  )
}

list(
  bench_row(
    "crossprod_thin", "`crossprod`, 4000000 x 64",
    general(4000000, 64), function(a) crossprod(a), c(best = 1.3)
  ),
  bench_row("chol_8192", "`chol`, n = 8192", positive_definite(8192), \(a) chol(a), c(best = 1)),
  bench_row(
    "chol_16384", "`chol`, n = 16384", positive_definite(16384), \(a) chol(a), c(best = 1.2)
  ),
  bench_row(
    "solve", "`solve(a, b)`, n = 16384",
    function() list(normal(16384, 16384), normal(16384, 1)), function(a, b) solve(a, b),
    c(best = 1.2)
  ),
  bench_row("inverse", "`solve(a)`, n = 8192", general(8192), function(a) solve(a), c(best = 1.2)),
  bench_row(
    "chol2inv", "`chol2inv`, n = 8192",
    function() lapply(positive_definite(8192)(), chol), function(r) chol2inv(r), c(best = 2.5)
  ),
  bench_row(
    "qr_tall", "`qr`, `qr.Q` and `qr.R`, 1000000 x 256", general(1000000, 256),
    function(a) {
      factors <- qr(a)
      list(qr.Q(factors), qr.R(factors))
    },
    c(best = 2.5)
  ),
  bench_row("svd", "`svd`, n = 4096", general(4096), function(a) svd(a), c(best = 5.5)),
  bench_row("svd_tall", "`svd`, 200000 x 1000", general(200000, 1000), \(a) svd(a), c(best = 2)),
  eigen_row(500),
  eigen_row(1000),
  eigen_row(2000),
  eigen_row(4000),
  bench_row(
    "eigen", "`eigen`, symmetric, n = 8192",
    positive_definite(8192), function(a) eigen(a, symmetric = TRUE), c(best = 1)
  ),
  bench_row(
    "eigen_values", "`eigen`, symmetric, values only, n = 8192",
    positive_definite(8192), \(a) eigen(a, symmetric = TRUE, only.values = TRUE), c(best = 1)
  ),
  bench_row(
    "eigen_top", "`eigs_sym(a, 32)`, n = 8192 (peers: all eigenpairs)",
    positive_definite(8192), function(a) fusemat::eigs_sym(a, 32), c(best = 5)
  )
)
