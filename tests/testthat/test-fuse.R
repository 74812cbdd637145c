for_each_card(function(card) {
  test_that("a fused function gives each element its scalar result, without warnings", {
    weights <- c(2, -1, 0.5)
    soft <- function(v, by = 1) if (v > by) v - by else if (v < -by) v + by else 0
    functions <- list(
      function(x, y, a) a * x + y,
      function(x, y, a) if (x > 0) sqrt(x) else if (x < 0 && log(-x) > -1) log(-x) else a,
      function(x, y, a) {
        if (x < 0) return(-1)
        root <- sqrt(x)
        if (y > 0) {
          if (root > 1) return(y)
          root <- root + log(y)
        }
        root * a
      },
      function(x, y, a) {
        total <- 0
        for (k in seq_along(weights)) total <- total * x + weights[k]
        if (a > 1) max(total, y, 0) else stop("not reached")
      },
      function(x, y, a) soft(x) + soft(by = a, y) + stats::pnorm(x, sd = a),
      function(x, y, a) ifelse(x > 0 || y > 0, as.integer(x * 3), -1L),
      function(x, y, a) a
    )
    x <- rnorm(200)
    y <- rnorm(200)
    for (f in functions) {
      expect_no_warning(got <- back(fuse(f)(gpuarray(x), y, 1.5)))
      expect_equal(got, mapply(f, x, y, 1.5), tolerance = 1e-13)
    }
  })

  test_that("a fused function is one pass, and keeps shape, names and float", {
    huber <- fuse(function(x, y, delta = 1) {
      distance <- abs(x - y)
      if (distance <= delta) distance^2 / 2 else delta * (distance - delta / 2)
    })
    m <- matrix(c(0.5, 3, NA, -4), 2, dimnames = list(c("a", "b"), NULL))
    x <- gpumat(m)
    expect_identical(growth(card, "kernels", got <- back(huber(x, 0))), 1)
    expect_identical(got, replace(m, 1:4, c(0.125, 2.5, NA, 3.5)))
    expect_identical(back(huber(3, 0, delta = 4)), 4.5)
    expect_identical(back(huber(numeric(), 1:2)), numeric())
    expect_identical(type_of(fuse(function(x) if (x > 0) 1 else 0)(as_float(m))), "float")
    expect_identical(back(fuse(function(x) huber(x, 0) + 1)(c(1, 2))), c(1.5, 2.5))
    expect_warning(back(fuse(function(x) if (x < 1) sqrt(x) else 0)(c(-1, 2))), "NaNs produced")
  })

  test_that("what is not element-wise is refused by name", {
    refused <- function(f, text) expect_error(fuse(f)(1:4), text, class = "fusemat_argument_error")
    refused(function(x) x / sum(x), "`sum\\(\\)`")
    refused(function(x) x + 1:2, "an element and a vector")
    refused(function(x) while (x > 0) x <- x - 1, "`while`")
    refused(function(x) if (x > 9) stop("no") else x, "`stop\\(\\)`")
    refused(function(x) if (x > 0) x, "must return a single number")
    down <- function(x) if (x > 0) down(x - 1) else 0
    refused(down, "recursion")
    refused(sum, "must name")
    expect_error(fuse(function(x, y) x + y)(1:4, 1:3), "`y`", class = "fusemat_shape_error")
  })
})
