has_opencl <- function() nrow(suppressMessages(opencl_devices())) > 0

skip_without_kernels <- function(card) {
  if (card$get_id() == -1) skip_if_not(has_opencl(), "the host card has no OpenCL runtime")
}

example_file <- function(ending) {
  system.file("kernels", paste0("examples.", ending), package = "fusemat", mustWork = TRUE)
}

example_kernel <- function(name, ending = "cl", type = "double") {
  gpukernel(example_file(ending), name, defines = list(T = type))
}

test_kernels <- function() readLines(test_path("fixtures", "kernels.cl"))

test_kernel <- function(name) gpukernel(test_kernels(), name)

# Compiles with NVRTC, which needs no GPU, and gives the parameters as "use type name".
compile_for_gpu <- function(source, name = "", defines = list()) {
  skip_if_not(cpp_built_with_cuda(), "fusemat was built without CUDA")
  about <- cpp_kernel_for_gpu(kernel_text(source, defines), name, 90L)
  paste(about$use, about$type, about$name)
}
