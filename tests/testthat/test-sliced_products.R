# The product of two float matrices on the GPU, in one of the four layouts.
sliced <- function(a, b, layout = 0) {
  skip_if_not(fml_gpu() && cpp_card_open(0L)$capability == 90)
  local_paths(slices = TRUE, emulate = FALSE)
  on_gpu <- function(m, flip) if (flip) t(gpuarray(t(m), "float", 0)) else gpuarray(m, "float", 0)
  value <- back(on_gpu(a, layout %% 2 == 1) %*% on_gpu(b, layout %% 4 >= 2))
  expect_identical(card(0)$last_product()$reason, "three TF32 products")
  value
}

random_floats <- function(rows, cols, draw = rnorm) to_float(matrix(draw(rows * cols), rows))

# Products of floats are all but exact in double.
float_error <- function(got, a, b) (got - a %*% b) / (2^-24 * abs(a) %*% abs(b))

test_that("TF32 slices are as accurate as native products, in every layout", {
  set.seed(1)
  shapes <- list(
    c(512, 256, 64), c(301, 1003, 77), c(50, 700, 530), c(260, 9000, 128), c(3, 300, 2)
  )
  for (shape in shapes) {
    for (layout in 0:3) {
      a <- random_floats(shape[1], shape[2])
      b <- random_floats(shape[2], shape[3])
      error <- float_error(sliced(a, b, layout), a, b)
      expect_lt(max(abs(error)), 3)
      expect_lt(sqrt(mean(error^2)), 0.5)
    }
  }
  a <- random_floats(256, 2048, runif)
  b <- random_floats(2048, 64, runif)
  native <- back(gpuarray(a, "float", 0) %*% gpuarray(b, "float", 0))
  expect_lt(max(abs(float_error(sliced(a, b), a, b))), max(abs(float_error(native, a, b)), 12))
})

test_that("TF32 slices are not used on sparse, tiny, huge or missing elements", {
  set.seed(2)
  a <- random_floats(400, 320)
  b <- random_floats(320, 100)
  for (layout in 0:3) {
    expect_identical(sliced(a, diag(320), layout), a)
    expect_identical(sliced(diag(320), b, layout), b)
    for (powers in list(c(-110, 100), c(100, -110), c(-60, -55))) {
      scaled <- list(to_float(a * 2^powers[1]), to_float(b * 2^powers[2]))
      got <- sliced(scaled[[1]], scaled[[2]], layout)
      expect_lt(max(abs(float_error(got, scaled[[1]], scaled[[2]]))), 3)
    }
    holed <- list(replace(a, c(5, 20000), c(Inf, NA)), replace(b, c(700, 9000), c(-Inf, NaN)))
    got <- sliced(holed[[1]], holed[[2]], layout)
    want <- holed[[1]] %*% holed[[2]]
    expect_identical(is.na(got), is.na(want))
    expect_identical(got[is.infinite(want)], want[is.infinite(want)])
  }
  counts <- list(round(a * 50), round(b * 50))
  expect_identical(sliced(counts[[1]], counts[[2]]), counts[[1]] %*% counts[[2]])
})
