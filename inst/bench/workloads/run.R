# Runs each workload on plain R objects, then on fusemat objects, and compares.
usage <- paste(
  "Rscript run.R [--size small|medium|large] [--dir DIR]", "[--base-only|--time-only] [names...]"
)

parse_args <- function(args) {
  script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
  opts <- list(size = "small", dir = dirname(gsub("~+~", " ", script, fixed = TRUE)),
               base_only = FALSE, time_only = FALSE, names = character())
  while (length(args) > 0) {
    if (args[1] %in% c("--size", "--dir") && length(args) > 1) {
      opts[[sub("--", "", args[1])]] <- args[2]
      args <- args[-1]
    } else if (args[1] == "--base-only") {
      opts$base_only <- TRUE
    } else if (args[1] == "--time-only") {
      opts$time_only <- TRUE
    } else if (startsWith(args[1], "-")) {
      stop("usage: ", usage, call. = FALSE)
    } else {
      opts$names <- c(opts$names, sub("\\.R$", "", args[1]))
    }
    args <- args[-1]
  }
  if (!opts$size %in% c("small", "medium", "large")) stop("usage: ", usage, call. = FALSE)
  opts
}

# Scalars, strings, factors and data frames are passed as they are.
upload <- function(x, real_type) {
  if (!is.numeric(x) && !is.logical(x)) return(x)
  type <- switch(typeof(x), double = real_type, integer = "int", logical = "logical")
  if (length(x) > 1) fusemat::gpuarray(x, type = type) else x
}

bytes_to_r <- function() fusemat::card()$stats()$bytes_to_r

# More than this much data reaching R during `run` means that work left the card.
allowed_to_r <- function(inputs) 0.02 * as.numeric(object.size(inputs)) + 2^18

load_workload <- function(name, opts, scope) {
  source(file.path(opts$dir, paste0(name, ".R")), local = new.env(parent = scope))$value
}

seconds <- function(code) {
  gc()
  start <- Sys.time()
  force(code)
  as.numeric(Sys.time() - start, units = "secs")
}

download <- function(x) if (length(dim(x)) == 2) as.matrix(x) else as.vector(x)

# The largest difference, relative to the largest expected magnitude. It is Inf if
# the shapes, the strings or the places of NA, NaN and infinities differ.
relative_error <- function(got, want) {
  same <- function(f) identical(as.vector(f(got)), as.vector(f(want)))
  if (!all(same(dim), same(length), same(mode))) return(Inf)
  if (is.character(want)) return(if (same(identity)) 0 else Inf)
  if (!all(same(is.na), same(is.nan))) return(Inf)
  differ <- which(got != want)
  if (length(differ) == 0) return(0)
  max(abs(as.double(got[differ]) - want[differ])) / max(abs(want[is.finite(want)]), 0)
}

# Prints one row of the table and returns whether the workload passed.
check <- function(name, opts, base_scope) {
  w <- errors <- base_time <- card_time <- to_r <- NULL
  problem <- tryCatch({
    w <- load_workload(name, opts, base_scope)
    inputs <- w$inputs(w$sizes[[opts$size]])
    base_time <- seconds(want <- lapply(do.call(w$run, inputs), download))
    if (!opts$base_only) {
      run <- load_workload(name, opts, globalenv())$run
      card_time <- seconds({
        before <- bytes_to_r()
        results <- do.call(run, lapply(inputs, upload, w$type))
        to_r <- bytes_to_r() - before
        got <- lapply(results, download)
      })
      stopifnot(identical(names(got), names(want)))
      errors <- mapply(relative_error, got, want)
      wrong <- names(errors)[is.na(errors) | errors > w$tolerance]
      if (length(wrong) > 0) stop("differs in ", toString(wrong))
      if (to_r > allowed_to_r(inputs)) stop("work left the card")
    }
    NULL
  }, error = conditionMessage)

  cell <- function(format, x) if (length(x) > 0) sprintf(format, max(x)) else "-"
  print_row(name, cell("%s", w$type), cell("%.1e", errors), cell("%.0e", w$tolerance),
            cell("%.3f", base_time), cell("%.3f", card_time), cell("%.2f", to_r / 2^20),
            if (is.null(problem)) "ok" else paste("FAILED:", gsub("\\s+", " ", problem)))
  is.null(problem)
}

print_row <- function(...) cat(sprintf("%-12s %-7s %8s %9s %9s %11s %9s  %s\n", ...))

run_whole <- function(w, inputs) lapply(do.call(w$run, lapply(inputs, upload, w$type)), download)

# The warm times and the peak memory that torch_workloads.py gives. Checks no values.
warm_timings <- function(w, inputs) {
  finish <- function(values) {
    for (x in values) if (inherits(x, "gpuarray")) fusemat::materialize(x)
    fusemat::card()$synch()
    values
  }
  gc()
  fusemat::card()$reset_peak()
  end_to_end <- replicate(3, seconds(run_whole(w, inputs)))
  peak <- fusemat::card()$stats()$memory_peak / 2^20
  resident <- finish(lapply(inputs, upload, w$type))
  compute <- replicate(3, seconds(finish(do.call(w$run, resident))))
  c(median(end_to_end), median(compute), peak)
}

time_workload <- function(name, opts) {
  w <- load_workload(name, opts, globalenv())
  inputs <- w$inputs(w$sizes[[opts$size]])
  figures <- c(seconds(run_whole(w, inputs)), warm_timings(w, inputs))
  cat(sprintf("%-12s", name), sprintf("%15.4f", figures), "\n")
}

main <- function(opts) {
  available <- setdiff(sub("\\.R$", "", list.files(opts$dir, "\\.R$")), "run")
  if (length(available) == 0) stop("no workloads in ", opts$dir, call. = FALSE)
  chosen <- if (length(opts$names) > 0) opts$names else available
  unknown <- setdiff(chosen, available)
  if (length(unknown) > 0) stop("no such workload: ", toString(unknown), call. = FALSE)

  # Taken before fusemat is attached: the reference run sees none of its exports.
  base_scope <- parent.env(globalenv())
  if (!opts$base_only) {
    library(fusemat, warn.conflicts = FALSE)
    download(upload(c(0, 1), "double")) # starts the card outside the timings
  }

  if (opts$time_only) {
    columns <- c("first (s)", "end-to-end (s)", "compute (s)", "peak (MB)")
    cat(sprintf("%-12s", "workload"), sprintf("%15s", columns), "\n")
    for (name in chosen) time_workload(name, opts)
    return(invisible())
  }

  print_row("workload", "type", "error", "tolerance", "base (s)", "fusemat (s)", "to R (MB)",
            "result")
  passed <- vapply(chosen, check, logical(1), opts, base_scope)
  cat(sprintf("%d passed, %d failed\n", sum(passed), sum(!passed)))
  quit(status = if (all(passed)) 0 else 1)
}

if (sys.nframe() == 0) main(parse_args(commandArgs(trailingOnly = TRUE)))
