# Times the everyday functions on the host card beside base R and matrixStats. See README.md.
script <- grep("^--file=", commandArgs(), value = TRUE)
folder <- dirname(gsub("~+~", " ", substring(script, 8), fixed = TRUE))
source(file.path(folder, "rows.R"))
source(file.path(folder, "report.R"))
usage <- "usage: Rscript host.R [--only REGEX] [--write PAGE]"
opts <- parse_options(list(only = "", write = ""), usage)

# What the rows' code means without fusemat.
base_scope <- list2env(parent = parent.env(globalenv()), c(
  gpu_runif = stats::runif, gpu_rnorm = stats::rnorm, gpu_sample = sample.int,
  mget(c("rowVars", "colSds", "rowMedians", "colMedians"), asNamespace("matrixStats"))
))
options(fusemat.card = "host", fusemat.fallback = "error", fusemat.bench.powers = c(5, 7))
suppressPackageStartupMessages(library(fusemat))

plain <- function(x) if (is.matrix(x)) as.matrix(x) else as.vector(x)

# The milliseconds of the host card, and of base R.
measure <- function(row) {
  set.seed(1)
  inputs <- compute(row$inputs())
  plain_inputs <- lapply(inputs, plain)
  base_run <- row$run
  environment(base_run) <- list2env(as.list(environment(row$run)), parent = base_scope)
  ms <- function(run, inputs) {
    gc()
    1000 * median_seconds(function() compute(do.call(run, inputs)), 0.3)
  }
  c(ms(row$run, inputs), ms(base_run, plain_inputs))
}

rows <- load_rows(folder)
ids <- grep(opts$only, grep("_1e5$", names(rows), value = TRUE), value = TRUE)
lines <- unlist(Map(rows[ids], rows[sub("5$", "7", ids)], f = function(small, large) {
  cells <- lapply(list(measure(small), measure(large)), function(ms) {
    c(format_ms(ms), format_ratio(ms[2] / ms[1]))
  })
  line <- table_rows(sub(", 1e5$", "", small$label), paste(unlist(cells), collapse = " | "))
  writeLines(line)
  line
}))
if (opts$write != "") {
  replace_section(opts$write, "host", c(
    "", sprintf("In ms, on %d cores, with R %s.", parallel::detectCores(), getRversion()), "",
    "| Operation | 1e5 elements | Base R | Ratio | 1e7 elements | Base R | Ratio |",
    paste0("|---", strrep("|--:", 6), "|"), lines
  ))
}
