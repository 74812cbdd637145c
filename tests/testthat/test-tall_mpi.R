# Runs Rscript on that many ranks of this machine. Gives the output, with any `status`.
run_ranks <- function(ranks, ...) {
  # Loading Rmpi would start MPI in this process.
  skip_if(system.file(package = "Rmpi") == "" || Sys.which("mpirun") == "", "no Rmpi or mpirun")
  skip_if(ranks > 2 && isTRUE(as.logical(Sys.getenv("_R_CHECK_LIMIT_CORES_"))), "two cores at most")
  withr::local_envvar(
    R_LIBS = paste(.libPaths(), collapse = ":"), R_TESTS = "", OMP_NUM_THREADS = "1",
    OPENBLAS_NUM_THREADS = "1", OMPI_ALLOW_RUN_AS_ROOT = "1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1",
    OMPI_MCA_pml = "ob1", OMPI_MCA_btl = "self,vader"
  )
  withr::local_dir(test_path())
  command <- c("--oversubscribe", "-np", ranks, file.path(R.home("bin"), "Rscript"), ...)
  suppressWarnings(system2("mpirun", shQuote(command), TRUE, TRUE, timeout = 120))
}

# What each rank of the job in fixtures/ saw.
job_results <- function(ranks, card, streams) {
  folder <- withr::local_tempdir()
  output <- run_ranks(ranks, "fixtures/mpi-job.R", folder, card$get_id(), streams)
  if (!is.null(attr(output, "status"))) stop(paste(output, collapse = "\n"))
  lapply(file.path(folder, paste0(seq_len(ranks) - 1, ".rds")), readRDS)
}

expect_same_failures <- function(seen) {
  last <- paste("rank", length(seen) - 1)
  messages <- c(
    read = paste0("on ", last, ": no such file"), shape = "disagree.* 2 columns and 3 columns",
    operation = paste("rank 0 is in crossprod on 60 x 5, but", last, "is in colSums"),
    arguments = "other arguments", block = "non-conformable", shares = "shared differently"
  )
  for (name in names(messages)) {
    errors <- lapply(seen, function(rank) rank$failures[[name]])
    for (error in errors) expect_s3_class(error, "fusemat_mpi_error")
    expect_match(unique(vapply(errors, conditionMessage, "")), messages[[name]])
  }
  for (rank in seen[-length(seen)]) {
    expect_match(conditionMessage(rank$ended), paste(last, "has ended"))
  }
}

for_each_card(function(card) {
  sizes <- if (card$get_id() == host_id) 1:3 else 2
  want <- run_cases(tall_cases, gpuarray)
  for (ranks in sizes) {
    test_that(paste(ranks, "ranks get the single-card results, and fail together"), {
      streams <- ranks == max(sizes)
      seen <- job_results(ranks, card, streams)
      same <- c("resident", "streamed", "restored", "mixed", "agreed", "afterwards")
      for (kind in c("resident", if (streams) "streamed")) {
        expect_same_cases(seen[[1]][[kind]], want, tall_cases, kind)
      }
      for (other in seen[-1]) expect_identical(other[same], seen[[1]][same])

      m <- tall_data()$x
      expect_equal(seen[[1]][same[-(1:2)]], list(
        restored = sum(m), mixed = c(seq_len(ranks - 1) - 1, 0.5), agreed = 10, afterwards = sum(m)
      ))
      expect_identical(unlist(lapply(seen, `[[`, "rows")), 1:10)
      expect_identical(do.call(rbind, lapply(seen, `[[`, "local")), m * 2)
      expect_match(seen[[ranks]]$printed[1], paste("rows on rank", ranks - 1, "of", ranks))
      if (ranks > 1) expect_same_failures(seen)
    })
  }
})

short_job <- function(...) {
  start <- "library(fusemat, warn.conflicts = FALSE); x <- gputall(1:3, 'host', mpi = TRUE)"
  run_ranks(2, "-e", paste(start, ..., sep = "; "))
}

test_that("a script that dies on one rank ends the job with errors on both", {
  output <- short_job("if (mpi_rank() == 1) stop('broken disk')", "sum(x)")
  expect_identical(attr(output, "status"), 1L)
  expect_match(output, "broken disk", all = FALSE)
  expect_match(output, "rank 1 has ended", all = FALSE)
})

test_that("a rank that never answers ends the job", {
  output <- short_job("options(fusemat.mpi_timeout = 0.2)", "Sys.sleep(600 * mpi_rank())", "sum(x)")
  expect_identical(attr(output, "status"), 1L)
  expect_match(output, "rank 1 has not answered", all = FALSE)
})

test_that("the tree joins any number of ranks in order", {
  for (size in c(1:9, 100)) {
    links <- lapply(seq_len(size) - 1L, tree_links, size)
    below <- function(rank) {
      children <- links[[rank + 1]]$children
      stopifnot(vapply(links[children + 1], `[[`, 0, "parent") == rank)
      c(rank, unlist(lapply(children, below)))
    }
    expect_equal(below(0), seq_len(size) - 1)
  }
})

test_that("the ranks of a machine take its GPUs in turn", {
  machines <- c("a", "b", "a", "a", "b")
  expect_identical(vapply(0:4, gpu_of_rank, 0L, machines, 0:1), c(0L, 0L, 1L, 0L, 1L))
})
