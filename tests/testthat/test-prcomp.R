# The result of stats, with the signs of `like`.
with_signs_of <- function(want, like) {
  signs <- sign(colSums(want$rotation * like$rotation))
  for (name in intersect(c("rotation", "x"), names(want))) {
    want[[name]] <- sweep(want[[name]], 2, signs, "*")
  }
  want
}

for_each_card(function(card) {
  expect_components <- function(m, ..., wrap = gpuarray, tolerance = 1e-10) {
    got <- prcomp(wrap(m), ...)
    expect_s3_class(got, "prcomp")
    expect_same_fit(got, with_signs_of(prcomp(m, ...), got), tolerance)
  }
  arrests <- as.matrix(USArrests)

  test_that("prcomp follows stats", {
    expect_components(arrests)
    expect_components(arrests, scale. = TRUE, rank. = 2, wrap = gpumat)
    expect_components(arrests, center = FALSE, scale. = TRUE, retx = FALSE)
    expect_components(arrests, center = 1:4, scale. = c(2, 50, 10, 5), tol = 0.3)
    expect_components(as.matrix(longley), scale. = TRUE)
    expect_components(base::matrix(sample(50L, 60, TRUE), 20))
    expect_components(random_matrix(5, 12), rank. = 4)
    expect_components(rnorm(9))
    expect_components(to_float(arrests), wrap = as_float, tolerance = 1e-4)
  })

  test_that("small components keep their digits, with or without a large mean", {
    m <- conditioned(400, 8, 1e10)
    for (on in c(TRUE, FALSE)) {
      local_paths(cholesky_qr = on)
      expect_close(prcomp(gpuarray(m))$sdev, prcomp(m)$sdev, 1e-14)
      x <- far_from_zero(500, 4)
      expect_close(prcomp(gpuarray(x$far))$sdev, prcomp(x$near)$sdev, 1e-14)
    }
  })

  test_that("large data and its scores stay on the card", {
    m <- random_matrix(20000, 20) %*% random_matrix(20, 20)
    x <- gpuarray(m)
    expect_stays_on_card(card, m, {
      fit <- prcomp(x, rank. = 3)
      again <- predict(fit, x)
    })
    expect_true(cpp_is_resident(fit$x))
    expect_same_fit(fit, with_signs_of(prcomp(m, rank. = 3), fit))
    expect_close(again, as.matrix(fit$x))
  })

  test_that("the methods of stats take the result", {
    allow_fallback()
    got <- prcomp(gpuarray(arrests), scale. = TRUE)
    want <- with_signs_of(prcomp(arrests, scale. = TRUE), got)
    expect_identical(capture.output(got, summary(got)), capture.output(want, summary(want)))
    expect_equal(predict(got, USArrests[1:3, ]), predict(want, USArrests[1:3, ]))
    withr::local_pdf(NULL)
    expect_silent(plot(got))
    expect_silent(biplot(got))
  })

  test_that("prcomp names what is wrong with its input", {
    expect_error(prcomp(gpuarray(airquality)), class = "fusemat_not_finite_error")
    expect_error(prcomp(gpuarray(cbind(0.1, 1:7)), scale. = TRUE), "constant/zero column")
    expect_error(prcomp(gpuarray(arrests), center = 1:2), "length of 'center'")
    expect_error(prcomp(gpuarray(arrests), rank. = 0), class = "fusemat_argument_error")
    expect_error(prcomp(gpuarray(arrests[0, ])), class = "fusemat_shape_error")
  })
})
