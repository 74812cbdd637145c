# What gpumat and gpuvec are made of: an R6 object whose private `value` is a gpuarray that no
# other R object refers to. An in-place call replaces that value, and frees the old one at once.

# Saved objects call this by name, so it must keep its name and arguments.
call_method <- function(self, name, ...) {
  if (oldClass(self)[1] == "card") {
    return(card_methods[[name]](self, ...))
  }
  reference_methods(class(self)[1])[[name]](self, ...)
}

# Serialisation format 2 has no ALTREP, and brings the value back as an ordinary vector. Compiled
# code calls this when it finds one.
restore_value <- function(object) {
  private <- private_of(object)
  id <- private$card
  if (!is.null(id) && !is.null(card_problem(id))) id <- NULL
  value <- gpuarray(private$value, private$type, id)
  cpp_succeed(object, NULL, value)
  private$value <- value
}

reference_methods <- function(class) if (class == "gpumat") matrix_methods else vector_methods

reference_initialize <- function(self, value, label) {
  private <- private_of(self)
  private$label <- label
  private$type <- type_of(value)
  private$card <- cpp_card_id(value)
  set_value(self, value, fresh = TRUE)
}

# Gives an R6 object a new value, converted to the object's type and moved to its card. `fresh`
# promises that nothing else will use the R object `value`, which lets later calls reuse its memory.
set_value <- function(object, value, fresh = FALSE) {
  private <- private_of(object)
  current <- peek(object)
  if (!is.null(current) && !cpp_are_alike(list(value, current))) {
    value <- cpp_gpuarray(peek(value), type_of(current), cpp_card_id(current))
  } else if (!fresh || !cpp_is_resident(value)) {
    value <- cpp_share(value, TRUE)
  }
  if (inherits(object, "gpumat") != is.matrix(value)) {
    value <- shaped(value, if (inherits(object, "gpumat")) c(length(value), 1L))
  }
  cpp_succeed(object, current, value)
  private$value <- value
  invisible(object)
}

# A new gpumat for a matrix, or gpuvec for a vector. It prints as cpumat or cpuvec if `like` does.
new_reference <- function(value, like = NULL, prefix = "gpu") {
  if (is_reference(like)) prefix <- substr(private_of(like)$label, 1, 3)
  if (is.matrix(value)) {
    gpumat_class$new(cpp_share(value, TRUE), paste0(prefix, "mat"))
  } else {
    gpuvec_class$new(cpp_share(value, TRUE), paste0(prefix, "vec"))
  }
}

check_reference <- function(x, class = reference_classes, name = deparse(substitute(x))) {
  if (!is.environment(x) || !inherits(x, class)) {
    abort("type", "`", name, "` must be a ", paste(class, collapse = " or a "))
  }
  x
}

# The objects of one in-place call share their element type and card. NULLs are skipped.
check_alike <- function(...) {
  if (cpp_are_alike(list(...))) {
    return(invisible())
  }
  objects <- Filter(Negate(is.null), list(...))
  types <- unique(vapply(objects, type_of, ""))
  if (length(types) > 1) {
    abort("type", "all objects must have one element type, not ", paste(types, collapse = " and "))
  }
  ids <- unique(vapply(objects, cpp_card_id, 0L))
  if (length(ids) > 1) {
    abort(
      "card", "the objects are on different cards, ", card_name(ids[1]), " and ", card_name(ids[2])
    )
  }
}

# Ends a call that has an optional output: fills it, or makes a new object like `like`.
deliver <- function(value, output, like) {
  if (is.null(output)) {
    return(new_reference(value, like))
  }
  check_reference(output, if (is.matrix(value)) "gpumat" else "gpuvec", deparse(substitute(output)))
  # A result that is wider than its inputs, such as a product of ints, may also keep its own type.
  if (!cpp_are_alike(list(value, output))) {
    check_alike(if (type_of(output) == type_of(value)) value else like, output)
  }
  set_value(output, value)
}

#' @export
dim.gpumat <- function(x) dim(peek(x))

#' @export
dimnames.gpumat <- function(x) dimnames(peek(x))

#' @export
length.gpumat <- function(x) length(peek(x))

#' @export
length.gpuvec <- function(x) length(peek(x))

#' @export
names.gpumat <- function(x) NULL

#' @export
names.gpuvec <- function(x) names(peek(x))
