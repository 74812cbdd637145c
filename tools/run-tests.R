# Runs each test file in a process of its own, against the installed package. Prints what did not
# pass, and the totals.
usage <- "usage: Rscript tools/run-tests.R [--jobs N] [--timeout SECONDS] [--under COMMAND] [REGEX]"

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
script <- gsub("~+~", " ", script, fixed = TRUE)

parse_args <- function(args) {
  opts <- list(jobs = parallel::detectCores(), timeout = 600, filter = "")
  while (length(args) > 0) {
    if (args[1] %in% c("--jobs", "--timeout") && grepl("^[1-9][0-9]*$", args[2])) {
      opts[[substring(args[1], 3)]] <- as.integer(args[2])
      args <- args[-1]
    } else if (args[1] == "--under" && length(args) > 1) {
      opts$under <- scan(text = args[2], what = "", quiet = TRUE)
      args <- args[-1]
    } else if (startsWith(args[1], "-")) {
      stop(usage, call. = FALSE)
    } else {
      opts$filter <- args[1]
    }
    args <- args[-1]
  }
  opts
}

outcomes <- function(kind = character(), place = character(), message = character()) {
  data.frame(kind, place, message)
}

place_of <- function(expectation, file) {
  source <- expectation$srcref
  if (!is.null(source)) {
    file <- paste0(utils::getSrcFilename(source), ":", source[1])
  }
  paste(basename(file), toString(expectation$test))
}

# The child process: saves one outcome for each expectation.
run_file <- function(file, saved) {
  reporter <- testthat::SilentReporter$new()
  library(fusemat, warn.conflicts = FALSE)
  # A file that runs out of time is interrupted, and what it found until then still counts.
  finished <- tryCatch(interrupt = function(condition) FALSE, {
    testthat::test_file(file, reporter = reporter, package = "fusemat", load_package = "installed")
    TRUE
  })
  results <- reporter$expectations()
  saveRDS(file = saved, outcomes(
    vapply(results, function(x) sub("^expectation_", "", class(x)[1]), ""),
    vapply(results, place_of, "", file),
    vapply(results, function(x) paste(x$message, collapse = "\n"), "")
  ))
  if (!finished) quit(status = 124)
}

print_problems <- function(results) {
  problems <- unique(results[results$kind %in% c("failure", "error", "warning"), ])
  # An expectation inside a loop can fail thousands of times.
  key <- paste(problems$kind, problems$place)
  problems <- problems[!duplicated(key), ]
  others <- as.vector(table(key)[unique(key)]) - 1
  cat(sep = "", sprintf(
    "%s %s%s\n  %s\n", toupper(problems$kind), problems$place,
    ifelse(others > 0, sprintf(" (and %d more there)", others), ""),
    gsub("\n+", "\n  ", trimws(problems$message))
  ))
}

spawn <- function(file, timeout, under) {
  saved <- tempfile(basename(file))
  log <- paste0(saved, ".log")
  command <- c(under, file.path(R.home("bin"), "Rscript"), script, "--child", file, saved)
  seconds <- system.time(gcFirst = FALSE, status <- suppressWarnings(system2(
    command[1], shQuote(command[-1]), stdout = log, stderr = log, timeout = timeout
  )))[["elapsed"]]
  results <- if (file.exists(saved)) readRDS(saved) else outcomes()
  if (status != 0 || nrow(results) == 0) {
    cause <- switch(as.character(status),
      "0" = "The file has no tests.",
      "124" = "The process ran out of time.",
      sprintf("The process ended with status %d.", status)
    )
    output <- substr(utils::head(readLines(log, warn = FALSE), 20), 1, 200)
    text <- paste(c(cause, output), collapse = "\n")
    results <- rbind(results, outcomes("error", basename(file), text))
  }
  print_problems(results)
  list(results = results, seconds = seconds)
}

# Jobs share the cores, so their idle threads must not spin.
set_default_environment <- function() {
  defaults <- c(NOT_CRAN = "true", OMP_NUM_THREADS = "2", OPENBLAS_NUM_THREADS = "1")
  chosen <- Sys.getenv(names(defaults))
  do.call(Sys.setenv, as.list(ifelse(chosen == "", defaults, chosen)))
}

main <- function(opts) {
  folder <- file.path(dirname(script), "..", "tests", "testthat")
  files <- list.files(folder, "^test.*\\.R$", full.names = TRUE)
  files <- files[grepl(opts$filter, basename(files))]
  if (length(files) == 0) stop("no test file matches '", opts$filter, "'", call. = FALSE)
  files <- files[order(file.size(files), decreasing = TRUE)]

  set_default_environment()
  runs <- parallel::mclapply(
    files, spawn, opts$timeout, opts$under,
    mc.cores = opts$jobs, mc.preschedule = FALSE
  )
  results <- do.call(rbind, lapply(runs, `[[`, "results"))
  seconds <- vapply(runs, `[[`, 0, "seconds")

  slowest <- utils::head(order(seconds, decreasing = TRUE), 3)
  writeLines(paste(
    "Slowest:", toString(sprintf("%s %.0f s", basename(files[slowest]), seconds[slowest]))
  ))
  skips <- table(sub("^Reason: ", "", results$message[results$kind == "skip"]))
  writeLines(sprintf("Skipped (%d): %s", skips, names(skips)))
  passed <- sum(results$kind == "success")
  failed <- sum(results$kind %in% c("failure", "error"))
  writeLines(sprintf("%d passed, %d failed, %d skipped", passed, failed, sum(skips)))
  quit(status = as.integer(failed > 0))
}

args <- commandArgs(trailingOnly = TRUE)
if (identical(args[1], "--child")) run_file(args[2], args[3]) else main(parse_args(args))
