for_each_card(function(card) {
  test_that("the names of a long repeat take no memory until R needs them all", {
    x <- gpuarray(c(a = 1, b = 2))
    cells <- gc()["Vcells", "used"]
    long <- rep(x, each = 1e7)
    expect_identical(names(long)[c(1e7, 1e7 + 1)], c("a", "b"))
    expect_lt(gc()["Vcells", "used"] - cells, 1e6)
    labels <- names(rep(x, 2))
    labels[3] <- "c"
    expect_identical(unserialize(serialize(labels, NULL)), c("a", "b", "c", "b"))
    expect_identical(sort(names(rep(x, 2))), c("a", "a", "b", "b"))
  })

  named <- c(a = 1.5, b = NA, c = -3, d = 4)
  labelled <- matrix(c(1:11, NA), 4, dimnames = list(r = letters[1:4], c = LETTERS[1:3]))
  inputs <- list(named, labelled, c(TRUE, NA), numeric(), 7L, c(4, 1, 9, 2))
  with_arguments <- function(f, x, arguments, ...) {
    call <- function(x) do.call(f, c(list(x), arguments))
    expect_like_base(call, x, info = paste(f, deparse1(x), deparse1(arguments)), ...)
  }

  test_that("rep() and its kin follow base R", {
    for (x in inputs) {
      for (arguments in list(
        list(), list(3), list(0), list(2.7), list(each = 2), list(each = 0), list(len = 7),
        list(times = 2, each = 3), list(each = 2, length.out = 5), list(c(2, 0, 0, 1)),
        list(c(0, 3, 1, 0), each = 2), list(-1), list(NA), list(each = NA), list(each = 2:3)
      )) {
        with_arguments("rep", x, arguments)
      }
      for (size in c(0, 3, -1)) with_arguments("rep.int", x, list(size))
      if (length(x) > 0) for (size in c(0, 3, 13, NA)) with_arguments("rep_len", x, list(size))
    }
    expect_like_base(rep, named, c(0L, 2L, 1L, 3L), wrap = gpuvec)
  })

  test_that("tail() labels rows as base R does, and only when they are read", {
    x <- matrix(1:315, 105)
    for (titles in list(NULL, list(NULL, letters[1:3]), list(down = NULL, across = letters[1:3]))) {
      dimnames(x) <- titles
      for (n in list(-1, 7, 0, -105, 2.5, NA)) with_arguments("tail", x, list(n))
      with_arguments("tail", x, list(-1, keepnums = FALSE))
      expect_like_base(function(x) tail(x, -1)[c(104, 1, 9), ], x)
    }
    long <- gpu_constant(0, c(1e6, 2))
    cells <- gc()["Ncells", "used"]
    rest <- tail(long, -1)
    expect_identical(rownames(rest)[c(1, 999999)], c("      [2,]", "[1000000,]"))
    expect_lt(gc()["Ncells", "used"] - cells, 1e5)
  })

  test_that("rev(), head(), tail(), diff() and length<- follow base R", {
    for (x in c(inputs, list(unname(labelled)))) {
      wrap <- sample(list(gpuarray, as_reference), 1)[[1]]
      with_arguments("rev", x, list(), wrap = wrap)
      for (n in list(1, 2, -1, 0, 20, c(2, -1))) {
        with_arguments("head", x, list(n), wrap = wrap)
        with_arguments("tail", x, list(n), wrap = wrap)
      }
      for (arguments in list(list(), list(2), list(1, 2), list(9), list(0))) {
        with_arguments("diff", x, arguments, wrap = wrap)
      }
      for (size in c(0, 3, 12, 14, -1)) with_arguments("length<-", x, list(size), wrap = wrap)
    }
    expect_like_base(diff, c(-2L, .Machine$integer.max, 0L))
    expect_like_base(function(x) subset(x, x[, 1] > 2, B:C), labelled)
  })

  test_that("matrix() and drop() follow base R", {
    for (x in inputs) {
      for (arguments in list(
        list(), list(2), list(ncol = 3), list(2, 6), list(2, 2), list(5, 5), list(0, 2), list(-1),
        list(4, 3, TRUE), list(3, byrow = TRUE), list("2"), list(2, dimnames = list(1:2, NULL))
      )) {
        # R CMD check has base R refuse surplus data, where users get a warning.
        strict <- nzchar(Sys.getenv("_R_CHECK_MATRIX_DATA_"))
        if (!(strict && identical(arguments, list(2, 2)))) with_arguments("matrix", x, arguments)
      }
    }
    expect_like_base(drop, labelled[, 1, drop = FALSE])
    expect_like_base(drop, labelled[1, , drop = FALSE], wrap = gpumat)
  })

  test_that("attributes change without a copy, and never through an alias", {
    changes <- list(
      function(x) `dim<-`(x, 3:4), function(x) `dim<-`(x, NULL), function(x) `dim<-`(x, c(2, 3, 2)),
      function(x) `dim<-`(x, 5), function(x) `colnames<-`(x, 1:3), function(x) unname(x),
      function(x) setNames(x[, 1], 4:1), function(x) `rownames<-`(x, NULL)
    )
    for (wrap in list(gpuarray, gpumat)) {
      for (change in changes) {
        expect_like_base(change, labelled, wrap = wrap, info = deparse1(change))
        x <- wrap(labelled)
        expect_equal(growth(card, "bytes_to_r", try(change(x), silent = TRUE)), 0)
        expect_identical(as.matrix(x), labelled)
      }
    }
    v <- gpuvec(1:6)
    names(v) <- letters[1:6]
    expect_true(inherits(v, "gpuvec"))
    dim(v) <- 2:3
    expect_true(inherits(v, "gpumat"))
  })
})
