awkward <- list(awkward_doubles, awkward_integers, awkward_logicals)
operators <- c("+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "|")

# Every pair, less those where base R promises nothing: NA with NaN, and hopeless remainders.
pairs_of <- function(x, y, operator) {
  grid <- expand.grid(x = x, y = y)
  mixed <- is.na(grid$x) & is.na(grid$y) & is.nan(grid$x) != is.nan(grid$y)
  tiny <- grid$x %in% 1e-300 | grid$y %in% 1e-300
  hopeless <- tiny | (is.na(grid$x) & grid$y %in% 0) | (
    grid$y %in% 0.1 & abs(grid$x) > 1e3
  ) %in% TRUE
  grid[!mixed & !(hopeless & operator %in% c("%%", "%/%")), ]
}

for_each_card(function(card) {
  test_that("whole powers of a power of two are exact", {
    for (base in c(2, 0.5, 16)) expect_like_base(function(k) base^k, as.double(-1100:1100))
  })

  test_that("exp() is within a unit in the last place over its whole range", {
    x <- c(runif(2e5, -760, 720), rnorm(2e5), -746:710, 1e-300, -1e300, 1e300, Inf, -Inf)
    want <- exp(x)
    for (compiled in c(FALSE, TRUE)) {
      local_paths(compile = compiled)
      got <- back(exp(gpuarray(x) * 1))
      expect_true(all(got == want | abs(got - want) <= pmax(want * 2^-52, 5e-324)))
      expect_identical(back(exp(gpuarray(c(0, 1)))), exp(c(0, 1)))
    }
  })

  test_that("binary operators give base R's values, types and warnings", {
    for (operator in operators) {
      for (x in awkward) {
        for (y in awkward) {
          grid <- pairs_of(x, y, operator)
          expect_like_base(
            get(operator), grid$x, grid$y,
            tolerance = if (operator == "^") 5e-16 else 0,
            info = paste(operator, typeof(x), typeof(y))
          )
        }
      }
    }
  })

  test_that("whole powers are exact", {
    grid <- expand.grid(x = c(-9:30, 1000), y = 0:5)
    expect_like_base(`^`, grid$x, grid$y)
  })

  test_that("unary operators and tests match base R for every type", {
    for (
      name in c(
        "-", "+", "!", "is.na", "is.nan", "is.finite", "is.infinite", "anyNA", "sign", "abs"
      )
    ) {
      for (x in awkward) {
        expect_like_base(get(name), x, info = name)
        expect_like_base(get(name), structure(cbind(a = x, b = x), unit = "m"), info = name)
        expect_like_base(get(name), cbind(x), wrap = gpumat, info = name)
      }
      expect_like_base(get(name), to_float(awkward_doubles), wrap = as_float, info = name)
    }
  })

  test_that("the whole Math group matches base R", {
    for (name in getGroupMembers("Math", recursive = TRUE)) {
      for (
        x in list(
          c(-7, -2.5, -1, -0.5, 0.1, 0.5, 1, 2, 3, 710, Inf, NA), c(0, -Inf, NaN),
          c(a = 3L, b = 0L, c = NA), c(TRUE, NA), 0[0]
        )
      ) {
        expect_like_base(get(name), x, tolerance = 1e-13, info = paste(name, typeof(x)))
      }
      x <- to_float(matrix(c(0.25, 0.6, 0.75, NA), 2))
      expect_like_base(get(name), x, tolerance = 1e-6, wrap = as_float, info = name)
    }
    expect_like_base(function(x) log(x, 3), c(a = 9, b = 10), tolerance = 1e-15)
    expect_like_base(function(x) log(base = 2, x = x), c(8, 4))
    orders <- function(v, b) list(log(base = b, v), log(b, x = v), log(x = v, b), log(v, base = b))
    expect_like_base(orders, c(8, 4), c(2, 2))
    expect_like_base(function(x) round(x, 2), c(pi, -exp(3)))
  })

  test_that("recycling, names and dimensions follow base R", {
    named <- matrix(1:6, 2, dimnames = list(r = c("a", "b"), c = NULL))
    operands <- list(
      2, c(k = 3), c(u = 1.5, v = 2), 1:3, 1:4, structure(6:1, unit = "m"),
      stats::setNames(1:6, letters[1:6]),
      1:12, named, matrix(6:1, 2), matrix(1:6, 3), matrix(5), array(1:6, c(1, 2, 3)), 0[0],
      matrix(0, 0, 3)
    )
    for (i in seq_along(operands)) {
      for (j in seq_along(operands)) {
        for (f in list(`-`, `<`)) {
          expect_like_base(
            f, operands[[i]], operands[[j]], on_card = c(i > j, i <= j), info = paste(i, j)
          )
        }
      }
    }
  })

  test_that("float stays float beside R's numbers, and widens beside a double on the card", {
    x <- gpuarray(c(1.5, NA, NaN), type = "float")
    types <- sapply(
      list(x * 2, x + c(0.1, 0.2, 0.3), x / gpuarray(1:3), exp(x), x + gpuarray(1)), type_of
    )
    expect_identical(types, c("float", "float", "float", "float", "double"))
    expect_true(identical(as.vector(sqrt(x * 6) + 1), c(4, NA, NaN)))
    expect_identical(as.vector(gpuarray(1, type = "float") / 3), to_float(1 / 3))
  })

  test_that("axpy gives a new value, and refuses unequal shapes", {
    m <- random_matrix(7, 3)
    x <- gpumat(m)
    expect_identical(back(axpy(2.5, x, gpuarray(m^2))), 2.5 * m + m^2)
    expect_identical(back(axpy(2, m, x)), 2 * m + m)
    expect_identical(back(x), m)
    expect_identical(class(axpy(1, 1:3, 4:6)), "gpuarray")
    expect_error(axpy(1, x, t(x)), "7 x 3 and 3 x 7", class = "fusemat_shape_error")
    expect_error(axpy(1, gpuarray(1:4), 1:2), class = "fusemat_shape_error")
    expect_error(axpy(1:2, x, x), "alpha", class = "fusemat_argument_error")
  })

  test_that("data warnings come at the read-back, or at once when values are not lazy", {
    x <- gpuarray(c(-1, 4))
    expect_silent(roots <- sqrt(x))
    expect_warning(as.vector(roots), "NaNs produced")
    expect_silent(as.vector(x + 1))
    withr::local_options(fusemat.lazy = FALSE)
    expect_warning(sqrt(x), "NaNs produced")
    expect_warning(gpuarray(.Machine$integer.max) + 1L, "integer overflow")
  })

  test_that("an operand of another class keeps that class's rules", {
    allow_fallback()
    others <- list(
      as.Date("2024-02-28") + 0:2, ts(c(5, 6, 7), start = 2000), factor(c(1, 5, 3)),
      data.frame(a = 1:3, b = 4:6), c(1i, 2, 3), c("1", "b", "3"), as.difftime(1:3, units = "mins"),
      NULL
    )
    for (other in others) {
      for (f in list(`+`, `==`)) {
        for (wrap in list(gpuarray, gpuvec)) {
          expect_like_base(f, c(1, 2, 3), other, wrap = wrap, on_card = 1, info = class(other))
          expect_like_base(f, other, c(1, 2, 3), wrap = wrap, on_card = 2, info = class(other))
        }
      }
    }
  })

  test_that("a shape error is classed and names the user's call", {
    x <- gpuarray(matrix(1:6, 2))
    error <- expect_error(
      x + t(x), "non-conformable arrays: 2 x 3 and 3 x 2", class = "fusemat_shape_error"
    )
    expect_match(deparse(conditionCall(error)), "t(x)", fixed = TRUE)
    expect_identical(sum(x + x), 42L)
  })
})
