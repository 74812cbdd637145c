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
  if (cpp_is_resident(value) || is_tall(x)) note_fallback(bytes_in_r(value), what)
  plain(value)
}

bytes_in_r <- function(x) length(x) * if (is.double(x)) 8 else 4

# Returns x, which a method of `generic` is about to download for the frame numbered `caller`. That
# is the fallback if another package's function asks for it by name. One that was handed the
# generic, as lapply() is, acts for the user.
converting <- function(x, generic, caller = sys.parent(2)) {
  if (is_foreign(caller) && (cpp_is_resident(peek(x)) || is_tall(x))) {
    bytes <- bytes_in_r(peek(x))
    matters <- bytes >= large_fallback_bytes || identical(getOption("fusemat.fallback"), "error")
    if (matters && any(generic %in% all.names(body(sys.function(caller))))) {
      note_fallback(bytes, foreign_name(caller))
    }
  }
  x
}

# Whether a frame runs the code of a package that knows nothing of fusemat.
is_foreign <- function(frame) {
  home <- topenv(sys.frame(frame), NULL)
  isNamespace(home) &&
    (isBaseNamespace(home) ||
       !"fusemat" %in% c(getNamespaceName(home), names(getNamespaceImports(home))))
}

# The function by which the user's code entered the foreign code that runs in `frame`.
foreign_name <- function(frame) {
  parents <- sys.parents()
  name <- "A function"
  while (is_foreign(frame)) {
    generic <- get0(".Generic", sys.frame(frame), inherits = FALSE)
    called <- if (is.null(generic)) sys.call(frame)[[1]] else as.name(generic)
    if (is.language(called)) name <- paste0(deparse(called)[1], "()")
    frame <- if (parents[frame] < frame) parents[frame] else 0
  }
  name
}

# Calls `f` again with plain arguments, so that base R's rules or another class's apply.
redispatch <- function(f, what, ...) {
  do.call(f, lapply(list(...), fall_back, what), quote = TRUE)
}

# Calls the function that `original` names with plain copies of the arguments that the caller was
# given. Methods need this for the complex numbers and text that base R leaves the class on.
call_with_copies <- function(original) {
  frame <- parent.frame()
  formal <- names(formals(sys.function(sys.parent())))
  given <- given_names(formal, frame)
  name <- sub(".*::", "", deparse(original))
  what <- paste0(name, if ("ncp" %in% given) "(ncp = )" else "() with this argument")
  copies <- lapply(mget(given, frame), fall_back, what)
  dots <- if ("..." %in% formal) list(quote(...))
  eval(as.call(c(as.list(passing_on(original, given)), dots)), copies, frame)
}

given_names <- function(formal, frame) {
  Filter(function(name) !eval(call("missing", as.name(name)), frame), setdiff(formal, "..."))
}

# fall_back(), except that an empty value counts as none.
copy_for_r <- function(x, what) if (length(x) > 0) fall_back(x, what) else plain(x)
