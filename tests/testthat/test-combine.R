for_each_card(function(card) {
  parts <- list(
    1.5, c(a = 1L, b = NA, c = 3L), c(TRUE, FALSE), numeric(), matrix(1:6, 3), matrix(0, 0, 2),
    matrix(0, 3, 0), matrix(1:9 / 2, 3, dimnames = list(r = letters[1:3], c = LETTERS[1:3])),
    array(1:3, 3, list(c("x", "y", "z")))
  )

  test_that("c(), cbind() and rbind() follow base R with a card object in any position", {
    for (u in parts) {
      for (v in parts) {
        info <- paste(deparse1(u), deparse1(v))
        where <- sample(list(1, 2, 1:2), 1)[[1]]
        expect_like_base(function(u, v) c(u, k = v, NULL), u, v, on_card = where, info = info)
        expect_like_base(function(u, v) cbind(u, (v)), u, v, on_card = where, info = info)
        expect_like_base(function(u, v) rbind((u), NULL, k = v), u, v, on_card = where, info = info)
      }
    }
  })

  test_that("options, R6 objects and float are understood", {
    v <- c(a = 1, b = 2)
    expect_like_base(function(v) c(v, v, use.names = FALSE), v)
    expect_like_base(function(v) base::c(v, 3), v, wrap = gpuvec)
    expect_like_base(function(v) cbind(v, v + 1, deparse.level = 0), v)
    expect_like_base(function(v) rbind(v, v + 1, deparse.level = 2), v)
    expect_like_base(function(v, m) cbind(0, v, m, -v), v, diag(2), wrap = as_reference)
    expect_like_base(function(v) do.call(rbind, list(v, v)), v)
    expect_identical(type_of(cbind(0.1, as_float(v))), "float")
    expect_identical(type_of(c(gpuarray(0.1), as_float(v))), "double")
  })

  test_that("other classes and text keep their own rules", {
    allow_fallback()
    v <- c(1, 2)
    for (other in list("a", list(1, "b"), factor(c("p", "q")), data.frame(k = 3:4), ts(3:4))) {
      expect_like_base(function(v) c(v, other), v)
      expect_like_base(function(v) cbind(v, other), v, info = class(other))
      expect_like_base(function(v) cbind(other, v), v, info = class(other))
    }
    expect_like_base(function(v) rbind(data.frame(a = 0, b = 0), v), v)
  })
})

for_each_card(function(card) {
  test_that("append() takes a card object as either argument", {
    v <- c(a = 1.5, b = 2)
    for (x in list(gpuarray(v), gpuvec(v))) {
      for (after in 0:2) {
        expect_identical(plain(append(1:2, x, after)), base::append(1:2, v, after))
        expect_identical(plain(append(x, 1:2, after)), base::append(v, 1:2, after))
      }
      expect_identical(plain(append(NULL, x)), v)
    }
    allow_fallback()
    expect_identical(append("a", gpuvec(v)), base::append("a", v))
  })
})

test_that("c() treats ordinary objects as base R does", {
  expect_identical(lapply(formals(mad), c), lapply(formals(mad), base::c))
  expect_identical(c(factor("a"), formals(mad)$na.rm), base::c(factor("a"), FALSE))
  c.local_class <- function(...) "the local method" # nolint: object_name_linter.
  expect_identical(c(structure(1, class = "local_class")), "the local method")
})
