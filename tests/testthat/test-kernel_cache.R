# NVRTC needs no GPU, so these run wherever the package was built with CUDA.

skip_if_not(cpp_built_with_cuda(), "fusemat was built without CUDA")

kernel <- "__global__ void one(int* x) { *x = 1; }"

cache_files <- function() list.files(kernel_folders()[2], full.names = TRUE)
contents <- function(file) readBin(file, "raw", file.size(file))

test_that("a damaged file in the cache is replaced", {
  withr::local_envvar(R_USER_CACHE_DIR = withr::local_tempdir())
  compile_for_gpu(kernel)
  file <- cache_files()
  sound <- contents(file)
  flipped <- function(at) replace(sound, at, !sound[at])
  for (bytes in list(raw(), sound[1:16], sound[1:500], flipped(1), flipped(600), c(sound, sound))) {
    writeBin(bytes, file)
    compile_for_gpu(kernel)
    expect_identical(contents(file), sound)
  }
  unlink(file)
  dir.create(file)
  expect_identical(compile_for_gpu(kernel), "written int x")
})

test_that("a cache that cannot be written is done without", {
  locked <- withr::local_tempdir()
  withr::defer(Sys.chmod(locked, "700"))
  Sys.chmod(locked, "500")
  # Permissions do not stop root, but nobody can make a folder inside a file.
  for (folder in c(locked, withr::local_tempfile(lines = ""))) {
    withr::local_envvar(R_USER_CACHE_DIR = folder)
    expect_identical(compile_for_gpu(kernel), "written int x")
  }
})

test_that("processes can share a cache, and prune it as they go", {
  skip_if_not_installed("callr")
  withr::local_envvar(R_USER_CACHE_DIR = withr::local_tempdir())
  kernels <- sprintf("__global__ void k%d(int* x) { *x = 1; }", 1:4)
  dir.create(kernel_folders()[2], recursive = TRUE)
  old <- file.path(kernel_folders()[2], paste0(1:999, ".kernel"))
  file.create(old)
  Sys.setFileTime(old, Sys.time() - 3600)
  children <- replicate(2, callr::r_bg(args = list(kernels), function(kernels) {
    sapply(kernels, function(text) asNamespace("fusemat")$cpp_kernel_for_gpu(text, "", 90L)$kernel)
  }))
  for (child in children) expect_identical(unname(child$wait()$get_result()), paste0("k", 1:4))
  expect_lt(length(cache_files()), 600)

  # Had any been damaged, using it would replace it.
  written <- setdiff(cache_files(), old)
  before <- lapply(written, contents)
  for (text in kernels) cpp_kernel_for_gpu(text, "", 90L)
  expect_length(written, 4)
  expect_identical(lapply(written, contents), before)
})
