# Times jobs with fusemat.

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

seconds_for <- function(job, code, names, device) {
  inputs <- lapply(stats::setNames(nm = names), input_for, job)
  references <- unname(Filter(is.environment, inputs))
  scope <- list2env(inputs, parent = globalenv())
  device$synch()
  start <- now()
  compute(eval(code, scope))
  for (object in references) materialize(object)
  device$synch()
  now() - start
}

# The best of up to `most` calls, and the bytes that the first holds beyond its inputs. That one
# may also load kernels and grow the pool.
measure <- function(job, most) {
  code <- str2lang(job$code)
  # A suite's function is looked up outside the timing.
  if (startsWith(job$code, "suite(")) code[[1]] <- eval(code[[1]], globalenv())
  names <- inputs_of(job$code)
  lapply(intersect(tolower(names), names(makers)), stocked, job)
  device <- card()
  if (device$stats()$memory_used > device$stats()$memory_limit / 3) gc(full = FALSE)
  held <- device$reset_peak()$stats()$memory_used
  times <- seconds_for(job, code, names, device)
  peak <- device$stats()$memory_peak - held
  while (length(times) < most && sum(times[-1]) < 0.004) {
    times <- c(times, seconds_for(job, code, names, device))
  }
  list(ms = 1000 * min(times), peak = peak, note = "")
}

attempt <- function(job, most) {
  tryCatch(
    suppressWarnings(measure(job, most)),
    error = function(error) list(ms = NA, peak = NA, note = conditionMessage(error))
  )
}

pilot_of <- function(job) replace(job, c("rows", "cols"), job[c("pilot_rows", "pilot_cols")])

# Fills the kernel cache by running the jobs on less data, as several processes can do at once.
warm_up <- function(jobs) {
  asNamespace("fusemat")$cpp_set_path("compile", TRUE)
  for (k in which(!jobs$variant %in% c("tiny", "r6", "tenfold"))) {
    attempt(pilot_of(as.list(jobs[k, ])), 1)
  }
}

# A call cannot be stopped, so its time is first guessed: from less data if its shape is extreme,
# and otherwise from the `large` job.
expected_ms <- function(job, jobs) {
  if (job$variant %in% c("thin", "wide")) {
    return(job$pilot_ms * 32)
  }
  large <- jobs$ms[jobs$code == job$code & jobs$variant == "large"]
  large * switch(job$variant, tenfold = 10, tiny = 0, 1)
}

# Fills in the times of the `chosen` jobs, until the deadline.
time_jobs <- function(jobs, chosen, cap, deadline) {
  set_path <- asNamespace("fusemat")$cpp_set_path
  set_path("compile", TRUE)
  for (k in chosen[jobs$variant[chosen] %in% c("thin", "wide") & !jobs$dense[chosen]]) {
    jobs$pilot_ms[k] <- attempt(pilot_of(as.list(jobs[k, ])), 2)$ms
  }
  for (k in chosen) {
    if (now() > deadline) break
    job <- as.list(jobs[k, ])
    set_path("compile", if (job$variant == "tiny") NA else TRUE)
    expected <- expected_ms(job, jobs)
    too_long <- isTRUE(expected > 1000 * cap)
    outcome <- if (too_long) list(expected, NA, "estimated") else attempt(job, 5)
    jobs[k, c("ms", "peak", "note")] <- outcome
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
