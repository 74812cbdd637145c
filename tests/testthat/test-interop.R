for_each_card(function(card) {
  v <- c(a = 2.5, b = 0.1, c = 2.5, d = 7)
  m <- cbind(p = c(0.1, 0.5, 0.1, 0.9), q = c(0.2, 0.3, 0.2, 1))
  wraps <- list(gpuarray, as_reference)

  test_that("all.equal() and expect_equal() compare content, in both orders", {
    for (wrap in wraps) {
      expect_true(all.equal(wrap(m), m))
      expect_true(all.equal(m, wrap(m)))
      expect_true(base::all.equal(wrap(v), gpuarray(v)))
      expect_identical(all.equal(m, wrap(m + 1)), all.equal(m, m + 1))
      expect_identical(all.equal(wrap(m), unname(m)), all.equal(m, unname(m)))
      expect_success(expect_equal(list(m), list(wrap(m))))
      expect_failure(expect_equal(wrap(m), wrap(m + 1e-3)))
    }
    local_edition(2)
    expect_success(expect_equal(gpuarray(m), m))
    expect_failure(expect_equal(gpuarray(m), gpuarray(m + 1e-3)))
  })

  test_that("lists and data frames are made as from plain data", {
    for (wrap in wraps) {
      for (x in list(v, m, c(TRUE, NA))) {
        expect_like_base(function(height) as.data.frame(height), x, wrap = wrap)
        expect_like_base(function(x) data.frame(x, k = x), x, wrap = wrap)
        expect_like_base(as.list, x, wrap = wrap)
        withr::with_options(
          list(fusemat.fallback = "silent"),
          expect_like_base(function(x) sapply(x, sqrt), x, wrap = wrap)
        )
      }
    }
  })

  test_that("every generic with a method for an implicit class has one for card objects", {
    packages <- c("base", "graphics", "grDevices", "stats", "utils")
    for (class in c("matrix", "array", "numeric", "double", "integer", "logical")) {
      found <- attr(.S3methods(class = class), "info")
      for (generic in setdiff(found$generic, "glyphJust")) { # That one takes a single flag.
        home <- environment(getS3method(generic, class))
        if (!environmentName(home) %in% packages) next
        method <- getS3method(generic, "gpuarray", optional = TRUE)
        expect(!is.null(method), paste0(generic, "() has no method for gpuarray"))
      }
    }
  })

  test_that("functions without a card implementation give base R's answer", {
    allow_fallback()
    for (wrap in wraps) {
      for (f in list(is.vector, rle, embed, toeplitz, diffinv, unique, duplicated, anyDuplicated)) {
        expect_like_base(f, v, wrap = wrap)
        expect_like_base(f, m, wrap = wrap)
      }
      expect_like_base(function(x) as.Date(x, origin = "2000-01-01"), v, wrap = wrap)
      expect_like_base(function(x) as.POSIXct(x, "UTC", origin = "2000-01-01"), v, wrap = wrap)
      expect_like_base(as.raster, m, wrap = wrap)
      expect_like_base(function(x) relist(8:1, x), m, wrap = wrap)
    }
    expect_like_base(function(x) match(x, 0.3), c(0.1 + 0.2, 0.3))
    expect_like_base(tolerance = 1e-12, function(x, y) coef(lm(y ~ x + log(y))), m, v)
    expect_like_base(x = v, function(x) {
      seen <- NULL
      for (element in x) seen <- c(element, seen)
      seen
    })
  })

  test_that("plots draw the same thing", {
    allow_fallback()
    withr::local_pdf(NULL)
    grDevices::dev.control("enable")
    drawn <- function(f, height) {
      f(height)
      lapply(grDevices::recordPlot()[[1]], function(step) step[[2]][-1])
    }
    for (f in list(
      \(height) plot(height), \(height) plot(height, height * 2, type = "l"),
      \(height) hist(height), \(height) image(height), \(height) boxplot(height),
      \(height) barplot(height[, 1])
    )) {
      want <- drawn(f, m)
      for (wrap in wraps) expect_equal(drawn(f, wrap(m)), want)
    }
  })

  test_that("text and lists that base R leaves the class on behave as plain ones", {
    allow_fallback()
    for (mode in c("character", "list", "complex")) {
      for (f in list(
        \(x) x[2, ], \(x) x[[3]], \(x) `[<-`(x, 1, value = 0), \(x) `[[<-`(x, 1, value = 0), t, rev,
        \(x) c(x, x), \(x) cbind(x, 1), \(x) rep(x, 2), \(x) head(x, 1), \(x) matrix(x, 2), unique,
        as.vector, as.list, is.na, \(x) `length<-`(x, 2), \(x) capture.output(x)
      )) {
        convert <- function(x) f(`storage.mode<-`(x, mode))
        expect_like_base(convert, m, info = paste(mode, deparse1(f)))
      }
    }
  })
})

# Everyday calls of what fusemat masks or makes generic, on objects that are not on a card.
ordinary_results <- function() {
  m <- matrix(c(4, 1, 1, 3), 2, dimnames = list(c("a", "b"), NULL))
  sparse <- Matrix::Matrix(m, sparse = TRUE)
  day <- as.Date("2020-02-28")
  minus <- function(x, y) x - y # nolint: object_usage_linter. outer() finds it by name.
  setClass("bag", representation(size = "numeric"), where = globalenv())
  setMethod("c", "bag", function(x, ...) "joined", where = globalenv())
  list(
    c(), c(day, day + 1), c(factor("a"), factor("b")), c(list(a = 1), b = 2, recursive = TRUE),
    c(new("bag")), Reduce(c, 1:3), matrix(), matrix(1:6, ncol = 2), matrix(sparse, 1), drop(m[, 1]),
    drop(sparse[1, , drop = FALSE]), outer(1:2, 1:2, "minus"), 1:2 %o% m, row(m), col(sparse),
    upper.tri(m), lower.tri(sparse, TRUE), all.equal(m, m + 1), all.equal(sparse, sparse * 2),
    all.equal(day, day + 1), cbind(sparse, 1), head(sparse, 1), diff(sparse), MASS::ginv(m),
    matrixStats::rowMaxs(m), colSums(sparse), crossprod(sparse), solve(sparse), diag(sparse)
  )
}

test_that("attaching fusemat changes nothing, before or after other packages", {
  others <- c("Matrix", "MASS", "matrixStats")
  for (package in c(others, "callr")) skip_if_not_installed(package)
  environment(ordinary_results) <- globalenv()
  run <- function(packages) {
    callr::r(args = list(packages, ordinary_results), function(packages, ordinary_results) {
      for (package in packages) library(package, character.only = TRUE, warn.conflicts = FALSE)
      ordinary <- ordinary_results()
      x <- matrix(c(2, 1, 0, 1, 3, 1), 3)
      if ("fusemat" %in% packages) x <- gpuarray(x)
      options(fusemat.fallback = "error")
      on_card <- list(
        drop(x %*% 1:2), cbind(1, x)[-1, ], tail(x, 2), diff(x), outer(x[, 1], 1:2), c(0, x),
        all.equal(as.matrix(x), x), solve(crossprod(x)), diag(tcrossprod(x)), colSums(x)
      )
      list(ordinary, lapply(on_card, as.matrix))
    })
  }
  want <- run(others)
  for (packages in list(c(others, "fusemat"), c("fusemat", others))) {
    got <- run(packages)
    expect_identical(got[[1]], want[[1]])
    expect_equal(got[[2]], want[[2]])
  }
})

for_each_card(function(card) {
  test_that("base R's classed results are right, and leave an R6 object as it was", {
    allow_fallback()
    v <- c(3, 1, NA, 4, 9)
    k <- matrix(1:4, 2)
    for (x in list(gpuarray(v), gpuvec(v))) {
      expect_identical(diff(ts(x, start = 2001)), diff(ts(v, start = 2001)))
      expect_identical(as.ts(x) - lag(ts(x)), ts(v) - lag(ts(v)))
      expect_identical(plain(na.omit(x)), na.omit(v))
      expect_identical(plain(na.exclude(x)), na.exclude(v))
      expect_identical(plain(x), v)
    }
    expect_identical(seq(gpuvec(3)), 1:3)
    totals <- marginSums(gpumat(k), 2)
    expect_identical(plain(totals + 1L), marginSums(k, 2) + 1L)
    expect_output(print(totals), "3 7")
  })
})

test_that("an error in a generic's argument keeps its class, also when Matrix came first", {
  raised <- function(name) {
    f <- get(name, mode = "function")
    class(tryCatch(f(stop(errorCondition("no", class = "own"))), error = identity))[1]
  }
  home <- asNamespace("fusemat")
  generics <- intersect(getGenerics(home), names(home))
  expect_setequal(vapply(generics, raised, ""), "own")
  expect_error(solve(diag(2), gpuarray(1:2) + gpuarray(diag(3))[4, ]), class = "fusemat_error")

  skip_if_not_installed("Matrix")
  skip_if_not_installed("callr")
  seen <- callr::r(function() {
    library(Matrix)
    library(fusemat)
    list(
      class(tryCatch(colSums(gpuarray(diag(2)) + diag(3)), error = identity))[1],
      colSums(Matrix(diag(2), sparse = TRUE))
    )
  })
  expect_identical(seen, list("fusemat_shape_error", c(1, 1)))
})

for_each_card(function(card) {
  test_that("I() is silent, and leaves an R6 object as it is", {
    allow_fallback()
    a <- gpuvec(c(1, 2, 4))
    for (x in list(a, gpuarray(a))) {
      expect_identical(back(expect_silent(I(x))), base::I(c(1, 2, 4)))
      expect_equal(unname(coef(expect_silent(stats::lm(c(3, 9, 33) ~ I(x^2))))), c(1, 2))
    }
    expect_identical(class(a), c("gpuvec", "R6"))
  })

  test_that("log() tells its arguments apart when they come through `...`", {
    pass <- function(...) log(...)
    expect_like_base(x = c(8, 81), b = c(2, 3), tolerance = 1e-15, function(x, b) {
      c(pass(base = b, x), pass(x, base = b), pass(b, x = x), pass(x, b), pass(ba = b, x))
    })
  })
})

test_that("toeplitz() keeps all its arguments", {
  skip_if_not("r" %in% names(formals(stats::toeplitz)), "this R's toeplitz() has one argument")
  allow_fallback()
  for (wrap in c(identity, gpuarray)) {
    expect_identical(toeplitz(c(1, 2), wrap(c(1, 5, 6))), stats::toeplitz(c(1, 2), c(1, 5, 6)))
  }
})
