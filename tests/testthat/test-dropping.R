for_each_card(function(card) {
  test_that("a loop leaves no thin product or product's operand behind", {
    m <- random_matrix(2000, 8)
    b <- random_matrix(8, 50)
    x <- gpuarray(m)
    local_paths(drop_temporaries = TRUE)
    step <- function(x, i) c(sum(exp((x - i) %*% b / 100)), sum(crossprod(x * i + 1)))
    peak <- peak_memory(card, got <- lapply(1:20, step, x = x))
    expect_lt(peak, 2 * 8 * 2000 * 50)
    expect_close(unlist(got), unlist(lapply(1:20, step, x = m)), 1e-13)
  })

  test_that("a dropped product comes back with the same bits, whatever became of its factors", {
    m <- random_matrix(300, 5)
    b <- random_matrix(5, 40)
    want <- back((gpuarray(m) * 0.3) %*% b)
    local_paths(drop_temporaries = TRUE)
    a <- gpumat(m)
    scaled <- a * 0.3
    y <- scaled %*% b
    expect_lte(growth(card, "memory_used", sum(y)), -8 * length(y))
    materialize(scaled)
    a$fill_zero()
    expect_identical(back(y[7, ]), want[7, ])
    expect_identical(back(y), want)

    target <- gpumat(gpuarray(m) %*% b)
    gc()
    expect_identical(back(target$scale(2)), back(gpuarray(m) %*% b) * 2)
  })

  test_that("products that feed each other form no chain", {
    w <- diag(4)[, c(2:4, 1)]
    start <- random_matrix(500, 4)
    local_paths(drop_temporaries = TRUE)
    h <- gpuarray(start)
    kernels <- growth(card, "kernels", {
      for (i in 1:100) h <- abs(h %*% w)
      got <- back(h)
    })
    expect_identical(got, abs(start))
    expect_lt(kernels, 400)
  })

  test_that("a kind of product that was needed twice is kept the next time", {
    x <- gpuarray(random_matrix(2101, 2))
    twice <- function() {
      y <- tcrossprod(x, x[1:2003, ])
      c(min(y), max(y))
    }
    kernels <- replicate(2, growth(card, "kernels", twice()))
    expect_gt(kernels[1], kernels[2])
  })
})
