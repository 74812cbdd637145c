# Times fusemat and then its peers on the same GPU, and reports the ratios. See README.md.
usage <- paste(
  "usage: Rscript run.R [--only REGEX] [--out DIR] [--scale FACTOR] [--budget SECONDS]",
  "[--no-peers] [--list] [--write PAGE] [RESULTS.csv ...]"
)

script <- grep("^--file=", commandArgs(), value = TRUE)
folder <- dirname(gsub("~+~", " ", substring(script, 8), fixed = TRUE))
source(file.path(folder, "rows.R"))
source(file.path(folder, "report.R"))

parse_args <- function() {
  defaults <- list(only = "", out = ".build", scale = "1", budget = "0.3", write = "")
  opts <- parse_options(defaults, usage, c("no-peers", "list"))
  numbers <- suppressWarnings(as.numeric(c(opts$scale, opts$budget)))
  if (!isTRUE(all(numbers > 0))) stop(usage, call. = FALSE)
  c(opts, peers = !opts$`no-peers`)
}

columns <- c(
  id = "character", by = "character", ms = "numeric", mean_ms = "numeric", collecting = "numeric",
  peak_mb = "numeric", error = "character", hardware = "character", software = "character"
)

# A worker records a failure before each attempt and the outcome after it, so the last record wins.
read_records <- function(file) {
  records <- utils::read.csv(file, colClasses = columns)
  records[!duplicated(records[c("id", "by")], fromLast = TRUE), ]
}

# Each side has its own process, and so the whole card. One that dies is restarted at the next row.
run_worker <- function(command, ids, opts) {
  file <- tempfile()
  writeLines(paste(names(columns), collapse = ","), file)
  while (length(ids) > 0) {
    status <- system2(command[1], shQuote(c(command[-1], file, opts$scale, opts$budget, ids)))
    remaining <- setdiff(ids, read_records(file)$id)
    if (status == 0 || length(remaining) == length(ids)) break
    ids <- remaining
  }
  read_records(file)
}

measure <- function(ids, opts) {
  dir.create(opts$out, showWarnings = FALSE, recursive = TRUE)
  file <- file.path(opts$out, format(Sys.time(), "bench-%Y%m%d-%H%M%S.csv"))
  save <- function(records) {
    records$hardware <- records$hardware[1]
    records$scale <- as.numeric(opts$scale)
    utils::write.csv(records, file, row.names = FALSE)
    records
  }
  rscript <- file.path(R.home("bin"), "Rscript")
  ours <- run_worker(c(rscript, file.path(folder, "ours.R"), folder), ids, opts)
  if (nrow(ours) == 0) stop("fusemat did not start", call. = FALSE)
  save(ours)
  peers <- if (opts$peers) run_worker(c("python3", "-B", file.path(folder, "peers.py")), ids, opts)
  message("Saving ", file)
  save(rbind(ours, peers))
}

# A row of a later file replaces the whole row, so that a ratio always comes from one run.
read_results <- function(files) {
  Reduce(function(old, new) {
    rbind(old[!paste(old$id, old$hardware) %in% paste(new$id, new$hardware), ], new)
  }, lapply(files, read_records))
}

main <- function(opts) {
  rows <- load_rows(folder)
  rows <- rows[grepl(opts$only, names(rows))]
  if (length(rows) == 0) stop("no row matches '", opts$only, "'", call. = FALSE)
  if (opts$list) return(writeLines(names(rows)))

  records <- if (length(opts$files) > 0) read_results(opts$files) else measure(names(rows), opts)
  records <- records[records$id %in% names(rows), ]
  machines <- split(records, records$hardware)
  for (machine in machines) print_report(rows, machine)
  if (opts$write != "") {
    if (any(records$scale != 1)) stop("the rows' labels hold only at --scale 1", call. = FALSE)
    replace_section(opts$write, "benchmarks", unlist(lapply(machines, markdown_table, rows = rows)))
  }
}

main(parse_args())
