for_each_card(function(card) {
  test_that("constants, identities and sequences match base R and upload nothing", {
    uploaded <- growth(card, "bytes_from_r", {
      expect_identical(back(gpu_constant(2L, 3)), rep(2L, 3))
      expect_identical(back(gpu_constant(NA, 2:4, "float")), array(NA_real_, 2:4))
      for (n in 0:3) expect_identical(back(gpu_identity(n)), diag(1, n))
      expect_identical(back(gpu_identity(2, "logical")), diag(2) == 1)
      for (given in list(
        list(1, 5), list(3, -2), list(0.5, 3), list(2, 2), list(1L, 9L, by = 3L),
        list(0, 1, by = 0.1), list(1, 0, by = -0.3), list(0, 0.3, by = 0.1),
        list(0, 1, length.out = 5)
      )) {
        expect_identical(back(do.call(gpu_seq, given)), do.call(seq, given))
      }
    })
    expect_equal(uploaded, 0)
    expect_lt(peak_memory(card, sum(gpu_runif(1e6) * gpu_seq(1, 1e6))), 1e6)
  })

  test_that("random values follow the seed and have the right distribution", {
    seeded <- function(code) withr::with_seed(7, back(code))
    expect_identical(seeded(gpu_runif(5)), seeded(gpu_runif(5)))
    expect_false(any(back(gpu_runif(5) == gpu_runif(5))))
    expect_gt(ks.test(back(gpu_runif(2e4, -1, 3)), "punif", -1, 3)$p.value, 1e-3)
    expect_gt(ks.test(back(gpu_rnorm(2e4, 5, 2)), "pnorm", 5, 2)$p.value, 1e-3)
    expect_identical(back(gpu_rnorm(c(2, 2), gpuarray(1:2), 0, "float")), matrix(c(1, 2), 2, 2))
    expect_identical(back(floor(gpu_runif(3, 1:3, 2:4))), c(1, 2, 3))
    expect_identical(seeded(gpuvec(card, 4)$fill_runif()), seeded(gpu_runif(4)))
  })

  test_that("every card draws the host's stream", {
    draws <- function(card) {
      withr::with_seed(3, back(list(
        gpu_runif(999, card = card), gpu_rnorm(999, card = card), gpu_sample(999, card = card),
        gpu_sample(1e6, 99, card = card), gpu_sample(9, 99, TRUE, 1:9, card),
        gpu_sample(9, 4, FALSE, 1:9, card)
      )))
    }
    expect_equal(draws(card), draws("host"), tolerance = 1e-14)
  })

  test_that("samples are fair, with and without replacement and weights", {
    fits <- function(draws, prob) {
      expect_gt(chisq.test(tabulate(draws, length(prob)), p = prob, rescale.p = TRUE)$p.value, 1e-3)
    }
    fits(back(gpu_sample(7, 2e4, TRUE)), rep(1, 7))
    fits(back(gpu_sample(5, 2e4, TRUE, prob = 5:1)), 5:1)
    fits((back(gpu_sample(1e5, 2e4)) - 1) %/% 1e4 + 1, rep(1, 10))
    fits(back(gpu_sample(3e5, 3000, prob = rep(c(1, 2, 4), 1e5)) - 1L) %% 3 + 1, c(1, 2, 4))
    expect_identical(sort(back(gpu_sample(1000))), 1:1000)
    expect_identical(anyDuplicated(back(gpu_sample(4000, 1000))), 0L)
    expect_setequal(back(gpu_sample(5, 200, TRUE, gpuarray(c(0, 1, 0, 3, 0)))), c(2, 4))
    expect_setequal(back(gpu_sample(4, 2, prob = c(0, 1, 0, 3))), c(2, 4))
    expect_identical(sort(back(gpu_sample(c(a = 0.5, b = 2)))), c(a = 0.5, b = 2))
    expect_identical(back(gpu_sample(0L[0])), 0L[0])
    expect_lt(peak_memory(card, expect_gt(max(gpu_sample(1e12, 50)), 2^31)), 1e6)
  })

  test_that("bad arguments are classed errors", {
    calls <- alist(
      gpu_constant(1:2, 3), gpu_constant(1, -1), gpu_constant(1, NULL), gpu_identity(1.5),
      gpu_seq(1, Inf), gpu_seq(1, 5, by = -1), gpu_seq(1, 5, 0), gpu_seq(1, 5, 1, 5),
      gpu_runif(2, 1, 0), gpu_runif(2, type = "int"), gpu_rnorm(2, sd = -1), gpu_rnorm(2, NA),
      gpu_sample(3, 4), gpu_sample(letters), gpu_sample(3, prob = 1:2),
      gpu_sample(2, prob = c(1, 0)), gpu_sample(2, 1, prob = c(NA, 1))
    )
    for (call in calls) expect_error(eval(call), class = "fusemat_error")
  })

  test_that("the generator gives Philox2x32-10's published first value", {
    first <- gpuvec(card, 1)$fill_runif(0)$get(0)
    expect_identical(first, (0x6cd10df2 * 2^20 + 0xff1da + 0.5) / 2^52)
  })

  test_that("a large shuffle is a permutation with no pattern", {
    is_even <- function(bins) expect_gt(chisq.test(c(table(bins)))$p.value, 1e-3)
    for (total in c(4096, 4225, 50021)) {
      shuffle <- back(gpu_sample(total))
      expect_identical(sort(shuffle), seq_len(total))
      part <- (8 * (shuffle - 1)) %/% total
      is_even(part + 8 * ((8 * (seq_len(total) - 1)) %/% total))
      is_even(part[-1] + 8 * part[-total])
      is_even(diff(shuffle) %% (floor(sqrt(total)) + 1))
    }
    pairs <- replicate(400, back(gpu_sample(4096, 2)) - 1) %/% 1024
    is_even(pairs[1, ] + 4 * pairs[2, ])
  })
})
