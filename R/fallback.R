# The safety net: what has no card implementation runs in base R on a downloaded copy.

large_fallback_bytes <- 2^24

# Compiled code calls this too, when R itself asks for a value's elements.
note_fallback <- function(bytes, what = "A function") {
  policy <- getOption("fusemat.fallback", "announce")
  if (identical(policy, "error")) {
    abort(
      "fallback", what, " has no card implementation and needs a copy of the data in R, which ",
      "options(fusemat.fallback = \"error\") forbids; as.matrix() or as.vector() makes one"
    )
  }
  if (bytes >= large_fallback_bytes && !identical(policy, "silent") && is.null(state$announced)) {
    state$announced <- TRUE
    message(sprintf(
      "%s has no card implementation, so fusemat copied %.0f MB to R. This is said only once.",
      what, bytes / 2^20
    ))
  }
}

# x as a plain R object, for `what` to work on. Anything that is not on a card passes through.
fall_back <- function(x, what) {
  value <- peek(x)
  if (cpp_is_resident(value)) {
    note_fallback(length(value) * if (is.double(value)) 8 else 4, what)
  }
  plain(value)
}

# Calls `f` again with plain arguments, so that base R's rules or another class's apply.
redispatch <- function(f, what, ...) {
  do.call(f, lapply(list(...), fall_back, what), quote = TRUE)
}
