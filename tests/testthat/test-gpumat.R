for_each_card(function(card) {
  m <- matrix(c(1, 2, 3, 4, 5, 6), 3)

  test_that("constructors take a card, data, or data and extents", {
    expect_identical(gpumat(card, 2, 3, "int")$to_robj(), matrix(0L, 2, 3))
    expect_identical(gpumat(card = card, nrows = 1, ncols = 2)$to_robj(), matrix(0, 1, 2))
    expect_identical(list(gpumat(card)$dim(), gpuvec(card)$size()), list(c(0L, 0L), 0L))
    expect_identical(gpumat(1:6, ncols = 2)$to_robj(), matrix(1:6, 3))
    expect_identical(gpumat(2.5, 2, 2)$to_robj(), matrix(2.5, 2, 2))
    expect_identical(gpumat(c(TRUE, NA))$to_robj(), matrix(c(TRUE, NA)))
    expect_identical(as.matrix(gpumat(mtcars)), as.matrix(mtcars))
    expect_identical(gpuvec(1:2, 4)$to_robj(), c(1L, 2L, 1L, 2L))
    expect_identical(as_gpumat(card, matrix(1:6, 3))$to_robj(), m)
    expect_identical(as_gpuvec(card, 1:2)$to_robj(), c(1, 2))
    expect_identical(class(gpuvec(m)), c("gpuvec", "R6"))
    for (extent in list(-1, NA, 1.5, "2", 1:2, 2^31)) {
      expect_error(gpumat(card, extent, 1), "nrows", class = "fusemat_shape_error")
    }
    expect_error(gpumat(1:4, 3, 2), "4 values cannot fill 6", class = "fusemat_shape_error")
  })

  test_that("a change shows through every alias, and through no copy or earlier result", {
    x <- gpumat(m)
    alias <- x
    expect_identical(
      growth(card, "kernels", copies <- list(x$dupe(), x$clone(), gpumat(x), gpuarray(x))), 0
    )
    pending <- x + 0
    x$set(0, 0, -1)$scale(2)$set(2, 1, NA)
    expect_identical(alias$to_robj(), replace(2 * m, c(1, 6), c(-2, NA)))
    for (copy in c(copies, list(pending))) expect_identical(back(copy), m)
  })

  test_that("fills follow fmlr's rules", {
    x <- gpumat(card, 2, 3)
    expect_identical(x$fill_val(NA)$to_robj(), matrix(NA_real_, 2, 3))
    expect_identical(x$fill_zero()$to_robj(), matrix(0, 2, 3))
    expect_identical(x$fill_linspace()$to_robj(), matrix(1:6 + 0, 2))
    expect_close(x$fill_linspace(0.1, 0.7), matrix(seq(0.1, 0.7, length.out = 6), 2), 1e-15)
    expect_identical(c(x$get(0, 0), x$get(1, 2)), c(0.1, 0.7))
    expect_identical(x$fill_eye()$to_robj(), diag(1, 2, 3))
    expect_identical(gpumat(9, 3, 3)$fill_diag(gpuvec(1:2))$to_robj(), diag(c(1, 2, 1)))
    expect_identical(x$fill_diag(4:9)$to_robj(), diag(c(4, 5), 2, 3))
    expect_identical(gpuvec(card, 4, "int")$fill_linspace(0, 2)$to_robj(), c(0L, 1L, 1L, 2L))
    expect_identical(gpuvec(card, 1)$fill_linspace(3, 9)$to_robj(), 3)
    expect_error(x$fill_linspace(1), class = "fusemat_argument_error")
  })

  test_that("random fills have the right distribution, and follow their seed or R's", {
    x <- gpumat(card, 201, 99)
    uniform <- x$fill_runif(5, -1, 3)$to_robj()
    expect_gt(ks.test(uniform, "punif", -1, 3)$p.value, 0.01)
    expect_identical(cpumat(201, 99)$fill_runif(5, -1, 3)$to_robj(), uniform)
    expect_lt(abs(cor(c(uniform), c(x$fill_runif(6)$to_robj()))), 0.03)
    expect_gt(ks.test(x$fill_rnorm(5, 10, 2)$to_robj(), "pnorm", 10, 2)$p.value, 0.01)
    draw <- function(seed) withr::with_seed(seed, x$fill_rnorm()$to_robj())
    expect_identical(draw(1), draw(1))
    expect_false(identical(draw(1), draw(2)))
    expect_error(gpumat(1:4)$fill_runif(), class = "fusemat_type_error")
  })

  test_that("resizing keeps the leading elements and adds zeros", {
    x <- gpumat(m)
    expect_identical(x$resize(2, 3)$to_robj(), matrix(m, 2))
    expect_identical(x$resize(2, 4)$to_robj(), matrix(c(m, 0, 0), 2))
    expect_identical(x$resize(1, 3)$to_robj(), matrix(m[1:3], 1))
    expect_identical(gpuvec(card)$resize(2)$to_robj(), c(0, 0))
  })

  test_that("rows, columns and diagonals go into the vector given", {
    x <- gpumat(m)
    v <- gpuvec(card)
    got <- function(call) if (identical(call, x)) v$to_robj()
    expect_identical(got(x$get_row(2, v)), m[3, ])
    expect_identical(got(x$get_col(1, v)), m[, 2])
    expect_identical(got(x$diag(v)), c(1, 5))
    expect_identical(got(x$antidiag(v)), c(3, 5))
    expect_identical(x$rev_rows()$to_robj(), m[3:1, ])
    expect_identical(x$rev_cols()$to_robj(), m[3:1, 2:1])
    expect_identical(gpumat(card, 0, 2)$rev_rows()$antidiag(v)$dim(), c(0L, 2L))
    for (i in list(3, -1, NA, 0.5)) {
      expect_error(x$get(i, 0), "index out of bounds", class = "fusemat_index_error")
      expect_error(x$set(0, i, 1), class = "fusemat_index_error")
      expect_error(x$get_row(i, v), class = "fusemat_index_error")
    }
  })

  test_that("vectors have their own arithmetic, and keep their type", {
    v <- gpuvec(c(-3L, -1L, -2L))
    expect_identical(c(v$sum(), v$min(), v$max(), v$get(1)), c(-6, -3, -1, -1))
    expect_identical(v$pow(2)$rev()$scale(1.5)$set(0, NA)$to_robj(), c(NA, 1L, 13L))
    expect_identical(list(v$get_type(), v$get_type_str(), v$get_class()), list(3L, "int", 2L))
    expect_type(v$data_ptr(), "externalptr")
  })

  test_that("copies take the source's shape and keep the target's type", {
    x <- gpumat(card, type = "int")
    expect_identical(x$from_robj(m - 2.5)$to_robj(), matrix(c(-1L, 0L, 0L, 1L, 2L, 3L), 3))
    expect_error(x$from_robj(1:3), class = "fusemat_shape_error")
    expect_error(x$from_robj("a"), class = "fusemat_type_error")
    expect_null(cpu2gpu(as_cpumat(m), x))
    host <- cpumat(type = "float")
    gpu2cpu(x, host)
    expect_identical(list(host$to_robj(), host$get_type(), x$get_type()), list(m, 2L, 3L))
    expect_identical(c(host$get_card()$get_id(), x$get_card()$get_id()), c(-1L, card$get_id()))
    gpu2gpu(x, x)
    expect_identical(x$to_robj(), matrix(1:6, 3))
    expect_error(
      cpu2cpu(host, cpuvec()), "`cpu_out` must be a gpumat", class = "fusemat_type_error"
    )
  })

  test_that("info and print use fmlr's formats", {
    expect_identical(
      capture.output(gpumat(m[1:2, ], type = "float")),
      c("# gpumat 2x2 type=f ", "1.0000 4.0000 ", "2.0000 5.0000 ", "")
    )
    expect_identical(capture.output(as_cpuvec(c(7L, NA))), c("# cpuvec 2 type=i", "7 NA ", ""))
    expect_identical(capture.output(gpuvec(pi)$print(1))[2], "3.1 ")
    expect_identical(capture.output(cpumat(2, 3)$dupe()$info()), "# cpumat 2x3 type=d")
    large <- gpumat(card, 2000, 500)
    expect_lt(growth(card, "bytes_to_r", expect_output(print(large), "first 10 x 8")), 1000)
  })
})
