test_that("every example compiles for a GPU", {
  for (name in c("add", "product", "partial_sums", "stencil")) {
    expect_match(compile_for_gpu(example_file("cu"), name)[1], "^read double")
    expect_match(compile_for_gpu(example_file("cl"), name)[1], "^read double")
  }
  for (type in c("int", "float", "double")) {
    want <- paste(c("read", "written"), type, c("x", "result"))
    expect_identical(compile_for_gpu(example_file("cl"), "signs", list(T = type)), want)
    expect_identical(compile_for_gpu(example_file("cu"), sprintf("signs<%s>", type))[1:2], want)
  }
  for (name in c("count", "shift", "scalars", "reverse", "maths")) {
    expect_match(compile_for_gpu(test_kernels(), name), "^written", all = FALSE)
  }
})

test_that("signatures are read through macros, conditionals, aliases and templates", {
  source <- '
    #include <math.h>
    #include <cuda/std/cstdint>
    #include <stdint.h>
    // __global__ void commented(int x) {}
    #if defined(WIDE) && WIDE * 2 > 3
    typedef double real;
    #elif 1
    using real = float;
    #endif
    #define MAKE(T, ...) extern "C" __global__ void fill_##T(T* __restrict__ x, __VA_ARGS__) {}
    MAKE(real, const real* const y, unsigned long long n)
    struct Pair { int a, b; };
    __global__ void declared(Pair);
    namespace inner {
    template <typename A, int N, class B = real>
    __global__ void __launch_bounds__(N) f(A const x[], float4* const y, B b, uint8_t, bool z) {
      y->x = M_PI;
    }
    }'
  expect_identical(
    compile_for_gpu(source, "fill_real", list(WIDE = 2)),
    c("written double x", "read double y", "scalar unsigned long n")
  )
  expect_identical(
    compile_for_gpu(source, "inner::f<int, 64>"),
    c("read int x", "written float y", "scalar float b", "scalar unsigned char arg4",
      "scalar bool z")
  )
  expect_error(compile_for_gpu(source), "`fill_real`, `inner::f`")
  expect_error(compile_for_gpu(source, "declared"), "no kernel `declared`")
  expect_error(compile_for_gpu(source, "inner::f"), "is a template")
})

test_that("what a GPU cannot compile is reported with its line", {
  refused <- function(source, text) {
    expect_error(compile_for_gpu(source, "", list(A = 1)), text, class = "fusemat_compile_error")
  }
  refused("\n__global__ void f(int* x) {\n  *x = oops;\n}", "source\\(3\\).*oops")
  refused("/*\n*/ kernel void f(global int* x) {\n  *x = oops;\n}", "source\\(3\\).*oops")
  refused("kernel void f(global int* x) {\n  float4 v;\n}", "line 2: OpenCL's vector types")
  refused("\n__global__ void f(int** x) {}", "line 2: the parameter `int \\* \\* x`")
  refused("kernel void f(image2d_t picture) {}", "image2d_t picture")
  refused("void f() {}", "defines no kernel")
  doubling <- sprintf("#define M%d M%d M%d", 1:40, 2:41, 2:41)
  refused(c(doubling, "__global__ void f() { M1 }"), "line 41: the macros expand")
})

test_that("source cut off anywhere is an error or a kernel", {
  source <- paste(test_kernels(), collapse = "\n")
  set.seed(1)
  for (end in sample(250:nchar(source), 8)) {
    result <- tryCatch(compile_for_gpu(substr(source, 1, end), "reverse"), fusemat_error = identity)
    expect_true(inherits(result, "fusemat_error") || length(result) == 3)
  }
})

test_that("files are read as editors save them", {
  path <- file.path(withr::local_tempdir(), "k.cl")
  text <- "#define N 1\nkernel void f() {}\n"
  read <- function(bytes, open = identity) {
    writeBin(bytes, path)
    sub("^#line[^\n]*\n", "", kernel_text(open(path)), useBytes = TRUE)
  }
  expect_identical(read(c(as.raw(c(0xef, 0xbb, 0xbf)), charToRaw(gsub("\n", "\r\n", text)))), text)
  expect_identical(read(charToRaw(gsub("\n", "\r", text))), text)
  wide <- iconv(text, "UTF-8", "UTF-16", toRaw = TRUE)[[1]]
  expect_error(read(wide), "UTF-16", class = "fusemat_argument_error")
  expect_identical(read(wide, function(path) file(path, encoding = "UTF-16")), text)
  writeBin(c(charToRaw("// caf"), as.raw(0xe9), charToRaw("\n__global__ void f(int n) {}")), path)
  expect_identical(compile_for_gpu(path), "scalar int n")
})

test_that("bad source and macros are refused before anything is compiled", {
  refused <- function(call, text) expect_error(call, text, class = "fusemat_argument_error")
  refused(gpukernel(strrep("{", 2^24 + 1)), "16 MB")
  refused(gpukernel("missing.cl"), "nor a file")
  for (source in list(1, NA_character_, NULL)) refused(gpukernel(source), "must be text")
  refused(gpukernel("f() {}", name = 1), "`name`")
  refused(gpukernel("f() {}", defines = list(1)), "named")
  for (value in list("1\n#error", "a\\", NA, 1:2)) {
    refused(gpukernel("f() {}", defines = list(N = value)), "`N` in `defines`")
  }
  expect_identical(
    macro_lines(list(A = 1e5, B = -0.5, C = TRUE)),
    c("#define A 100000", "#define B (-0.5)", "#define C 1")
  )
})
