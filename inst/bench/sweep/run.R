# Looks for slow corners in every operation. See README.md.
script <- grep("^--file=", commandArgs(), value = TRUE)
folder <- normalizePath(dirname(gsub("~+~", " ", substring(script, 8), fixed = TRUE)))
shared <- file.path(folder, c("../rows.R", "jobs.R", "ours.R"))
for (file in c(shared, file.path(folder, "report.R"))) source(file)

parse_args <- function(args) {
  opts <- list(
    only = "", variants = "", out = ".build", scale = 1, cap = 0.5, seconds = 80, peers = 1,
    workers = min(15, parallel::detectCores())
  )
  given <- sub("^--", "", args[seq_along(args) %% 2 == 1])
  if (length(args) %% 2 == 1 || !all(given %in% names(opts))) {
    stop("the options are ", toString(paste0("--", names(opts), " VALUE")), call. = FALSE)
  }
  opts[given] <- Map(methods::as, args[2 * seq_along(given)], lapply(opts[given], class))
  opts
}

list_jobs <- function(opts) {
  cases <- source(file.path(folder, "cases.R"), local = new.env())$value
  cases <- cases[grepl(opts$only, names(cases))]
  if (length(cases) == 0) stop("no case matches '", opts$only, "'", call. = FALSE)
  rows <- load_rows(dirname(folder))
  jobs <- do.call(rbind, Map(jobs_of, names(cases), cases, list(rows), opts$scale))
  jobs <- jobs[jobs$variant == "large" | grepl(opts$variants, jobs$variant), ]
  jobs <- jobs[order(match(jobs$variant, names(variants)), jobs$dense), ]
  cbind(job = seq_len(nrow(jobs)), jobs, row.names = NULL)
}

# Other processes compile side by side, and are idle while this one times. The kernels of all
# variants together would overflow the cache, so there are two rounds.
time_ours <- function(jobs, opts) {
  Sys.setenv(R_USER_CACHE_DIR = tempfile())
  workers <- parallel::makePSOCKcluster(opts$workers)
  on.exit(parallel::stopCluster(workers))
  for (file in shared) parallel::clusterCall(workers, source, file)
  parallel::clusterCall(workers, start_worker, folder)
  start_worker(folder)
  jobs[c("ms", "peak", "note", "pilot_ms")] <- list(NA_real_, NA_real_, "out of time", NA_real_)
  seconds <- 0.55 * opts$seconds
  for (round in split(jobs, jobs$type != "double" | jobs$variant == "tenfold")) {
    shares <- split(round, match(round$code, unique(round$code)) %% opts$workers)
    parallel::clusterApply(workers, shares, warm_up)
    message(sprintf("Compiled after %.0f s", proc.time()[["elapsed"]]))
    deadline <- now() + seconds
    jobs <- time_jobs(jobs, round$job, opts$cap, deadline)
    seconds <- deadline - now()
  }
  jobs
}

time_peers <- function(jobs, python) {
  jobs <- jobs[jobs$peer != "" & !is.na(jobs$ms), ]
  reused <- jobs$row != ""
  jobs$peer[reused] <- sub(".*'[)][(](.*)[)]", "[\\1]", jobs$code[reused])
  jobs[c("rows", "cols")] <- lapply(jobs[c("rows", "cols")], as.integer)
  utils::write.csv(jobs, python, row.names = FALSE)
  close(python)
}

main <- function(opts) {
  jobs <- list_jobs(opts)
  results <- tempfile()
  writeLines("job,peer_ms,peer_note", results)
  # Python loads its libraries while fusemat compiles, and then waits for its jobs.
  arguments <- c(file.path(folder, "torch_jobs.py"), results, opts$cap, 0.45 * opts$seconds)
  python <- if (opts$peers) pipe(paste(c("python3 -B", shQuote(arguments)), collapse = " "), "w")
  jobs <- time_ours(jobs, opts)
  stock$values <- NULL
  card()$trim()
  message(sprintf("Timed after %.0f s", proc.time()[["elapsed"]]))
  if (opts$peers) try(time_peers(jobs, python))
  peers <- utils::read.csv(results, colClasses = c("integer", "numeric", "character"))
  jobs <- merge(jobs, peers, all.x = TRUE)

  dir.create(opts$out, showWarnings = FALSE, recursive = TRUE)
  file <- file.path(opts$out, format(Sys.time(), "sweep-%Y%m%d-%H%M%S.csv"))
  utils::write.csv(jobs, file, row.names = FALSE)
  print_findings(jobs)
  message(sprintf("Saved %s after %.0f s", file, proc.time()[["elapsed"]]))
}

main(parse_args(commandArgs(trailingOnly = TRUE)))
