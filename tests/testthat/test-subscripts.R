# Indices for an extent of 6. Those of the second list are errors there, or have special rules.
usual_indices <- list(
  3, 2:5, 6:1, c(1, 3, 5), c(5L, 1L, 1L, 4L), c(2, 2), c(1.9, 4.2), 0, c(0, 2, 0, 6), integer(),
  -1, -6, -3, -(1:2), -(6:4), -(1:6), c(-2, -5, 0, -2), TRUE, FALSE, c(TRUE, FALSE), logical(),
  c(FALSE, TRUE, TRUE, FALSE, FALSE, TRUE)
)
unusual_indices <- list(
  NA, NA_integer_, c(2, NA, 1), c(TRUE, NA, FALSE), c(0, NA), 7, 5:9, c(9, 1), -9, c(-1, -9),
  c(-1, 2), c(-1, NA), rep(c(TRUE, FALSE), 4), c(rep(FALSE, 6), NA), 0.5, -1.5
)
text_indices <- list("b", c("f", "a", "a"), c("z", "b", "z"), c("", NA, ""), character())

take <- function(x, ...) x[...]
put <- function(x, value, ...) {
  x[...] <- value
  x
}

for_each_card(function(card) {
  named <- c(a = 1.5, b = NA, c = -3, d = NaN, e = 5, f = 6)
  labelled <- matrix(1:36, 6, dimnames = list(row = letters[1:6], col = LETTERS[1:6]))
  # With the index in R, on the card, and sent there as a long one would be.
  each_route <- function(f, x, index, ...) {
    info <- paste(deparse(index), class(x)[1], typeof(x))
    expect_like_base(f, x, index, ..., on_card = 1, info = info)
    if (is.character(index) || is.null(index) || is.object(index)) {
      return()
    }
    local_paths(index_on_host = FALSE, places_in_cells = TRUE)
    expect_like_base(f, x, index, ..., on_card = 1:2, info = paste(info, "on the card"))
  }
  all_indices <- c(usual_indices, unusual_indices, text_indices, list(NULL, factor(c("q", "p"))))

  test_that("an index is worked out once, until it is changed in place", {
    x <- gpuarray(matrix(1:12 / 2, 3))
    cells <- gpuarray(cbind(c(1L, 3L), c(4L, 2L)))
    mask <- gpuvec(c(TRUE, FALSE, TRUE))
    for (use in list(function() x[cells], function() x[mask, ])) {
      expect_gt(growth(card, "kernels", use()), 0)
      expect_identical(growth(card, "kernels", use()), 0)
    }
    expect_error(t(x)[cells], class = "fusemat_index_error")
    expect_identical(back(x[mask]), (1:12 / 2)[c(TRUE, FALSE, TRUE)])
    mask$set(1, TRUE)
    expect_identical(back(x[mask]), 1:12 / 2)
  })

  test_that("many labels chosen from a few are base R's", {
    local_paths(lazy_labels = TRUE, index_on_host = FALSE)
    named <- matrix(1:6, 3, dimnames = list(c("a", NA, "c"), NULL))
    expect_like_base(function(x, i) x[i, ], named, c(3L, 1L, NA, 2L, 3L))
    expect_like_base(function(x, i) x[i], c(a = 1, b = 2), c(2, 7, NA, 1.5))
  })

  test_that("vectors take every kind of index", {
    one_extent <- array(1:6, 6, list(k = letters[1:6]))
    for (index in all_indices) {
      for (x in list(named, one_extent, matrix(c(TRUE, NA, FALSE), 2, 3))) {
        each_route(take, x, index)
        if (is.character(index) && is.array(x)) next # Some versions of R drop the extents here.
        each_route(function(x, i) put(x, 7L, i), x, index)
        each_route(function(x, i) put(x, c(0.5, NA), i), x, index)
      }
    }
  })

  test_that("matrices take every kind of index", {
    for (index in all_indices) {
      each_route(function(x, i) x[i, ], labelled, index)
      each_route(function(x, i) x[c(4, 1, 2), i, drop = FALSE], unname(labelled), index)
      each_route(function(x, i) x[i, 2], labelled, index)
      each_route(function(x, i) `[<-`(x, i, , value = 0.5), labelled, index)
      each_route(function(x, i) put(x, -(1:2), c(6, 1), i), labelled, index)
    }
  })

  test_that("a matrix of cells is an index", {
    cells <- list(
      cbind(c(1, 6, 1), c(2, 3, 2)), cbind(2L, 5L), cbind(c(0, 2, NA), c(9, 0, -1)), cbind(7, 1),
      cbind(c(1, 2), c(NA, 2.5)), cbind(1, -1), matrix(0L, 0, 2), cbind(1, 2, 3), cbind("b", "C"),
      cbind(c("a", NA), "F"), cbind("z", "A"), labelled > 30
    )
    for (index in cells) {
      each_route(take, labelled, index)
      each_route(function(x, i) put(x, 0L, i), labelled, index)
      each_route(function(x, i) put(x, 1:3, i), labelled, index)
    }
  })

  test_that("arrays of any rank stay on the card", {
    cube <- array(rnorm(60), 3:5, list(NULL, letters[1:4], NULL))
    for (x in list(cube, unname(cube))) {
      expect_like_base(function(x) x[, , 2], x)
      expect_like_base(function(x) x[2, , ], x)
      expect_like_base(function(x) x[2, 3, 4], x)
      expect_like_base(function(x) x[-2, 2:3, c(5, NA, 1)], x)
      expect_like_base(function(x) x[, "b", 1, drop = FALSE], x)
      expect_like_base(function(x) x[cbind(1:2, 4, 5:4)], x)
      expect_like_base(function(x) x[1, 1], x)
      expect_like_base(function(x) `[<-`(x, 2:3, , c(4, 1, 2), value = 1:8), x)
      expect_like_base(function(x) `[<-`(x, , 2, , value = 0), x)
    }
  })

  test_that("empty shapes and missing arguments work", {
    # R 4.2's S4 dispatch, which Matrix turns on for `[`, evaluates a missing index.
    if (getRversion() >= "4.3" || !isNamespaceLoaded("Matrix")) {
      expect_like_base(function(x, i, j = 2) x[i, j, drop = FALSE], labelled)
    }
    expect_like_base(function(x) x[], structure(labelled, unit = "m"))
    expect_like_base(function(x) `[<-`(x, , value = 1:4), structure(labelled, unit = "m"))
    expect_like_base(function(x) x[, 2], matrix(0, 0, 3))
    expect_like_base(function(x) x[TRUE, ], matrix(0, 0, 3))
    expect_like_base(function(x) x[NA_integer_, ], matrix(0, 0, 3))
    for (index in list(1, TRUE, -1, "a", 0)) {
      each_route(take, numeric(), index)
      each_route(function(x, i) put(x, 1, i), integer(), index)
      each_route(function(x, i) put(x, NULL, i), named, index)
    }
  })

  test_that("`[[` and `[[<-` take one element", {
    for (index in list(2, 2.5, 8, "c", "z", 0, 1:2, TRUE, integer())) {
      each_route(function(x, i) x[[i]], named, index)
      each_route(function(x, i) x[[i, 2]], labelled, index)
      each_route(function(x, i) `[[<-`(x, i, value = 9L), named, index)
      each_route(function(x, i) `[[<-`(x, 3, i, value = 0.5), labelled, index)
    }
    expect_like_base(function(x) x[[NA]], named)
    expect_like_base(function(x) x[[-1]], c(4, 5))
    expect_like_base(function(x) `[[<-`(x, 1, value = 1:2), named)
    expect_like_base(function(x) x[["al", exact = FALSE]], c(alpha = 1, beta = 2))
  })

  test_that("a single element is a plain value, and errors are classed", {
    x <- gpuarray(labelled)
    expect_false(is_on_card(x[2, 3]) || is_on_card(x[8]) || is_on_card(x[[8]]))
    expect_true(inherits(x[2, 3, drop = FALSE], "gpuarray"))
    expect_error(x[7, ], "out of bounds", class = "fusemat_index_error")
    expect_error(x[[37]], "out of bounds", class = "fusemat_index_error")
    expect_error(x[list(1)], "invalid subscript type 'list'", class = "fusemat_index_error")
    expect_error(x[1:2, 1] <- 1:3, "multiple", class = "fusemat_shape_error")
  })

  test_that("assignment promotes, and float stays float beside plain numbers", {
    x <- as_float(named)
    expect_identical(type_of(put(x, 0.1, 2)), "float")
    expect_identical(type_of(put(x, 0.1, x > 0)), "float")
    expect_identical(type_of(put(x, gpuarray(c(0.1, 0.2)), 1:2)), "double")
    expect_like_base(function(x, i) x[i], named, c(6, 1, NA), wrap = as_float)
    expect_like_base(put, named, as.Date("2020-01-01"), 2, on_card = 1)
    allow_fallback()
    for (value in list("text", 1i, list(1))) expect_like_base(put, named, value, 2, on_card = 1)
  })

  test_that("assignment leaves aliases and earlier results alone", {
    for (wrap in list(gpuarray, gpumat)) {
      x <- wrap(labelled)
      alias <- x
      row <- x[2, ]
      x[2, ] <- 0L
      x[x > 30] <- NA
      x[[1]] <- -1L
      want <- put(put(`[<-`(labelled, 2, , value = 0L), NA, c(31, 33:36)), -1L, 1)
      expect_true(inherits(x, class(alias)[1]))
      expect_identical(as.matrix(x), want)
      expect_identical(as.matrix(alias), labelled)
      expect_identical(back(row), labelled[2, ])
    }
    expect_like_base(function(x, i) put(x, x[i], rev(i)), named, c(1, 5, 3), wrap = gpuvec)
  })

  test_that("ranges send no index, and a masked assignment fuses", {
    x <- gpuarray(random_matrix(300, 200))
    expect_equal(growth(card, "bytes_from_r", {
      materialize(x[seq(2, 300, by = 3), -1])
      materialize(x[60000:1])
      x[5, ] <- x[6, ]
    }), 0)
    expect_equal(growth(card, "kernels", {
      x[x < 0] <- 0
      materialize(sqrt(x))
    }), 1)
    # Neither the sequence nor the vector would fit in memory.
    long <- rep(gpuarray(c(1, 2)), 2^39)[2:2^40]
    expect_identical(long[2^40 - 1], 2)
  })

  test_that("a loop that swaps rows never copies the matrix", {
    m <- random_matrix(1000, 500)
    swap <- function(x, rounds) {
      for (i in rounds) {
        row <- x[i, ]
        x[i, ] <- x[i + 7, ] * 2
        x[i + 7, ] <- row
        x[c(3, 9, 4), i] <- x[i, i]
      }
      x
    }
    x <- swap(gpuarray(m), 1)
    expect_lt(peak_memory(card, x <- swap(x, 2:30)), 8 * length(m) / 2)
    expect_identical(as.matrix(x), swap(m, 1:30))
  })

  test_that("an index on the card is checked once, and again if it changes in place", {
    x <- gpuarray(labelled)
    i <- gpuvec(c(2L, 6L))
    x[i, ]
    expect_equal(growth(card, "bytes_to_r", unname(x)[, i]), 0)
    gc()
    i$set(0, 7)
    expect_error(x[i, ], "out of bounds")
  })

  test_that("long indices are worked out on the card", {
    v <- rnorm(20000)
    for (index in list(v > 0, c(TRUE, FALSE, NA), sample(20000), -sample(20000, 50), -77)) {
      expect_like_base(take, v, index, on_card = 1)
      expect_like_base(function(x, i) put(x, -x[i], i), v, index, on_card = 1)
    }
  })

  test_that("plain objects take a gpuarray as index and as value", {
    allow_fallback()
    expect_like_base(function(i) letters[i], c(3, 1, NA))
    expect_like_base(function(i) labelled[i, ], c(TRUE, FALSE))
    expect_like_base(function(i) labelled[i], cbind(1:2, 3:4))
    expect_like_base(function(i) mtcars[i, 1:2], mtcars$mpg > 30)
    expect_like_base(function(i) list(1, "b")[[i]], 2L)
    expect_like_base(function(v) `[<-`(labelled, 2, , value = v * 2), named)
    expect_like_base(function(v) put(NULL, v, 1:6), named)
    expect_like_base(function(v) put(letters, v, 1:6), named)
  })
})

for_each_card(function(card) {
  test_that("a replacement function takes its last argument for the value", {
    m <- matrix(1:6, 2)
    expect_identical(plain(`[<-`(gpuarray(m), , 2, 0L)), `[<-`(m, , 2, 0L))
    expect_identical(plain(Map(`[[<-`, list(gpumat(m)), 2, 0.5)[[1]]), `[[<-`(m, 2, 0.5))
    expect_error(`[<-`(gpuarray(m)), class = "fusemat_argument_error")
  })
})
