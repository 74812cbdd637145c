# Collections, long runs, interrupts, unloading and quitting.

skip_if_not_installed("callr")

test_that("bindings and ALTREP classes survive a collection at every allocation", {
  work <- expression(
    gpuarray(m), x + m, x %*% t(x), x[2:1, "b"], x[x > 2], v[c("b", NA)], `[<-`(v, 5, 1),
    c(v, z = 1), cbind(x, v), rep(v, 2), rev(v), colSums(x), sum(x), cumsum(v), order(v),
    solve(x), svd(x)$d,
    a$set(0, 0, 2)$get(0, 0), unclass(x * 2)[2], base::cumsum(unclass(-v)), `attr<-`(x, "a", 1),
    unserialize(serialize(x * 2, NULL)), unserialize(serialize(a, NULL, version = 2)) + 1,
    tryCatch(x + 1:5, error = class)
  )
  results <- in_new_process(work, if (is_thorough()) 1 else 7, f = function(work, step) {
    options(fusemat.card = "host")
    compiler::enableJIT(0)
    m <- matrix(c(4, 1, 2, 3), 2, dimnames = list(NULL, c("a", "b")))
    lapply(c(0, step), function(step) {
      data <- list(m = m, x = gpuarray(m), v = gpuarray(c(a = 2, b = 1)), a = gpumat(m))
      gctorture2(step)
      values <- lapply(work, eval, data)
      gctorture2(0)
      lapply(values, asNamespace("fusemat")$plain)
    })
  })
  expect_identical(results[[2]], results[[1]])
})

for_each_card(function(card) {
  test_that("many small operations leave memory flat", {
    skip_if_not_installed("ps")
    skip_if(nzchar(Sys.getenv("FUSEMAT_SANITIZER")), "a sanitizer holds on to freed memory")
    # Ten operations a round, and a million in the last batch of the long form.
    rounds <- c(1000, 1000, if (is_thorough()) 1e5 else 2000)
    used <- in_new_process(rounds, card$get_id(), f = function(rounds, id) {
      # A compiler still at work in the background would count as growth.
      asNamespace("fusemat")$cpp_set_path("compile", TRUE)
      x <- gpuarray(diag(4), card = id)
      a <- gpuvec(card(id), 4)
      vapply(rounds, FUN.VALUE = numeric(3), function(count) {
        for (i in seq_len(count)) {
          x <- t(x %*% x) * 2 - x
          x[2, 3] <- sum(x[, 1] + a$set(1, 0)) - 1
          cumsum(a)
        }
        materialize(x)
        gc() # What has a finalizer outlives one collection.
        c(cells = gc()[1, 1], card = card(id)$stats()$memory_used,
          process = ps::ps_memory_info()[["rss"]])
      })
    })
    grown <- used[, 3] - used[, 2]
    expect_lt(grown[["cells"]], 1000)
    expect_lt(grown[["card"]], 4096)
    expect_lt(grown[["process"]], 2^25)
  })

  test_that("Ctrl-C stops work that is mostly collections, and objects stay usable", {
    child <- callr::r_bg(args = list(card$get_id()), function(id) {
      library(fusemat, warn.conflicts = FALSE)
      x <- gpuarray(rep(1, 1e4), card = id)
      materialize(x + 1)
      card(id)$set_memory_limit(2^18)
      stopped <- replicate(5, tryCatch(interrupt = function(condition) TRUE, {
        cat("ready\n")
        for (i in 1:5000) y <- materialize(x + i)
        FALSE
      }))
      gc()
      c(sum(stopped), sum(x), card(id)$stats()$memory_used <= 16e4)
    })
    withr::defer(child$kill())
    while (child$is_alive()) {
      child$poll_io(1000)
      child$read_error()
      if ("ready" %in% child$read_output_lines()) {
        Sys.sleep(0.02)
        child$interrupt()
      }
    }
    expect_identical(child$get_result(), c(5, 1e4, 1))
  })

  test_that("unloading and quitting with live objects and queued work is silent", {
    start <- c(
      "library(fusemat, warn.conflicts = FALSE)", "home <- system.file(package = 'fusemat')",
      sprintf("x <- gpu_rnorm(c(300, 300), card = %d)", card$get_id()),
      "a <- gpuvec(x %*% x); dead <- x + 1",
      "for (i in 1:50) y <- materialize(tanh(x) * cos(x) + i)"
    )
    unload <- "unloadNamespace('fusemat')"
    for (ending in list(
      "quit()",
      c(unload, "invisible(gc())", "stopifnot(suppressMessages(a$fill_val(1)$sum()) == 9e4)"),
      c(unload, "library.dynam.unload('fusemat', home)", "rm(dead); invisible(gc())")
    )) {
      script <- withr::local_tempfile(lines = c(start, ending))
      run <- callr::rscript(script, show = FALSE, fail_on_status = FALSE, timeout = 120)
      expect_identical(run[c("status", "stderr")], list(status = 0L, stderr = ""))
    }
  })
})
