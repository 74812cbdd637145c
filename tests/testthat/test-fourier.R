expect_transform <- function(got, want, tolerance = 1e-13) {
  expect_identical(attributes(got), attributes(want))
  expect_type(got, "complex")
  expect_lte(max(0, Mod(got - want)), tolerance * max(0, Mod(want)))
}

test_that("plain data goes to stats", {
  z <- matrix(complex(real = 1:6, imaginary = 6:1), 3)
  expect_identical(fft(z, TRUE), stats::fft(z, TRUE))
  expect_identical(mvfft(z), stats::mvfft(z))
  expect_identical(convolve(1:4, 1:2, type = "o"), stats::convolve(1:4, 1:2, type = "o"))
})

for_each_card(function(card) {
  test_that("fft() agrees with stats for real and complex arrays of any extents", {
    for (extents in list(1, 64, 211, c(6, 35), c(1, 64), c(3, 4, 5), c(2, 3, 1, 4, 5, 2))) {
      x <- array(rnorm(prod(extents)), extents)
      z <- x + 1i * rev(x)
      for (inverse in c(FALSE, TRUE)) {
        expect_transform(fft(gpuarray(x), inverse), stats::fft(x, inverse))
        expect_transform(fft(z, inverse, card), stats::fft(z, inverse))
      }
    }
  })

  test_that("mvfft() transforms columns", {
    x <- named(random_matrix(15, 4))
    expect_transform(mvfft(gpumat(x)), stats::mvfft(x))
    expect_transform(mvfft(x * 1i, TRUE, card), stats::mvfft(x * 1i, TRUE))
    expect_transform(mvfft(gpuarray(x[1, , drop = FALSE])), stats::mvfft(x[1, , drop = FALSE]))
    expect_error(mvfft(gpuarray(1:3)), "series required", class = "fusemat_shape_error")
  })

  test_that("transforms take every type, names, and empty and missing data", {
    for (x in list(c(a = 1L, b = 5L, c = 2L), c(TRUE, FALSE), numeric(), matrix(0, 0, 3))) {
      expect_transform(fft(gpuarray(x)), stats::fft(x))
      expect_transform(fft(x, card = card), stats::fft(x))
    }
    x <- to_float(rnorm(64))
    expect_transform(fft(as_float(x)), stats::fft(x), 1e-6)
    expect_true(all(is.na(fft(gpuarray(c(1, NA, 3))))))
    expect_error(fft(gpuarray(1:2), NA), "inverse", class = "fusemat_argument_error")
    expect_error(fft("a", card = card), class = "fusemat_type_error")
  })

  test_that("convolve() agrees with stats, and leaves its result on the card", {
    for (sizes in list(c(8, 8), c(13, 13), c(1, 1), c(13, 4), c(2, 5), c(6, 1), c(1, 3))) {
      x <- stats::setNames(rnorm(sizes[1]), letters[seq_len(sizes[1])])
      y <- sample(9, sizes[2], TRUE)
      for (type in c("circular", "open", "filter")) {
        for (conj in c(TRUE, FALSE)) {
          expect_near_base(function(x, y) convolve(x, y, conj, type), x, y, on_card = 1 + conj)
          expect_near_base(function(x, y) convolve(y, x, conj, type), x, y)
        }
      }
    }
    x <- named(random_matrix(5, 6))
    expect_near_base(convolve, x, x^2, wrap = gpumat)
    expect_near_base(convolve, array(x, c(5, 3, 2)), array(x^2, c(5, 3, 2)))
    got <- convolve(as_float(c(1, 2, 3)), c(0.5, 1), type = "open")
    expect_identical(type_of(got), "float")
    expect_close(got, c(1, 2.5, 4, 1.5), 1e-6)
    if (card$get_id() >= 0) {
      expect_identical(growth(card, "bytes_to_r", convolve(gpuarray(x), x, type = "open")), 0)
    }
  })

  test_that("convolve() of complex data is the fallback", {
    expect_error(convolve(gpuarray(1:2), c(1i, 2)), class = "fusemat_fallback_error")
    allow_fallback()
    expect_identical(convolve(gpuarray(1:2), c(1i, 2)), stats::convolve(1:2, c(1i, 2)))
  })
})
