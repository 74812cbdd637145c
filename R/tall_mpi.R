#' The ranks of an MPI job
#'
#' Start a script with `mpirun -np 4 Rscript job.R`, have each rank read its own rows, and join them
#' with `gputall(rows, mpi = TRUE)`. This needs the package Rmpi. Without `mpirun` the job has one
#' rank.
#'
#' The first call starts MPI, so every rank must make it. It also gives the ranks of one machine its
#' GPUs in turn, as their default [card()].
#'
#' @section Errors:
#' Every operation on a shared matrix checks that all ranks are in the same operation with the same
#' shapes. If they are not, or one has failed or its script has ended, all raise the same
#' `fusemat_mpi_error`, which names the rank. The job can catch it and go on. Only `dim()`,
#' `print()`, `local_rows()` and saving need no other rank.
#'
#' A rank that has waited `getOption("fusemat.mpi_timeout", 1800)` seconds for another gives up, and
#' cannot communicate again.
#'
#' fusemat ends MPI when R ends. A script that calls Rmpi itself must load it first, and end with
#' `Rmpi::mpi.quit()`; a rank that fails outside fusemat is then left to `mpirun`, which stops the
#' job.
#'
#' @param n The number of rows in all.
#' @param x A [gputall()] object.
#' @return `mpi_rank()` counts from 0 to `mpi_size() - 1`. `mpi_rows()` gives this rank's even share
#'   of `1:n`. `local_rows()` gives the rows that this process holds as a plain matrix or vector.
#' @examples
#' # Rmpi starts an MPI runtime, so the job runs in a process of its own.
#' job <- tempfile(fileext = ".R")
#' writeLines(con = job, c(
#'   "library(fusemat, warn.conflicts = FALSE)",
#'   "x <- gputall(quakes[mpi_rows(nrow(quakes)), ], mpi = TRUE)",
#'   "means <- colMeans(x)",
#'   "if (mpi_rank() == 0) print(means)"
#' ))
#' if (interactive()) system2("mpirun", c("-np", 2, "Rscript", job))
#'
#' local_rows(gputall(1:5) * 2)
#' @export
mpi_rank <- function() mpi_job()$rank

#' @rdname mpi_rank
#' @export
mpi_size <- function() mpi_job()$size

#' @rdname mpi_rank
#' @export
mpi_rows <- function(n) {
  edges <- floor(check_extent(n, longest_vector) * (mpi_rank() + 0:1) / mpi_size())
  if (edges[2] > edges[1]) (edges[1] + 1):edges[2] else integer()
}

# Rmpi's number for MPI_COMM_WORLD and for raw vectors. The tag and the slots for a request and a
# status are chosen to miss those of a script that calls Rmpi too.
mpi_world <- 0L
mpi_raw <- 4L
mpi_tag <- 26093L
mpi_slot <- 1999L

mpi_job <- function() {
  if (is.null(state$job)) start_mpi()
  state$job
}

start_mpi <- function() {
  ours <- !isNamespaceLoaded("Rmpi")
  tryCatch(loadNamespace("Rmpi"), error = function(error) {
    abort("mpi", "MPI needs the package Rmpi, which did not load: ", conditionMessage(error))
  })
  job <- state$job <- new.env(parent = emptyenv())
  job$rank <- Rmpi::mpi.comm.rank(mpi_world)
  job$size <- Rmpi::mpi.comm.size(mpi_world)
  job$process <- Sys.getpid()
  job$in_step <- TRUE
  if (ours) reg.finalizer(job, leave_job, onexit = TRUE)
  machines <- on_all_ranks(TRUE, "start", Rmpi::mpi.get.processor.name(FALSE), c)
  gpus <- setdiff(cards()$id, host_id)
  if (length(gpus) > 1) state$default_card <- gpu_of_rank(job$rank, machines, gpus)
}

gpu_of_rank <- function(rank, machines, gpus) {
  gpus[sum(machines[seq_len(rank)] == machines[rank + 1]) %% length(gpus) + 1]
}

# A rank whose script has ended answers the others until theirs have too. One that is out of step
# leaves without a word to MPI, which makes mpirun stop the job.
leave_job <- function(job) {
  if (!job$in_step || job$process != Sys.getpid()) {
    return()
  }
  farewell <- list(task = "end", doing = "has ended", rank = job$rank)
  tryCatch(
    while (!is.null(exchange(job, farewell, function(a, b) NULL, NULL)$error)) next,
    fusemat_mpi_error = identity
  )
  Rmpi::mpi.finalize()
}

# The value of `code` on each rank, combined in rank order, with its gpuarrays on `card`. If `code`
# fails anywhere, or the ranks differ in `task`, all of them raise an error. Without `mpi` it is
# simply the value.
on_all_ranks <- function(mpi, task, code, combine = function(a, b) a, card = NULL, shapes = NULL) {
  if (!mpi) {
    return(code)
  }
  job <- mpi_job()
  letter <- attempt(list(value = code), job$rank)
  called <- user_call()[[1]]
  doing <- paste0("is in ", if (is.language(called)) deparse(called)[1] else "an operation", shapes)
  letter[c("task", "doing", "rank")] <- list(task, doing, job$rank)
  answer <- exchange(job, letter, combine, card)
  if (!is.null(answer$error)) {
    classes <- unique(c("fusemat_mpi_error", answer$classes, "fusemat_error"))
    stop(errorCondition(answer$error, class = classes, call = user_call()))
  }
  answer$value
}

attempt <- function(letter, rank) {
  tryCatch(letter, error = function(error) {
    list(
      error = paste0("on rank ", rank, ": ", conditionMessage(error)),
      classes = setdiff(class(error), c("error", "condition"))
    )
  })
}

merge_letters <- function(a, b, combine, card) {
  if (!is.null(a$error)) {
    return(a)
  }
  if (!is.null(b$error)) {
    return(b)
  }
  if (!identical(a[c("task", "doing")], b[c("task", "doing")])) {
    other <- if (a$doing == b$doing) "is at another step, or has other arguments" else b$doing
    return(list(error = paste0(
      "the ranks disagree: rank ", a$rank, " ", a$doing, ", but rank ", b$rank, " ", other
    )))
  }
  a["value"] <- list(combine(a$value, moved_in(b$value, card)))
  a
}

# Letters merge up a binomial tree, and rank 0's goes back down it. Every exchange sends the same
# messages whatever they hold, so ranks that disagree still meet.
exchange <- function(job, letter, combine, card) {
  if (job$process != Sys.getpid()) abort("fork", "MPI cannot be used in a forked process")
  if (!job$in_step) abort("mpi", "this rank has lost touch with the others, and the job must end")
  job$in_step <- FALSE
  links <- tree_links(job$rank, job$size)
  for (child in links$children) {
    bytes <- receive_bytes(child)
    letter <- attempt(merge_letters(letter, unserialize(bytes), combine, card), job$rank)
  }
  bytes <- attempt(as_bytes(letter), job$rank)
  if (!is.raw(bytes)) bytes <- as_bytes(bytes)
  if (job$rank > 0) {
    send_bytes(job, bytes, links$parent)
    bytes <- receive_bytes(links$parent)
  }
  for (child in rev(links$children)) send_bytes(job, bytes, child)
  job$in_step <- TRUE
  moved_in(unserialize(bytes), card)
}

# Each child's subtree holds the ranks that follow those before it.
tree_links <- function(rank, size) {
  reach <- if (rank == 0) size else bitwAnd(rank, -rank)
  distances <- 2^(0:30)
  list(parent = rank - reach, children = rank + distances[distances < min(reach, size - rank)])
}

# A serialised gpuarray would return to the sender's card, which need not be the receiver's.
as_bytes <- function(letter) {
  wrap <- function(x) structure(plain(x), type = type_of(x), class = "fusemat_sent")
  bytes <- serialize(rapply(letter, wrap, card_classes, how = "replace"), NULL, xdr = FALSE)
  if (length(bytes) > .Machine$integer.max) abort("mpi", "a result over 2 GB cannot be sent")
  bytes
}

moved_in <- function(x, card) {
  unwrap <- function(x) gpuarray(structure(unclass(x), type = NULL), attr(x, "type"), card)
  rapply(list(x), unwrap, "fusemat_sent", how = "replace")[[1]]
}

send_bytes <- function(job, bytes, rank) {
  # MPI may still read them after a timeout.
  job$sending <- bytes
  Rmpi::mpi.isend(bytes, mpi_raw, rank, mpi_tag, mpi_world, mpi_slot)
  wait_for(rank, function() Rmpi::mpi.test(mpi_slot, mpi_slot))
  job$sending <- NULL
}

receive_bytes <- function(rank) {
  wait_for(rank, function() Rmpi::mpi.iprobe(rank, mpi_tag, mpi_world, mpi_slot))
  bytes <- raw(Rmpi::mpi.get.count(mpi_raw, mpi_slot))
  Rmpi::mpi.recv(bytes, mpi_raw, rank, mpi_tag, mpi_world, mpi_slot)
}

# MPI's own waits cannot time out, and take a core from the rank that is being waited for.
wait_for <- function(rank, is_done) {
  start <- unclass(Sys.time())
  patience <- getOption("fusemat.mpi_timeout", 1800)
  while (!is_done()) {
    waited <- unclass(Sys.time()) - start
    if (waited > patience) {
      abort(
        "mpi", "rank ", rank, " has not answered in ", patience, " seconds; ",
        "options(fusemat.mpi_timeout = ) allows longer"
      )
    }
    if (waited > 0.001) Sys.sleep(min(waited / 20, 0.01))
  }
}
