# Times the whole analyses beside PyTorch and base R, and draws the chart. See README.md.
usage <- paste(
  "usage: Rscript analyses.R [--only REGEX] [--parts gpu,host] [--out DIR] [--write PAGE]",
  "[RESULTS.csv ...]"
)

script <- grep("^--file=", commandArgs(), value = TRUE)
folder <- dirname(gsub("~+~", " ", substring(script, 8), fixed = TRUE))
workloads <- file.path(folder, "workloads")
source(file.path(folder, "report.R"))
source(file.path(folder, "analyses_report.R"))

# Every worker prepares at once, which takes longest. Then each in turn has the machine to itself,
# twice, so that what the first turn began to compile is ready for the second. A worker prints
# "ready", and for each turn waits for a line, prints its records and prints "ready" again.
in_turns <- function(commands) {
  workers <- lapply(commands, function(command) {
    processx::process$new(
      command[1], command[-1], stdin = "|", stdout = "|", stderr = "",
      env = c("current", R_USER_CACHE_DIR = tempfile(), TORCHINDUCTOR_COMPILE_THREADS = "2")
    )
  })
  on.exit(for (worker in workers) worker$kill())
  read_until <- function(worker, last) {
    lines <- character()
    while (!last %in% lines && worker$is_incomplete_output()) {
      worker$poll_io(1000)
      lines <- c(lines, worker$read_output_lines())
    }
    setdiff(lines, last)
  }
  lapply(workers, read_until, "ready")
  unlist(lapply(rep(workers, 2), function(worker) {
    if (worker$is_alive()) worker$write_input("go\n")
    lines <- read_until(worker, "ready")
    writeLines(lines)
    lines
  }))
}

measure <- function(names, parts, out) {
  ours <- function(where) {
    worker <- c(file.path(R.home("bin"), "Rscript"), file.path(folder, "analyses_worker.R"))
    lapply(names, function(name) c(worker, workloads, name, where))
  }
  torch <- lapply(names, function(name) c("python3", "-B", file.path(workloads, "worker.py"), name))
  lines <- c(
    "name,by,first,whole,compute,peak_mb,hardware",
    if ("gpu" %in% parts) in_turns(c(ours("gpu"), torch)),
    if ("host" %in% parts) in_turns(ours("host"))
  )
  dir.create(out, showWarnings = FALSE, recursive = TRUE)
  file <- file.path(out, format(Sys.time(), "analyses-%Y%m%d-%H%M%S.csv"))
  writeLines(lines, file)
  file
}

opts <- parse_options(list(only = "", parts = "gpu,host", out = ".build", write = ""), usage)
chosen <- setdiff(sub("\\.R$", "", list.files(workloads, "\\.R$")), "run")
files <- opts$files
if (length(files) == 0) {
  files <- measure(grep(opts$only, chosen, value = TRUE), strsplit(opts$parts, ",")[[1]], opts$out)
}
records <- do.call(rbind, lapply(files, utils::read.csv))
records <- records[!duplicated(records[c("name", "by")], fromLast = TRUE), ]
tables <- analyses_tables(records)
writeLines(unlist(tables))
if (opts$write != "") {
  for (name in names(tables)) replace_section(opts$write, name, tables[[name]])
  if ("gpu analyses" %in% names(tables)) {
    writeLines(analyses_chart(records), file.path(dirname(opts$write), "analyses.svg"))
  }
}
