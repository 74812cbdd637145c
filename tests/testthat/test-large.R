# Counts that pass 32 bits.

local_large_gpu <- function(frame = parent.frame()) {
  skip_if(nzchar(Sys.getenv("FUSEMAT_SANITIZER")), "a sanitizer is too slow for 2^32 elements")
  skip_if_not(fml_gpu() && card(0)$trim()$valid_card() && cpp_card_free_bytes(0L) > 76 * 2^30,
              "no GPU has 76 GB free")
  withr::local_options(fusemat.card = 0, fusemat.fallback = "error", .local_envir = frame)
  withr::defer(card(0)$trim(), frame)
}

for (n in c(2^31, 2^32) + 5) {
  test_that(sprintf("vectors of %.0f elements are right", n), {
    local_large_gpu()
    # Other tests may be running beside this one, so garbage must not fill the card.
    card(0)$set_memory_limit(72 * 2^30)
    withr::defer(card(0)$set_memory_limit(Inf))
    at <- c(3, 2^31 - 1, 2^31 + 1, n - 1, n)
    x <- gpu_constant(0L, n, "int")
    x[at] <- 1:5
    ends <- function(y) as.vector(y[at])
    expect_identical(c(length(x), sum(x), which.max(x), mean(x)), c(n, 15, n, 15 / n))
    expect_identical(ends(materialize(x * 2L + 1L)), 1:5 * 2L + 1L)
    expect_identical(sum(x + 1L), n + 15)
    expect_identical(ends(cumsum(x)), cumsum(1:5))
    expect_identical(as.vector(which(x > 0L)), at)
    expect_identical(as.vector(x[x > 0L]), 1:5)
    expect_identical(as.vector(x[gpuarray(at)]), 1:5)
    expect_identical(as.vector(x[(n - 2):n]), c(0L, 4L, 5L))
    expect_identical(as.vector(materialize(rev(x))[n + 1 - at]), 1:5)
    expect_identical(gpuvec(x)$set(n - 1, 9)$get(n - 1), 9)

    skip_if(cards()$memory[cards()$id < 0] < 64 * 2^30, "the host has less than 64 GB")
    copy <- as.vector(x)
    expect_identical(copy[at], 1:5)
    expect_identical(sum(gpuarray(copy) != x), 0L)
  })
}

test_that("matrices of more than 2^32 elements are right", {
  local_large_gpu()
  rows <- 70000
  cols <- 65000
  x <- gpuarray(gpumat(card(), rows, cols, "float")$fill_val(1)$set(rows - 1, cols - 1, 3))
  last_two <- function(y) as.vector(y[length(y) - 1:0])
  expect_identical(last_two(rowSums(x)), cols + c(0, 2))
  expect_identical(last_two(colSums(x)), rows + c(0, 2))
  expect_identical(last_two(x[, cols]), c(1, 3))
  expect_identical(last_two(materialize(t(x))), c(1, 3))
  expect_identical(last_two(x %*% rep(1, cols)), cols + c(0, 2))
  for (emulate in c(FALSE, TRUE)) {
    gc()
    local_paths(emulate = emulate)
    expect_identical(last_two(x %*% gpu_constant(1, c(cols, 512), "float")), cols + c(0, 2))
    outer <- tcrossprod(x[, cols - 511:0], x[rows - cols + seq_len(cols), cols - 511:0])
    expect_identical(last_two(outer), c(514, 520))
    rm(outer)
  }
})
