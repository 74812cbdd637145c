# What a suite is written with. A file in suites/ evaluates to a list of rows; README.md shows one.

# `inputs()` returns the arguments of `run`. `targets` holds the least ratio of a peer's time to
# ours, named "best", "eager", "jit" or after one peer. `max_collecting` bounds the share of the
# time that goes to collecting garbage, and `max_ms` the time itself. The slowest of the rows that
# `slower_of` names stands as a peer called "slower".
bench_row <- function(id, label, inputs, run, targets = NULL, max_collecting = NULL,
                      max_ms = NULL, slower_of = NULL) {
  list(
    id = id, label = label, inputs = inputs, run = run, targets = targets,
    max_collecting = max_collecting, max_ms = max_ms, slower_of = slower_of
  )
}

scaled <- function(extent) ceiling(extent * getOption("fusemat.bench.scale", 1))

# The everyday functions have a row for each of these powers of ten of elements.
powers <- function() getOption("fusemat.bench.powers", c(3, 6, 8))

# Standard normal values, drawn on the card. The extents are those of the full-size benchmark.
normal <- function(nrows, ncols, type = "double") {
  x <- fusemat::gpumat(fusemat::card(), scaled(nrows), scaled(ncols), type = type)
  x$fill_rnorm(sample.int(1e6, 1))
  fusemat::gpuarray(x)
}

now <- function() unclass(Sys.time())

# The seconds that each call took, calling at least once.
call_for <- function(seconds, once) {
  ends <- now()
  repeat {
    once()
    ends[length(ends) + 1] <- now()
    if (ends[length(ends)] - ends[1] >= seconds) return(diff(ends))
  }
}

median_seconds <- function(action, seconds) {
  call_for(seconds, action)
  stats::median(call_for(seconds, action))
}

# Computes whatever is pending in a result.
compute <- function(x) {
  if (inherits(x, c("gpuarray", "gpumat", "gpuvec"))) {
    fusemat::materialize(x)
  } else if (is.list(x)) {
    lapply(unclass(x), compute)
  }
  x
}

# Returns every suite's rows, named "suite/id".
load_rows <- function(folder) {
  suites <- lapply(list.files(file.path(folder, "suites"), "\\.R$", full.names = TRUE), \(file) {
    rows <- source(file, local = new.env(parent = environment(load_rows)))$value
    ids <- vapply(rows, `[[`, "", "id")
    stopifnot(!anyDuplicated(ids))
    stats::setNames(rows, paste0(sub("\\.R$", "/", basename(file)), ids))
  })
  do.call(c, suites)
}
