# tools/sanitize names its checker.
checks_gpu <- function() Sys.getenv("FUSEMAT_SANITIZER") %in% c("memcheck", "racecheck")

# Every case runs on every card present, or on the one that is being checked.
test_cards <- function() {
  host <- if (!checks_gpu()) list(host = card("host"))
  c(host, if (fml_gpu() || checks_gpu()) list(gpu = card(0)))
}

# Calls `body(card)` once per card, with that card as the default and the fallback forbidden.
# Each test inside is named after the card and starts from the same seed.
for_each_card <- function(body) {
  cards <- test_cards()
  environment(body) <- new.env(parent = environment(body))
  for (where in names(cards)) {
    environment(body)$test_that <- function(description, code) {
      set.seed(20270102)
      named <- paste0(description, " [", where, "]")
      eval(as.call(list(testthat::test_that, named, substitute(code))), parent.frame())
    }
    withr::with_options(
      list(fusemat.card = cards[[where]], fusemat.fallback = "error"),
      body(cards[[where]])
    )
  }
}

allow_fallback <- function(frame = parent.frame()) {
  withr::local_options(fusemat.fallback = "silent", .local_envir = frame)
}

# Forces size-gated paths on or off until the calling test ends: local_paths(syrk = TRUE).
local_paths <- function(..., frame = parent.frame()) {
  paths <- list(...)
  for (name in names(paths)) cpp_set_path(name, paths[[name]])
  withr::defer(for (name in names(paths)) cpp_set_path(name, NA), frame)
}

# How much one of the card's statistics grows while `code` runs.
growth <- function(card, statistic, code) {
  before <- card$stats()[[statistic]]
  force(code)
  card$stats()[[statistic]] - before
}

# The most memory that `code` has in use at once, beyond what is in use already.
peak_memory <- function(card, code) {
  gc()
  growth(card$reset_peak(), "memory_peak", code)
}

# Runs a function in a new R process with fusemat attached.
in_new_process <- function(f, ..., env = character()) {
  environment(f) <- globalenv()
  attached <- function(f, arguments) {
    library(fusemat, warn.conflicts = FALSE)
    do.call(f, arguments)
  }
  callr::r(attached, list(f, list(...)), env = c(callr::rcmd_safe_env(), env), timeout = 120)
}
