# Times jobs with fusemat, in one of the processes that run.R starts.

# Inputs are kept while the type and extents stay the same.
stock <- new.env()

stocked <- function(name, job) {
  key <- c(job$type, job$rows, job$cols)
  if (!identical(stock$key, key)) {
    stock$key <- key
    stock$values <- list()
  }
  if (is.null(stock$values[[name]])) stock$values[[name]] <- compute(makers[[name]](job))
  stock$values[[name]]
}

# R6 objects are new for each call, since a call may overwrite them.
input_for <- function(name, job) {
  if (grepl("^[MV][12]$", name)) {
    return((if (startsWith(name, "M")) gpumat else gpuvec)(type = job$type))
  }
  value <- stocked(tolower(name), job)
  if (!is.object(value) || (name == tolower(name) && job$variant != "r6")) {
    return(value)
  }
  if (is.matrix(value)) gpumat(value) else gpuvec(value)
}

# The seconds that one call takes, and the bytes that it holds beyond its inputs.
call_once <- function(job, code, names) {
  inputs <- lapply(stats::setNames(nm = names), input_for, job)
  # Otherwise the pool would grow for each result, which a long run stops paying for.
  if (job$variant != "tiny") gc(full = FALSE)
  device <- card()
  held <- device$synch()$reset_peak()$stats()$memory_used
  start <- now()
  compute(list(eval(code, inputs, globalenv()), Filter(is.environment, inputs)))
  device$synch()
  c(now() - start, device$stats()$memory_peak - held)
}

attempt <- function(job, calls) {
  tryCatch(suppressWarnings({
    best <- call_once(job, code <- str2lang(job$code), names <- inputs_of(job$code))
    for (k in seq_len(calls(best[1]))) best <- pmin(best, call_once(job, code, names))
    list(ms = 1000 * best[1], peak = best[2], note = "")
  }), error = function(error) list(ms = NA, peak = NA, note = conditionMessage(error)))
}

pilot_of <- function(job) replace(job, c("rows", "cols"), job[c("pilot_rows", "pilot_cols")])

# Compiles the jobs' kernels by running them on less data, as several processes can do at once.
warm_up <- function(jobs) {
  asNamespace("fusemat")$cpp_set_path("compile", TRUE)
  for (k in which(!jobs$variant %in% c("tiny", "r6", "tenfold"))) {
    attempt(pilot_of(as.list(jobs[k, ])), function(seconds) 0)
  }
}

# A call cannot be stopped, so one that is expected to pass `cap` seconds is not made.
time_jobs <- function(jobs, cap, seconds) {
  deadline <- now() + seconds
  repeats <- function(seconds) (seconds < cap / 2) + (seconds < 0.005)
  jobs[c("ms", "peak", "note", "expected")] <- list(NA_real_, NA_real_, "out of time", 0)
  for (k in which(jobs$variant %in% c("large", "odd", "thin", "wide") & !jobs$dense)) {
    jobs$expected[k] <- 32 * attempt(pilot_of(as.list(jobs[k, ])), repeats)$ms
  }
  for (k in seq_len(nrow(jobs))) {
    if (now() > deadline) break
    job <- as.list(jobs[k, ])
    asNamespace("fusemat")$cpp_set_path("compile", if (job$variant == "tiny") NA else TRUE)
    if (!job$variant %in% c("large", "tiny", "thin", "wide")) {
      large <- jobs$ms[jobs$code == job$code & jobs$variant == "large"]
      job$expected <- max(job$expected, large * if (job$variant == "tenfold") 10 else 1)
    }
    jobs[k, c("ms", "peak", "note")] <- if (isTRUE(job$expected > 1000 * cap)) {
      list(job$expected, NA, "estimated")
    } else {
      attempt(job, repeats)
    }
  }
  jobs
}

start_worker <- function(folder) {
  options(fusemat.fallback = "error")
  suppressPackageStartupMessages(library(fusemat))
  rows <- load_rows(dirname(folder))
  assign("suite", function(id) rows[[suite_row(rows, id)]]$run, globalenv())
  NULL
}
