# Progress of long iterations. Their loops are R's, so an interrupt stops them between two calls to
# the card, which leaves nothing half done.

progress_delay <- 2
progress_interval <- 0.25

# A function to call after each step with a few words on it, which are evaluated only if shown. It
# rewrites one line, and that is wiped when the caller returns.
progress_line <- function(title, frame = parent.frame()) {
  wanted <- getOption("fusemat.progress")
  if (!(if (is.null(wanted)) interactive() else isTRUE(wanted))) {
    return(function(text) invisible())
  }
  now <- function() proc.time()[["elapsed"]]
  due <- now() + if (is.null(wanted)) progress_delay else 0
  width <- 0
  wipe <- function() if (width > 0) message("\r", strrep(" ", width), "\r", appendLF = FALSE)
  do.call(on.exit, list(as.call(list(wipe)), add = TRUE), envir = frame)
  function(text) {
    if (now() >= due) {
      line <- formatC(paste0(title, ": ", text), width = -width)
      width <<- nchar(line)
      due <<- now() + progress_interval
      message("\r", line, appendLF = FALSE)
    }
  }
}
