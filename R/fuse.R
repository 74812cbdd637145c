#' Apply a scalar function to every element
#'
#' `fuse()` turns a function written for single numbers, with `if` and `else`, into one that works
#' element by element on any card. It needs no compiler. The result is an ordinary pending value: it
#' takes one pass over memory for about 32 operations, and fuses with what comes before and after.
#'
#' The function may use local variables, `if`, `else`, `return()`, `&&`, `||`, `ifelse()`, `min()`,
#' `max()`, the [operators and mathematical functions][elementwise], the
#' [special functions][special_functions], the [distributions], and other functions written in the
#' same way. `for` loops are unrolled, so their range must not depend on the elements. Whatever
#' involves no element, such as `coefficients[2]` of a variable outside the function, is ordinary R.
#'
#' Both branches of an `if` are computed, but only the one that an element takes can warn. The
#' result has the widest type of the branches, and is `NA` where a condition is `NA`.
#'
#' @param f A function of single numbers that returns one.
#' @return A function with the arguments of `f`. It takes card objects, or plain vectors and
#'   matrices, recycles them, and returns a [gpuarray()] with the shape and names of the first of
#'   the longest.
#' @seealso [gpukernel()] for anything that is not element-wise.
#' @examples
#' huber <- fuse(function(x, y, delta = 1) {
#'   distance <- abs(x - y)
#'   if (distance <= delta) distance^2 / 2 else delta * (distance - delta / 2)
#' })
#' huber(gpuarray(c(0.5, 3, -4)), 0)
#' @export
fuse <- function(f) {
  if (!is.function(f)) abort("argument", "`f` must be a function")
  if (is.primitive(f) || "..." %in% names(formals(f))) {
    abort("argument", "`f` must name each of its arguments, as in function(x, y) x + y")
  }
  scalar <- scalar_function(f)
  body <- as.call(list(function(frame) apply_scalar(scalar, frame), quote(base::environment())))
  fused <- as.function(c(formals(f), body), environment(f))
  structure(fused, scalar = scalar, class = c("fused", "function"))
}

#' @export
print.fused <- function(x, ...) {
  cat("# fused\n")
  print(scalar_function(x), ...)
  invisible(x)
}

scalar_function <- function(f) if (inherits(f, "fused")) attr(f, "scalar") else f

apply_scalar <- function(f, frame) {
  given <- Filter(function(name) !eval(call("missing", as.name(name)), frame), names(formals(f)))
  arguments <- lapply(mget(as.character(given), frame), as_value)
  is_data <- !vapply(arguments, function(x) is.function(x) || is.character(x) || is.null(x), NA)
  if (!any(is_data)) abort("argument", "a fused function needs a numeric or logical argument")
  data <- lapply(arguments[is_data], as_operand)
  model <- common_model(data)
  resident <- Filter(is_on_card, data)
  if (length(resident) == 0) resident <- list(gpuarray(0))
  widest <- resident[[which.min(match(vapply(resident, type_of, ""), element_types))]]

  size <- length(model)
  arguments[is_data] <- lapply(data, function(x) {
    if (length(x) == 1 && !is_on_card(x)) as.vector(x) else cpp_recycle(cpp_beside(x, widest), size)
  })
  result <- trace_function(f, arguments, list(like = widest, depth = 0), TRUE)
  if (!cpp_is_operand(result) || !length(result) %in% c(1, size)) {
    abort("argument", "a fused function must return a single number")
  }
  shaped_like(cpp_recycle(cpp_beside(result, widest), size), model)
}

# The argument that gives the result its shape.
common_model <- function(data) {
  sizes <- lengths(data)
  model <- data[[if (any(sizes == 0)) which.min(sizes) else which.max(sizes)]]
  for (name in names(data)[sizes > 1 & length(model) > 0]) {
    x <- data[[name]]
    arrays <- is.array(x) && is.array(model)
    if (length(model) %% length(x) != 0 || (arrays && !identical(c(dim(x)), c(dim(model))))) {
      abort("shape", "`", name, "` (", shape_text(x), ") does not fit ", shape_text(model))
    }
  }
  model
}
