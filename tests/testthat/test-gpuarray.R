for_each_card(function(card) {
  test_that("data comes back unchanged, whatever its type and size", {
    for (size in c(0, 1, 7, 8193, 70001, 1200007)) {
      for (values in list(awkward_doubles, awkward_integers, awkward_logicals)) {
        x <- sample(values, size, TRUE)
        expect_true(identical(as.vector(gpuarray(x)), x))
      }
      x <- to_float(sample(c(rnorm(500), NA, NaN, Inf), size, TRUE))
      expect_true(identical(as.vector(gpuarray(x, "float")), x))
    }
  })

  test_that("types convert as base R's do", {
    expect_like_base(
      function(x) if (is_on_card(x)) gpuarray(x, "int") else as.integer(x), c(-2.7, 2.7, NaN, 3e9)
    )
    expect_identical(as.vector(gpuarray(c(0, 0.1, NA), "logical")), c(FALSE, TRUE, NA))
    expect_true(identical(as.vector(gpuarray(c(1L, NA), "F")), c(1, NA)))
    for (type in list("complex", "", NA, 1, c("int", "float"))) {
      expect_error(gpuarray(1, type), "`type` must be", class = "fusemat_type_error")
    }
  })

  test_that("data frames, tables and float32 objects are taken, and text is refused", {
    expect_identical(as.matrix(gpuarray(airquality)), as.matrix(airquality))
    expect_identical(
      as.matrix(gpuarray(table(mtcars$am, mtcars$vs))), unclass(table(mtcars$am, mtcars$vs))
    )
    expect_identical(dim(gpuarray(mtcars[0, ])), c(0L, 11L))
    float32 <- setClass("float32", representation(Data = "ANY"), where = new.env())
    x <- gpuarray(float32(Data = matrix(c(0x3FC00000L, 0x7F8007A2L), 1)))
    expect_true(identical(list(type_of(x), as.matrix(x)), list("float", matrix(c(1.5, NA), 1))))
    expect_error(gpuarray(iris), "`Species` is factor", class = "fusemat_type_error")
    for (x in list("a", list(1), NULL, 1i, factor(1), Sys.Date(), sum)) {
      expect_error(gpuarray(x), class = "fusemat_type_error")
    }
  })

  test_that("attributes change without a copy, and without touching an alias", {
    x <- gpuarray(matrix(as.double(1:600), 20))
    moved <- growth(card, "bytes_from_r", {
      y <- x
      dim(y) <- c(30, 20)
      colnames(y) <- letters[1:20]
      attr(y, "unit") <- "m"
      sums <- colSums(y)
    })
    expect_identical(moved, 0)
    expect_identical(back(sums), colSums(matrix(1:600, 30, dimnames = list(NULL, letters[1:20]))))
    expect_identical(dim(x), c(20L, 30L))
  })

  test_that("the fallback gives base R's answer, and is counted, announced and refusable", {
    values <- c(3, 1, 2, 5)
    x <- gpuarray(values)
    expect_error(besselJ(x, 1), "no card implementation", class = "fusemat_fallback_error")
    allow_fallback()
    expect_identical(growth(card, "bytes_to_r", bessel <- besselJ(x, 1)), 32)
    expect_identical(back(bessel * x), besselJ(values, 1) * values)
    expect_identical(c(max(0, x), sum(x)), c(5, 11))

    withr::local_options(fusemat.fallback = NULL)
    state$announced <- NULL
    large <- function() max(0, gpuarray(numeric(2^21)))
    expect_message(large(), "copied 16 MB to R")
    expect_silent(large())
  })

  test_that("what R writes into a value reaches the card, and no alias", {
    allow_fallback()
    x <- gpuarray(as.double(1:100))
    y <- unclass(x + 0)
    y[2] <- 50
    expect_identical(sum(gpuarray(y) - x), 48)
    copy <- gpuarray(y)
    y[3] <- 4
    expect_identical(c(sum(gpuarray(y) - x), sum(copy - x)), c(49, 48))
  })

  test_that("reading methods work on a value, and in-place ones point to gpumat()", {
    x <- gpuarray(matrix(1:6, 2)) * 2L
    expect_identical(list(x$to_robj(), x$nrows(), x$get(1, 2)), list(matrix(1:6, 2) * 2L, 2L, 12))
    expect_identical(x$get_card()$get_id(), card$get_id())
    expect_error(x$fill_zero(), "gpumat(x)", fixed = TRUE, class = "fusemat_argument_error")
    expect_error(x$unknown, "invalid for atomic vectors")
  })

  test_that("print and str are readable, and download only what they show", {
    small <- gpuarray(c(a = 1.5, b = NA), "float")
    expect_identical(capture.output(small)[-1], capture.output(c(a = 1.5, b = NA)))
    for (x in list(small, gpuvec(small))) {
      expect_identical(capture.output(show(x)), capture.output(print(x)))
    }
    expect_output(print(small), "<gpuarray 2, float, on ")
    large <- gpuarray(matrix(1:1e6, 1000, dimnames = list(NULL, paste0("v", 1:1000))))
    expect_lt(growth(card, "bytes_to_r", shown <- capture.output(large, str(large))), 1000)
    expect_match(shown[2], "v1 +v2")
    expect_match(shown[13], "showing the first 10 x 8 of 1000 x 1000")
    expect_match(shown[14], "gpuarray \\[1000 x 1000, int, on .*\\] 1 2 3 4 5 6 \\.\\.\\.")
  })
})

test_that("operands on two cards are an error that names both, and gpuarray() moves one", {
  skip_if_not(fml_gpu())
  on_host <- gpuarray(c(1.5, NA), "float", card = "host")
  on_gpu <- gpuarray(c(1, 2), card = 0)
  expect_error(on_host + on_gpu, "the host and GPU 0", class = "fusemat_card_error")
  expect_error(on_gpu %*% on_host, "GPU 0 and the host", class = "fusemat_card_error")
  expect_identical(back(gpuarray(on_host, card = 0) + on_gpu), c(2.5, NA))
  expect_identical(back(gpuarray(on_gpu * 2, card = "host") + on_host), c(3.5, NA))
})
