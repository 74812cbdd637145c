local_memory_limit <- function(card, spare, frame = parent.frame()) {
  gc()
  card$set_memory_limit(card$stats()$memory_used + spare)
  withr::defer(card$set_memory_limit(Inf), frame)
}

for_each_card(function(card) {
  megabyte <- 2^20

  test_that("an impossible allocation is a classed error, and the card works afterwards", {
    x <- gpumat(diag(2))
    for (extent in c(1e6, 4e8, 2e9)) {
      expect_error(gpumat(card, extent, extent), "cannot allocate", class = "fusemat_memory_error")
      expect_error(x$resize(extent, extent), class = "fusemat_memory_error")
      expect_identical(back(x %*% x), diag(2))
    }
  })

  test_that("dropped values are collected without a call to gc()", {
    x <- gpuarray(rep(1, megabyte / 8))
    local_memory_limit(card, 20 * megabyte)
    collections <- growth(card, "collections", for (i in 1:200) x <- materialize(x + 1))
    expect_identical(range(x), c(201, 201))
    expect_true(collections %in% 10:100)
  })

  test_that("values that have grown old are collected too", {
    local_memory_limit(card, 10 * megabyte)
    old <- gpuvec(card, megabyte)
    for (i in 1:3) gc()
    rm(old)
    expect_identical(gpuvec(1, megabyte)$sum(), megabyte)
  })

  test_that("a full card is an error that leaves every object intact", {
    x <- gpuvec(2, megabyte)
    kept <- gpuarray(x)
    pending <- kept + 1
    local_memory_limit(card, megabyte)
    for (action in expression(materialize(pending), x$scale(3), x$set(0, 5), x$rev(), cumsum(x))) {
      expect_error(eval(action), "are in use", class = "fusemat_memory_error")
    }
    expect_identical(c(sum(x), sum(kept), sum(pending)), c(2, 2, 3) * megabyte)
  })

  test_that("an object that fills most of the card can still be changed in place", {
    local_memory_limit(card, 10 * megabyte)
    x <- gpuvec(numeric(megabyte))
    expect_identical(
      x$set(0, 1)$fill_runif(1)$fill_val(2)$scale(3)$pow(2)$set(1, 0)$sum(), 36 * (megabyte - 1)
    )
  })

  test_that("in-place calls reuse their memory, and free() releases it at once", {
    x <- gpumat(card, 512, 256)$fill_val(1)
    expect_identical(peak_memory(card, x$scale(2)$set(1, 1, 5)$scale(3)), 0)
    expect_identical(sum(x), 6 * 512 * 256 + 9)
    expect_identical(growth(card, "memory_used", x$free()) <= -megabyte, TRUE)
    expect_identical(x$dim(), c(0L, 0L))
    y <- gpuvec(card, megabyte)
    expect_identical(growth(card, "memory_used", y$free()), -8 * megabyte)
    expect_lt(card$trim()$stats()$memory_cached, 256 * megabyte)
  })
})
