# Times rows with fusemat. Started by run.R: ours.R FOLDER RECORDS SCALE BUDGET ID...
args <- commandArgs(trailingOnly = TRUE)
source(file.path(args[1], "rows.R"))
# Work that leaves the card would time base R, for minutes.
options(fusemat.fallback = "error", fusemat.bench.scale = as.numeric(args[3]))
suppressPackageStartupMessages(library(fusemat))

pool_bytes <- function(device) sum(unlist(device$stats()[c("memory_used", "memory_cached")]))

measure <- function(row, device, budget) {
  # A row's inputs() may turn emulation off for that row.
  on.exit(options(fusemat.emulate = NULL))
  gc()
  set.seed(1)
  inputs <- compute(row$inputs())
  gc(full = FALSE)
  once <- function() {
    compute(do.call(row$run, inputs))
    device$synch()
  }
  # Waits for the kernels that a repeated call would soon get from the background.
  set_path <- asNamespace("fusemat")$cpp_set_path
  set_path("compile", TRUE)
  held <- device$reset_peak()$stats()$memory_used
  tryCatch(once(), finally = set_path("compile", NA))
  peak <- device$stats()$memory_peak - held
  # The peers' allocators are warm after one call, and ours once the pool has stopped growing.
  for (round in 1:20) {
    pool <- pool_bytes(device)
    call_for(budget, once)
    if (pool_bytes(device) < pool + 2^30) break
  }

  collected <- device$stats()$collection_seconds
  times <- call_for(budget, once)
  list(
    ms = 1000 * median(times),
    mean_ms = 1000 * mean(times),
    collecting = (device$stats()$collection_seconds - collected) / sum(times),
    peak_mb = peak / 2^20
  )
}

record <- function(id, ms = NA, mean_ms = NA, collecting = NA, peak_mb = NA, error = "") {
  error <- gsub("\\s+", " ", error)
  utils::write.table(
    data.frame(id, "fusemat", ms, mean_ms, collecting, peak_mb, error, hardware, software), args[2],
    append = TRUE, sep = ",", qmethod = "double", row.names = FALSE, col.names = FALSE
  )
}

device <- card()
hardware <- sprintf("%s, %d host cores", cards()$name[cards()$id == device$get_id()],
                    parallel::detectCores())
software <- sprintf("R %s", getRversion())
rows <- load_rows(args[1])
for (id in args[-(1:4)]) {
  record(id, error = "the process ended")
  result <- tryCatch(
    measure(rows[[id]], device, as.numeric(args[4])),
    error = function(error) list(error = conditionMessage(error))
  )
  do.call(record, c(id, result))
  # A dead card ends this process here, and run.R starts another for the remaining rows.
  device$synch()
}
