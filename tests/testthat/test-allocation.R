# Each allocation of card memory fails in turn. The call then gives a memory error and changes
# nothing, or finds another way to the same result.

# Runs `code` with its n-th allocation failing. `reached` says whether it made that many.
with_failure <- function(n, code) {
  cpp_fail_allocation(n)
  result <- quiet_outcome(code)
  c(result, reached = cpp_fail_allocation(0L) == 0)
}

# What goes wrong when the n-th allocation of `run(values)` fails: text, NULL, or NA if it has none.
fault_at <- function(n, run, values, want) {
  before <- lapply(values(), back)
  given <- values()
  set.seed(1)
  got <- with_failure(n, {
    result <- list(run(given))
    back(result)
  })
  finished <- exists("result", inherits = FALSE)
  if (!got$reached) {
    NA
  } else if (got$failed && !inherits(got$value, "fusemat_memory_error")) {
    conditionMessage(got$value)
  } else if (!finished) {
    if (!identical(lapply(given, back), before)) "changed an argument"
  } else if (!isTRUE(all.equal(settled(result[[1]], given), want))) {
    "gave another result"
  }
}

# A result and the arguments as plain values, without what refers to an environment.
settled <- function(result, given) {
  numbers <- function(x) if (is.atomic(x)) x else if (is.list(x)) lapply(unclass(x), numbers)
  numbers(suppressWarnings(back(list(result, given))))
}

# `values` makes fresh arguments for `run`. The number of failures tried is an attribute.
allocation_faults <- function(name, run, values) {
  given <- values()
  set.seed(1)
  want <- settled(quiet_outcome(run(given))$value, given)
  faults <- character()
  n <- 1
  tried <- 0
  while (!identical(fault <- fault_at(n, run, values, want), NA)) {
    faults <- c(faults, if (!is.null(fault)) paste0(name, ", allocation ", n, ": ", fault))
    n <- n + if (is_thorough()) 1 else ceiling(n / 3)
    tried <- tried + 1
  }
  structure(faults, tried = tried)
}

# `sweep()` gives a list of results of allocation_faults().
expect_clean_sweep <- function(card, sweep, least) {
  gc()
  leaked <- growth(card, "memory_used", {
    found <- sweep()
    gc()
  })
  expect_no_faults(found)
  expect_gte(sum(vapply(found, attr, 0, "tried")), least)
  expect_identical(leaked, 0)
}

# Work with several outputs or steps, on `x`, a positive definite gpumat, and the objects beside it.
longer_work <- expression(
  linalg_svd(x, s, u, w), linalg_qrsvd(tall, s, u, w), linalg_cpsvd(tall, s, u, w),
  linalg_rsvd(1, 2, 1, tall, s, u, w), linalg_eigen_sym(x, s, u),
  stats_pca(x = tall, sdev = s, rot = u),
  linalg_solve(x, u), linalg_qr(tall, s), linalg_lq(tall, s), linalg_det(x), x$resize(20, 20),
  x$set(1, 1, 0), x %*% (x + 1), crossprod(tall), solve(x), solve(x, u), chol2inv(chol(x)), svd(x),
  svd(tall), qr.Q(qr(tall)), eigs_sym(x, 2)$values, svds(tall, 1)$d, eigen(x * 1:12)$values,
  median(tall), quantile(tall), apply(tall, 2, sd), tall[tall > 0], gpuarray(x, card = "host"),
  Reduce(function(y, i) y * 0.5 + x, 1:40, x), unserialize(serialize(x + 1, NULL)) * 2,
  Reduce(function(y, i) `[<-`(y, i, value = i), 1:4, gpuarray(x), accumulate = TRUE),
  colSums(gputall(tall, block_rows = 16) * 2), cov(streamed), scale(streamed), qr.R(qr(streamed)),
  lm.fit(streamed, 1:40)$coefficients, kmeans(tall, 2)$cluster, dist(tall), fft(x),
  eigen(x)$values, crossprod(tall, tall * 1:40), nearest_centre(tall, x)
)

fast_paths <- c(
  "emulate", "syrk", "cholesky_qr", "svd_after_qr", "polar_svd", "chol_lower", "chol_by_products",
  "invert_by_products", "solve_by_products", "solve_unpivoted", "subspace_iteration", "selection",
  "undo_records", "small_blocks", "divide_and_conquer", "distance_products", "neighbour_screen",
  "weighted_gram"
)

for_each_card(function(card) {
  test_that("every export and method survives the failure of any allocation", {
    data <- sample_data()
    entries <- Filter(function(entry) entry$work, local_entries(data))
    expect_clean_sweep(card, least = 500, function() {
      lapply(entries, function(entry) {
        run <- function(values) eval(call_of(entry, lapply(values, enquote)), data)
        allocation_faults(entry$name, run, function() lapply(entry$arguments, eval, data))
      })
    })
  })

  for (forced in c(NA, TRUE)) {
    test_that(paste("so does longer work, with the paths for large input", forced), {
      do.call(local_paths, sapply(fast_paths, function(name) forced, simplify = FALSE))
      tall <- random_matrix(40, 12)
      values <- function() {
        list(
          x = gpumat(crossprod(tall) + diag(40, 12)), tall = gpumat(tall), s = gpuvec(c(1, 2)),
          u = gpumat(diag(12)), w = gpumat(diag(2)),
          streamed = gputall(tall, stream = TRUE, block_rows = 16)
        )
      }
      expect_clean_sweep(card, least = 100, function() {
        lapply(longer_work, function(code) {
          allocation_faults(deparse1(code), function(values) eval(code, values), values)
        })
      })
    })
  }

  test_that("nothing is lost when R has no room for a download", {
    skip_if_not_installed("callr")
    seen <- in_new_process(id = card$get_id(), function(id) {
      x <- gpu_constant(1, 2^24, card = id)
      mem.maxVSize(100)
      failed <- inherits(try(as.vector(x + 1), silent = TRUE), "try-error")
      gc()
      c(failed, card(id)$stats()$memory_used, sum(x))
    })
    expect_identical(seen, c(1, 0, 2^24))
  })
})
