# Times one analysis when its turn comes. Started by analyses.R: analyses_worker.R FOLDER NAME WHERE
args <- commandArgs(trailingOnly = TRUE)
source(file.path(args[1], "run.R"))
on_gpu <- args[3] == "gpu"
# Loaded before fusemat is attached, so that base R's run sees none of its exports.
plain <- load_workload(args[2], list(dir = args[1]), parent.env(globalenv()))
options(fusemat.card = if (!on_gpu) "host")
suppressPackageStartupMessages(library(fusemat))
workload <- load_workload(args[2], list(dir = args[1]), globalenv())
inputs <- plain$inputs(plain$sizes[[if (on_gpu) "large" else "medium"]])
invisible(download(upload(c(0, 1), "double")))
hardware <- toString(c(if (on_gpu) cards()$name[1], paste(parallel::detectCores(), "host cores")))
record <- function(by, ...) cat(args[2], by, ..., paste0(dQuote(hardware, FALSE), "\n"), sep = ",")

turns <- file("stdin", "r")
await_turn <- function() {
  gc()
  card()$trim()
  writeLines("ready")
  invisible(readLines(turns, 1))
}

await_turn()
if (on_gpu) {
  first <- seconds(run_whole(workload, inputs))
  await_turn()
  record("fusemat", first, warm_timings(workload, inputs))
} else {
  record("base R", NA, seconds(do.call(plain$run, inputs)), NA, NA)
  await_turn()
  record("host card", NA, seconds(run_whole(workload, inputs)), NA, NA)
}
# Ending now would slow the next worker down.
await_turn()
