# Large products at default settings, which may use the int8 tensor cores.

square_rows <- function(type, targets) {
  Map(function(n, target) {
    bench_row(
      paste(type, n, sep = "_"), sprintf("`%%*%%`, n = %d, %s", n, type),
      function() list(normal(n, n, type), normal(n, n, type)), \(a, b) a %*% b, c(best = target)
    )
  }, c(4096, 8192, 16384), targets)
}

whole <- function(nrows, ncols, low, high, type) {
  x <- fusemat::gpumat(fusemat::card(), scaled(nrows), scaled(ncols))
  fusemat::gpuarray(floor(x$fill_runif(min = low, max = high + 1)), type)
}

genotype_row <- function(type) {
  bench_row(
    paste0("genotypes_", type), paste("`crossprod`, 100000 x 4096 of 0, 1 and 2,", type),
    function() list(whole(100000, 4096, 0, 2, type)), \(a) crossprod(a), c(best = 15)
  )
}

c(
  square_rows("float", c(2, 2.7, 3)),
  square_rows("double", c(1, 1.25, 1.6)),
  list(
    bench_row(
      "int", "`%*%`, n = 8192, ints in -100..100, exact (PyTorch: as double)",
      function() replicate(2, whole(8192, 8192, -100, 100, "int"), FALSE), \(a, b) a %*% b,
      c(best = 10)
    ),
    bench_row(
      "crossprod", "`crossprod`, 100000 x 4096",
      function() list(normal(100000, 4096)), \(a) crossprod(a), c(best = 2.2)
    ),
    genotype_row("int"),
    genotype_row("double")
  )
)
