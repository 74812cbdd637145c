for_each_card(function(card) {
  m <- matrix(c(1.5, NA, 3, 4, NaN, 6), 3, dimnames = list(NULL, c("a", "b")))

  test_that("saved objects keep their values, names, types, card and aliases", {
    x <- gpumat(m, type = "float")
    renamed <- `names<-`(gpuarray(1:100), 1:100)
    saved <- list(x, x, x + 1, gpuvec(c(TRUE, NA)), renamed, card)
    got <- unserialize(serialize(saved, NULL))
    expect_true(identical(back(got[1:5]), back(saved[1:5])))
    expect_identical(sapply(got[1:5], type_of), c("float", "float", "float", "logical", "int"))
    expect_identical(c(got[[3]]$get_card()$get_id(), got[[6]]$get_id()), rep(card$get_id(), 2))
    got[[1]]$set(0, 0, 9)
    expect_identical(c(got[[2]]$get(0, 0), x$get(0, 0)), c(9, 1.5))
  })

  test_that("a file opens in a new process that has no GPU", {
    skip_if(checks_gpu(), "compute-sanitizer follows the child, which must not see a GPU")
    file <- withr::local_tempfile()
    saveRDS(list(gpumat(diag(2) + 1), gpuarray(m) * 2), file)
    got <- in_new_process(file, env = c(CUDA_VISIBLE_DEVICES = ""), f = function(file) {
      saved <- readRDS(file)
      list(
        as.matrix(saved[[1]] %*% saved[[1]]), as.matrix(saved[[2]] + 1),
        saved[[1]]$get_card()$get_id()
      )
    })
    expect_true(identical(got, list(crossprod(diag(2) + 1), m * 2 + 1, -1L)))
  })

  test_that("R's older format, which has no ALTREP, keeps the data and an R6 object's type", {
    allow_fallback()
    got <- unserialize(serialize(list(gpumat(m), gpuarray(m)), NULL, version = 2))
    expect_true(identical(back(got), list(m, m)))
    expect_identical(got[[1]]$set(1, 0, 2)$scale(2)$get(1, 0), 4)
    single <- serialize(gpumat(m, type = "float"), NULL, version = 2)
    withr::local_options(fusemat.card = "host")
    for (use in list(identity, t, function(x) x + 1, function(x) x$fill_eye(), crossprod)) {
      x <- use(unserialize(single))
      expect_identical(list(type_of(x), cpp_card_id(x)), list("float", card$get_id()))
    }
  })
})

test_that("objects saved in format 1 open, and answer to every method they were saved with", {
  withr::local_options(fusemat.card = "host")
  saved <- readRDS(test_path("fixtures", "format-1.rds"))
  expect_true(
    identical(back(saved$value), matrix(c(1.5, NA, NaN, 4), 2, dimnames = list(c("a", "b"), NULL)))
  )
  expect_identical(
    back(saved[c("matrix", "vector")]), list(matrix = matrix(1:6 / 2, 2), vector = c(7L, NA))
  )
  expect_identical(
    sapply(saved[1:3], type_of), c(value = "double", matrix = "float", vector = "int")
  )

  line <- gpuvec(type = "float")
  arguments <- list(
    resize = list(2, 3), fill_val = 1, fill_diag = 1, scale = 2, pow = 2, get = list(0, 0),
    set = list(0, 0, 1),
    get_row = list(0, line), get_col = list(0, line), diag = list(line), antidiag = list(line),
    from_robj = list(diag(2)), inherit = list(diag(2)), set_memory_limit = Inf
  )
  special <- list(vector = list(resize = 2, get = 0, set = list(0, 1)), card = list(set = "host"))
  for (kind in c("matrix", "vector", "card")) {
    skipped <- c("initialize", if (kind == "vector") c("fill_runif", "fill_rnorm"))
    for (method in setdiff(ls(saved[[kind]]), skipped)) {
      object <- unserialize(serialize(saved[[kind]], NULL))
      given <- c(special[[kind]], arguments)[[method]]
      expect_error(capture.output(do.call(object[[method]], as.list(given))), NA)
    }
  }
})
