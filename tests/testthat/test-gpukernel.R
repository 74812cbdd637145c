for_each_card(function(card) {
  for (ending in c("cl", if (card$get_id() >= 0) "cu")) {
    cuda <- ending == "cu"
    # CUDA kernels are told their bounds.
    launch <- function(kernel, ..., bounds) do.call(kernel, c(list(...), if (cuda) bounds))

    test_that(paste("vector addition and signs match base R in", ending), {
      skip_without_kernels(card)
      a <- rnorm(1009)
      sum <- gpuvec(card, 1009)
      add <- example_kernel("add", ending)
      expect_identical(launch(add, a, gpuarray(a) * 2, sum, bounds = 1009), sum)
      expect_identical(sum$to_robj(), a + a * 2)
      for (type in c("int", "float", "double")) {
        signs <- example_kernel(if (cuda) sprintf("signs<%s>", type) else "signs", ending, type)
        result <- gpumat(card, 3, 3, type = type)
        launch(signs, gpuarray(-4:4, type), result, bounds = 9)
        expect_equal(result$to_robj(), matrix(sign(-4:4), 3))
      }
    })

    test_that(paste("a tiled product, a reduction and a stencil match base R in", ending), {
      skip_without_kernels(card)
      a <- random_matrix(37, 21)
      b <- random_matrix(21, 50)
      c <- gpumat(card, 37, 50)
      example_kernel("product", ending)(a, b, c, 37, 21, 50, .local = c(16, 16))
      expect_close(c, a %*% b)

      sums <- gpuvec(card, 3)
      memory <- if (cuda) list(.shared = 64 * 8) else list(scratch = 64)
      arguments <- list(a, sums, length(a), .groups = 3, .local = 64)
      do.call(example_kernel("partial_sums", ending), c(arguments, memory))
      expect_close(sums, as.vector(tapply(a, (seq_along(a) - 1) %/% 64 %% 3, sum)))

      smooth <- gpumat(card, 37, 21)
      launch(example_kernel("stencil", ending), a, smooth, bounds = dim(a))
      i <- 2:36
      j <- 2:20
      a[i, j] <- (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]) / 4
      expect_close(smooth, a)
    })
  }

  test_that("a global size runs exactly that many work items", {
    skip_without_kernels(card)
    count <- test_kernel("count")
    for (global in list(0, 1, 257, c(33, 5), c(3, 7, 11))) {
      for (local in list(NULL, 16)) {
        seen <- gpuvec(card, 300, "int")
        total <- gpuvec(card, 1, "int")
        count(seen, total, .global = global, .local = local)
        expect_identical(seen$to_robj(), length(global) * (1:300 <= prod(global)))
        expect_identical(total$get(0), prod(global))
      }
    }
  })

  test_that("scalars, local memory and built-in functions work", {
    skip_without_kernels(card)
    out <- gpuvec(card, 7)
    test_kernel("scalars")(out, -3L, 2^32 - 1, -2^40, TRUE, 0.1, gpuarray(pi), 5)
    expect_identical(out$to_robj(), c(-3, 2^32 - 1, -2^40, 1, to_float(0.1), pi, 5))
    expect_identical(test_kernel("reverse")(as_gpuvec(card, 1:8), 5, 4)$to_robj(), c(4:1, 8:5) + 0)
    v <- c(-2.5, -0.5, 0, 0.25, 3.5, 1, 2)
    want <- pmin(pmax(v, -1), 1) + v + (2 - v) / 4 + v^2 + pi + (v >= 0) + v^3 + sqrt(abs(v)) +
      pmin(v, 0.5) + pmax(trunc(v), 0) + 5
    expect_close(test_kernel("maths")(v, out), want)
  })

  test_that("a launch changes its object in place, and nothing else", {
    skip_without_kernels(card)
    shift <- test_kernel("shift")
    y <- gpuvec(c(a = 1, b = 2, c = 3))
    same <- y
    others <- list(gpuarray(y), y * 10, y$dupe())
    shift(y, y, 3)
    expect_identical(back(same), c(a = 3, b = 5, c = 4))
    expect_identical(lapply(others, as.vector), list(c(1, 2, 3), c(10, 20, 30), c(1, 2, 3)))
    expect_identical(test_kernel("twice")(y, y)$to_robj(), c(8, 12, 10))

    local_paths(undo_records = TRUE)
    older <- replace(gpuarray(c(1, 2, 3)), 1, 7)
    y <- gpuvec(replace(older, 2, 8))
    gc()
    shift(data.frame(x = 1:3), y, 3)
    expect_identical(y$to_robj(), c(9, 11, 4))
    expect_identical(back(older), c(7, 2, 3))
  })

  test_that("a warm launch compiles, copies and allocates nothing", {
    skip_without_kernels(card)
    x <- materialize(gpuarray(rnorm(1000)))
    y <- gpuvec(card, 1000)
    test_kernel("shift")(x, y, 1000)
    for (statistic in c("compiles", "bytes_to_r", "bytes_from_r")) {
      expect_identical(growth(card, statistic, test_kernel("shift")(x, y, 1000)), 0)
    }
    expect_identical(peak_memory(card, test_kernel("shift")(x, y, 1000)), 0)
  })

  test_that("a wrong argument is named, and nothing changes", {
    skip_without_kernels(card)
    shift <- test_kernel("shift")
    y <- gpuvec(c(1, 2))
    wrong <- function(call, text) expect_error(call, text, fixed = TRUE, class = "fusemat_error")
    wrong(shift(1:2, y), "`n` is missing")
    wrong(shift(1:2, y, 2, 3), "takes x, y, n,")
    wrong(shift(1:2, gpuarray(y), 2), "`y` is written")
    wrong(shift(1:2, card, 2), "`y` is written")
    wrong(shift(gpuarray(1:2), y, 2), "`x` has type int")
    wrong(shift(1:2, gpuvec(1:2), 2), "`y` has type int")
    wrong(shift("a", y, 2), "`x` must hold numbers")
    wrong(shift(1:2, y, y), "`n` must be a single number")
    for (n in list(0.5, NA, 2^31)) wrong(shift(1:2, y, n), "`n` must be a whole number")
    for (size in list(-1, NA, 1:4, "a")) wrong(shift(1:2, y, 2, .global = size), "`.global` must")
    for (size in c(0, 1e6)) wrong(shift(1:2, y, 2, .local = size), "`.local` must")
    wrong(shift(1:2, y, 2, .groups = 1), "`.groups` goes with")
    wrong(shift(1:2, y, 2, .shared = 8), "`.shared` is for CUDA")
    wrong(test_kernel("scalars")(y, 1, 1, 1, 1, 1, 1, 0.5), "`g` must hold whole numbers")
    wrong(test_kernel("count")(gpuvec(1:2), gpuvec(1L)), "`.global` is needed")
    reverse <- test_kernel("reverse")
    wrong(reverse(y, 4, 4, .global = 2), "must be a multiple")
    wrong(reverse(y, 4, 4, .local = 2), "which the kernel requires")
    wrong(reverse(y, 0, 4), "`first` is local memory")
    wrong(reverse(y, 4, 1e9), "bytes of local memory")
    if (card$get_id() >= 0) wrong(shift(gpuarray(1, card = "host"), y, 2), "`x` is on the host")
    expect_identical(y$to_robj(), c(1, 2))
  })

  test_that("a compile error has the source's own line number", {
    skip_without_kernels(card)
    source <- "kernel void f(global int* x) {\n  { local int a[\n2]; }\n  x[0] = N + oops;\n}"
    expect_error(
      gpukernel(source, defines = list(N = 1)), "source[:(]4[:)].*oops",
      class = "fusemat_compile_error"
    )
  })

  test_that("a kernel prints its signature, and survives saving", {
    skip_without_kernels(card)
    shift <- unserialize(serialize(test_kernel("shift"), NULL))
    expect_output(print(shift), "shift(const double* x, double* y, int n)", fixed = TRUE)
    expect_identical(shift(1:2, gpuvec(card, 2), 2)$to_robj(), c(2, 1))
  })

  test_that("a faulting kernel is an error that R and the host's objects survive", {
    skip_if(checks_gpu(), "the sanitizer would report the fault")
    skip_without_kernels(card)
    skip_if_not_installed("callr")
    seen <- in_new_process(source = test_kernels(), id = card$get_id(), function(source, id) {
      kept <- gpuvec(c(1, 2), card = "host")
      x <- if (id < 0) kept else gpuvec(card(id), 2)
      poke <- gpukernel(source, "poke", id)
      list(tryCatch(poke(x, 2^44)$to_robj(), error = identity), sum(kept * 2))
    })
    expect_s3_class(seen[[1]], "fusemat_device_error")
    expect_match(conditionMessage(seen[[1]]), "has faulted")
    expect_identical(seen[[2]], 6)
  })
})

test_that("a GPU gives a kernel more than 48 KB of shared memory, and exact default blocks", {
  skip_if_not(fml_gpu())
  withr::local_options(fusemat.card = 0)
  sums <- gpuvec(card(), 1)
  example_kernel("partial_sums", "cu")(1:100, sums, 100, .groups = 1, .local = 32, .shared = 60000)
  expect_identical(sums$to_robj(), 5050)
  count <- gpukernel("__global__ void count(int* total) { atomicAdd(total, 1); }")
  expect_identical(count(gpuvec(0L), .global = 1001)$to_robj(), 1001L)
})

test_that("the host card catches stray writes and interrupts, and then goes on", {
  skip_without_kernels(card("host"))
  withr::local_options(fusemat.card = "host")
  poke <- test_kernel("poke")
  x <- gpuvec(c(5, 6))
  expect_error(poke(x, 2), "past the end of `x`", class = "fusemat_device_error")
  expect_error(poke(x, -1), "before the start of `x`", class = "fusemat_device_error")
  spin <- test_kernel("spin")
  setTimeLimit(elapsed = 1, transient = TRUE)
  expect_error(spin(gpuvec(0:1), .global = 1), "time limit")
  setTimeLimit()
  forked <- parallel::mccollect(parallel::mcparallel(poke(x, 0)$to_robj()))
  expect_identical(forked[[1]], c(1, 6))
  expect_identical(poke(x, 1)$to_robj(), c(5, 1))
})

test_that("OpenCL devices are listed and can be chosen", {
  skip_without_kernels(card("host"))
  devices <- opencl_devices()
  expect_true(all(devices$memory > 0 & devices$group_size > 0 & nzchar(devices$platform)))
  poke <- gpukernel(test_kernels(), "poke", device = devices$id[devices$has_double][1])
  expect_identical(poke(gpuvec(0, card = "host"), 0)$to_robj(), 1)
  expect_error(gpukernel(test_kernels(), "poke", device = nrow(devices)), "no OpenCL device")
})

test_that("the host card says that it cannot run CUDA, or has no OpenCL runtime", {
  expect_error(gpukernel(example_file("cu"), "add", "host"), "CUDA", class = "fusemat_card_error")
  skip_if_not_installed("callr")
  no_vendors <- c(OCL_ICD_VENDORS = withr::local_tempdir())
  problem <- in_new_process(source = test_kernels(), env = no_vendors, function(source) {
    tryCatch(gpukernel(source, "poke", "host"), fusemat_opencl_error = conditionMessage)
  })
  expect_match(problem, "pocl-opencl-icd")
})
