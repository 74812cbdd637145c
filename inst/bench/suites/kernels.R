# Users' own kernels: the cost of a launch, and the run time of the text that CuPy is given too.

example <- function(name, ending = "cu") {
  fusemat::gpukernel(system.file("kernels", paste0("examples.", ending), package = "fusemat"), name)
}

output <- function(nrows, ncols) fusemat::gpumat(fusemat::card(), scaled(nrows), scaled(ncols))

launch_row <- function(id, language, ending, run) {
  bench_row(
    id, sprintf("1000 launches of %s on 256 elements", language),
    function() list(example("add", ending), normal(256, 1), output(256, 1)), run, max_ms = 12
  )
}

product_row <- function(id, language, ending) {
  bench_row(
    id, paste("Tiled product, 4096,", language),
    function() list(example("product", ending), normal(4096, 4096), output(4096, 4096)),
    function(product, a, c) product(a, a, c, nrow(a), nrow(a), nrow(a), .local = c(16, 16)),
    if (ending == "cu") c(cupy = 0.97)
  )
}

add_row <- function(id, language, ending, run) {
  inputs <- function() {
    list(example("add", ending), normal(16384, 8192), normal(16384, 8192), output(16384, 8192))
  }
  targets <- if (ending == "cu") c(cupy = 0.97)
  bench_row(id, paste("Vector add, 2^27,", language), inputs, run, targets)
}

list(
  launch_row("launch", "CUDA C++", "cu", function(add, a, sum) {
    n <- length(a)
    for (i in 1:1000) add(a, a, sum, n)
  }),
  launch_row("launch_opencl", "OpenCL C", "cl", \(add, a, sum) for (i in 1:1000) add(a, a, sum)),
  add_row("add", "CUDA C++", "cu", function(add, a, b, sum) add(a, b, sum, length(a))),
  add_row("add_opencl", "OpenCL C", "cl", function(add, a, b, sum) add(a, b, sum)),
  product_row("product", "CUDA C++", "cu"),
  product_row("product_opencl", "OpenCL C", "cl")
)
