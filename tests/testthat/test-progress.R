for_each_card(function(card) {
  test_that("iterations show a line of progress only when asked, and wipe it", {
    x <- gpuarray(trees)
    fits <- list(
      "kmeans: start 1 of 1, iteration 1" = function() kmeans(x, x[1:2, ]),
      "glm.fit: iteration 1, deviance" = function() glm.fit(x, trees$Girth^2),
      "gpu_nmf: iteration 10, error" = function() gpu_nmf(x, 2, 10, 0)
    )
    for (text in names(fits)) {
      shown <- function(on) {
        withr::with_options(list(fusemat.progress = on), capture_messages(fits[[text]]()))
      }
      expect_length(shown(FALSE), 0)
      lines <- shown(TRUE)
      expect_match(lines[1], text)
      expect_match(lines[length(lines)], "^\r +\r$")
    }
  })

  test_that("Ctrl-C stops an iteration, and leaves the card usable and its memory free", {
    skip_if_not_installed("callr")
    result <- in_new_process(card$get_id(), f = function(id) {
      options(fusemat.card = if (id < 0) "host" else id, fusemat.progress = TRUE)
      x <- gpu_runif(c(4000, 6)) |> materialize()
      in_use <- function() c(gc(), card()$stats()["memory_used"])$memory_used
      before <- in_use()
      # The signal is sent at the first sign of progress, long before any of these could end.
      interrupted <- function(code) {
        signal <- function(message) {
          if (grepl("iteration", message$message)) tools::pskill(Sys.getpid(), tools::SIGINT)
          invokeRestart("muffleMessage")
        }
        tryCatch(withCallingHandlers(is.null(code), message = signal), interrupt = function(e) TRUE)
      }
      stopped <- c(
        interrupted(gpu_nmf(x, 2, 1e6, 0)), interrupted(kmeans(x, 20, 1000, nstart = 200)),
        interrupted(glm.fit(x, x[, 1] > 0.5, family = binomial(), control = list(epsilon = 1e-300)))
      )
      list(stopped = stopped, held = in_use() - before, got = as.matrix(cov(x)), x = as.matrix(x))
    })
    expect_identical(result$stopped, rep(TRUE, 3))
    expect_identical(result$held, 0)
    expect_close(result$got, stats::cov(result$x))
  })
})

test_that("Ctrl-C during the first compilation does not end R", {
  skip_if_not_installed("callr")
  skip_if_not(cpp_built_with_cuda(), "fusemat was built without CUDA")
  files <- c(ready = withr::local_tempfile(), done = withr::local_tempfile())
  child <- callr::r_bg(args = list(files), function(files) {
    Sys.setenv(R_USER_CACHE_DIR = tempfile())
    x <- fusemat::gpuarray(c(1, 2), card = "host")
    asNamespace("fusemat")$cpp_set_path("compile_for_gpu", TRUE)
    suspendInterrupts({
      file.create(files["ready"])
      if (sum(x) == 3) file.create(files["done"])
    })
  })
  withr::defer(child$kill())
  while (child$is_alive() && !file.exists(files["done"])) {
    if (file.exists(files["ready"])) child$interrupt()
    Sys.sleep(0.005)
  }
  expect_true(file.exists(files["done"]))
})
