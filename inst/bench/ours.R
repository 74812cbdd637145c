# Times rows with fusemat. Started by run.R: ours.R FOLDER RECORDS SCALE BUDGET ID...
args <- commandArgs(trailingOnly = TRUE)
source(file.path(args[1], "rows.R"))
# Work that leaves the card would time base R, for minutes.
options(fusemat.fallback = "error", fusemat.bench.scale = as.numeric(args[3]))
suppressPackageStartupMessages(library(fusemat))

# Long enough for a kernel compiled in the background to arrive.
warm_up_seconds <- 0.5

now <- function() unclass(Sys.time())

compute <- function(x) {
  if (inherits(x, "gpuarray")) {
    materialize(x)
  } else if (is.list(x)) {
    lapply(unclass(x), compute)
  }
  x
}

# The seconds that each call took, calling at least once.
call_for <- function(seconds, once) {
  ends <- now()
  repeat {
    once()
    ends[length(ends) + 1] <- now()
    if (ends[length(ends)] - ends[1] >= seconds) return(diff(ends))
  }
}

measure <- function(row, device, budget) {
  gc()
  set.seed(1)
  inputs <- compute(row$inputs())
  once <- function() {
    compute(do.call(row$run, inputs))
    device$synch()
  }
  once()
  call_for(warm_up_seconds, once)

  collected <- device$stats()$collection_seconds
  times <- call_for(budget, once)
  # The median of single calls would leave out the few that pay for a collection.
  fifths <- split(times, ceiling(5 * seq_along(times) / length(times)))
  list(
    ms = 1000 * median(vapply(fifths, mean, 0)),
    call_ms = 1000 * median(times),
    collecting = (device$stats()$collection_seconds - collected) / sum(times)
  )
}

record <- function(id, ms = NA, call_ms = NA, collecting = NA, error = "") {
  error <- gsub("\\s+", " ", error)
  utils::write.table(
    data.frame(id, "fusemat", ms, call_ms, collecting, error, hardware, software), args[2],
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
