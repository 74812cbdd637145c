# Programs that between them use every kind of instruction, layout and sink.
assorted_programs <- function(x, counts) {
  list(
    exp(-0.5 * (x - 1)^2) * sign(x) + 2 * x, sum((x - 0.25)^2), rowSums(x * 3),
    colMeans(t(x) + 1, na.rm = TRUE),
    t(x) * 2, x + t(gpuarray(t(as.matrix(x)))), max(counts %/% 3L), prod(x / 9 + 1),
    (counts > 2L) & !is.na(x),
    gpuarray(x, "float") / 3 + counts, x - rowMeans(x), gpumat(x)$fill_rnorm(1)
  )
}

for_each_card(function(card) {
  test_that("a chain is one kernel, and allocates its result and nothing else", {
    a <- rnorm(1e5)
    b <- rnorm(1e5)
    x <- gpuarray(a)
    y <- gpuarray(b)
    chain <- function(a, b) exp(-0.5 * (a - b)^2) * sign(a) + 2 * b
    expect_identical(growth(card, "kernels", materialize(chain(x, y))), 1)
    expect_identical(peak_memory(card, materialize(chain(x, y))), 8e5)
    expect_identical(growth(card, "kernels", sum((x - y)^2)), 1)
    expect_lt(peak_memory(card, sum((x - y)^2)), 8e3)
    expect_close(chain(x, y), chain(a, b), 1e-15)
  })

  test_that("fusing changes no result", {
    x <- gpuarray(random_matrix(67, 45))
    steps <- function() back(list((x * 1.1 + 0.3) * x - x / 7, gpuarray(x, "float") * 1.1 + 0.3))
    expect_identical(withr::with_options(list(fusemat.lazy = FALSE), steps()), steps())
  })

  test_that("a costly value that keeps being used is stored", {
    x <- gpuarray(runif(1000))
    shared <- exp(sin(x)) + log(cos(x))^3
    want <- sum(shared)
    expect_identical(peak_memory(card, for (i in 1:5) got <- sum(shared)) >= 8000, TRUE)
    expect_identical(growth(card, "kernels", materialize(shared)), 0)
    expect_equal(got, want)
  })

  test_that("long loops keep their graphs small", {
    walk <- function(x) {
      for (i in 1:3000) x <- x * 0.9995 + 1 / i
      x
    }
    fold <- function(x) {
      for (i in 1:60) x <- (x + t(x) * 0.5) / 2 + 1:5
      x
    }
    expect_like_base(walk, random_matrix(12, 5))
    expect_like_base(fold, random_matrix(5, 5))
    expect_like_base(function(...) Reduce(`+`, rep(list(...), 3)), 1:3, 4:6, 7:9)
    columns <- lapply(1:100, function(i) gpuarray(c(i, 1)))
    expect_identical(back(Reduce(`+`, columns)), c(5050, 100))
  })

  test_that("random graphs of transposes, reshapes and recycling match base R", {
    for (trial in 1:60) {
      extents <- sample(c(1, 2, 6, 12, 35, 210), 2, TRUE)
      moves <- sample(6, 7, TRUE)
      divisors <- which(prod(extents) %% 1:210 == 0)
      sizes <- divisors[sample(length(divisors), 7, TRUE)]
      shuffle <- function(x) {
        start <- x
        for (k in seq_along(moves)) {
          x <- switch(moves[k],
            t(x), `dim<-`(x, c(sizes[k], length(x) / sizes[k])), x - seq_len(sizes[k]),
            x + `dim<-`(start, dim(x)), x - rowSums(x > 0), t(t(x) * colSums(x < 0) %% 3)
          )
        }
        list(sum(x), rowSums(x), x)
      }
      local_paths(store_shared = c(TRUE, FALSE, NA)[trial %% 3 + 1])
      expect_like_base(
        shuffle, matrix(sample(-9:9, prod(extents), TRUE) / 2, extents[1]), info = trial
      )
    }
  })

  test_that("a run of updates writes in place, and earlier values stay as they were", {
    want <- list(as.double(1:20000))
    got <- list(gpuarray(want[[1]]))
    copied <- peak_memory(card, for (i in 1:40) {
      want[[i + 1]] <- replace(want[[i]], i + c(0, 3), want[[i]][i + 1:2] * 2)
      values <- cpp_window(got[[i]], steps(2, offset = i)) * 2
      got[[i + 1]] <- cpp_replace_window(got[[i]], steps(2, offset = i - 1, down = 3), values)
    })
    expect_lt(copied, 2 * 160000)
    for (i in sample(41)) expect_identical(back(got[[i]]), want[[i]])
  })
})

test_that("generated kernels compile, which needs no GPU", {
  skip_if_not(cpp_built_with_cuda())
  host <- card("host")
  withr::local_options(fusemat.card = host)
  x <- gpuarray(random_matrix(300, 40))
  counts <- gpuarray(matrix(1:12000, 300))
  local_paths(compile_for_gpu = TRUE)
  expect_gte(growth(host, "compiles", back(assorted_programs(x, counts))), 12)
})

test_that("the GPU's interpreter and its generated kernels agree bit for bit", {
  skip_if_not(fml_gpu())
  gpu <- card(0)
  withr::local_options(fusemat.card = gpu)
  for (shape in list(c(5, 70001), c(9001, 130))) {
    x <- gpuarray(replace(random_matrix(shape[1], shape[2]), 7, 0))
    counts <- gpuarray(matrix(sample(c(1:9, NA), prod(shape), TRUE), shape[1]))
    local_paths(compile = FALSE)
    interpreted <- back(assorted_programs(x, counts))
    local_paths(compile = TRUE)
    expect_true(identical(back(assorted_programs(x, counts)), interpreted))
  }
})

test_that("generated kernels keep the rules for NA, and divide exactly, where they hurry", {
  skip_if_not(fml_gpu())
  withr::local_options(fusemat.card = card(0))
  local_paths(compile = TRUE)
  odd <- c(NA, NaN, Inf, -Inf, 0, -0, 5e-324, 1e-310, 1e-200, 1e200, .Machine$double.xmax)
  m <- matrix(rnorm(1.2e6) * 10^runif(1.2e6, -3, 3), 12000)
  m[sample(length(m), 20000)] <- rep_len(odd, 20000)
  x <- gpuarray(m)
  for (divisor in c(3, 0.02, 2 - 2^-52, -1e-130, 1e300, 0, Inf, NA)) {
    same_bits <- identical(back(-abs(x) / divisor), -abs(m) / divisor, num.eq = FALSE)
    expect_true(same_bits, info = divisor)
  }
  scales <- c(odd[-(1:2)], runif(91))
  expect_true(identical(back(sweep(x + 1, 2, scales, "/")), sweep(m + 1, 2, scales, "/")))
  expect_true(identical(back((x * 2 + 1) * 3 > 4), (m * 2 + 1) * 3 > 4))
  expect_silent(back(sqrt(abs(x) * 2 + 1)))
  expect_warning(back(sqrt(-abs(x) * 2 + 1)), "NaNs produced")
})

test_that("a new constant or size compiles nothing, and a new process finds kernels on disk", {
  skip_if_not(fml_gpu())
  count_compiles <- function() {
    asNamespace("fusemat")$cpp_set_path("compile", TRUE)
    values <- vapply(1:3, function(i) sum(tanh(gpuarray(numeric(1000 * i), card = 0)) + i), 0)
    c(values, card(0)$stats()$compiles)
  }
  cache <- withr::local_tempdir()
  run <- function() in_new_process(count_compiles, env = c(R_USER_CACHE_DIR = cache))
  expect_identical(run(), c(1000, 4000, 9000, 1))
  expect_identical(run(), c(1000, 4000, 9000, 0))
  kernel <- list.files(cache, recursive = TRUE, full.names = TRUE)
  writeBin(readBin(kernel, "raw", 500), kernel)
  expect_identical(run(), c(1000, 4000, 9000, 1))
})
