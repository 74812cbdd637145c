# The call by which the user's code entered the package.
user_call <- function() {
  # A frame that compiled code or eval() entered may be recorded as its own parent.
  parents <- sys.parents()
  parents[parents >= seq_along(parents)] <- 0
  ours <- function(frame) frame > 0 && identical(topenv(environment(sys.function(frame))), topenv())
  frame <- sys.parent()
  # Compiled code calls back with no parent, from the frame of its binding.
  if (parents[frame] == 0) frame <- frame - 1
  while (frame > 0 && ours(parents[frame])) frame <- parents[frame]
  if (ours(frame)) sys.call(frame)
}

# Signals an error of class fusemat_<kind>_error. Compiled code's errors come here too.
abort <- function(kind, ...) {
  classes <- c(paste0("fusemat_", kind, "_error"), "fusemat_error")
  stop(errorCondition(paste0(...), class = classes, call = user_call()))
}

warn <- function(...) {
  warning(warningCondition(paste0(...), class = "fusemat_warning", call = user_call()))
}

# The bits are those of Flags in scalar.h.
warn_about_data <- function(flags) {
  messages <- c(
    "NaNs produced",
    "NAs produced by integer overflow",
    "NAs introduced by coercion to integer range",
    "non-integer values where counts were expected"
  )
  for (message in messages[bitwAnd(flags, c(1L, 2L, 4L, 8L)) != 0]) {
    warning(warningCondition(message, class = "fusemat_warning"))
  }
}
