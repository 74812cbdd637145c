#' Element-wise operations
#'
#' All of R's [Ops] and [Math] groups, and the tests for missing and infinite values, run on the
#' card with base R's types, recycling, attributes and NA rules. Card objects mix freely with plain
#' R ones. Successive operations are fused, so a chain reads its inputs once and allocates only its
#' result.
#'
#' Warnings that depend on the data, such as "NaNs produced", come when a result is next read.
#' With an operand of another class, such as a date or a data frame, that class's rules apply to a
#' downloaded copy.
#'
#' @param e1,e2,x,y Card objects, or plain vectors and matrices beside one.
#' @param alpha A single number.
#' @param recursive,... As in base R.
#' @return A [gpuarray()]. `axpy()` gives `alpha * x + y` for `x` and `y` of one shape.
#' @examples
#' x <- gpuarray(c(a = -2, b = 0.5, c = NA))
#' exp(-x^2) * sign(x)
#' axpy(2, x, c(1, 1, 1))
#' @name elementwise
#' @aliases Ops,on_card,ANY-method Ops,ANY,on_card-method Ops,on_card,on_card-method
#' @exportMethod Ops
NULL

#' @rdname elementwise
#' @export
Ops.gpuarray <- function(e1, e2) {
  if (!is.null(.target)) restore_quick_dispatch(.Generic)
  if (missing(e2)) {
    return(unary_operator(.Generic, e1))
  }
  value <- .Call(`_fusemat_cpp_operator`, .Generic, e1, e2)
  if (is.null(value)) foreign_operator(.Generic, e1, e2) else value
}

set_binary_method("Ops", Ops.gpuarray)

# Loading any package with Ops methods switches off R's cache of S4 methods for operators, which
# doubles the cost of one on R 4.2. Only the slow dispatch defines .target in a method's frame.
.target <- NULL
restore_quick_dispatch <- function(name) {
  generic <- getGeneric(name)
  cacheGenericsMetaData(name, generic, methods = environment(generic))
}

foreign_operator <- function(name, e1, e2) {
  e1 <- fall_back(e1, paste0("`", name, "` with this operand"))
  e2 <- fall_back(e2, paste0("`", name, "` with this operand"))
  eval(call(name, quote(e1), quote(e2)))
}

unary_operator <- function(name, x) {
  if (!cpp_is_operand(x)) {
    return(redispatch(name, paste0("`", name, "`"), x))
  }
  logical <- type_of(x) == "logical"
  switch(name,
    "!" = cpp_map("!", list(x), logical),
    "-" = cpp_map("negate", list(x), !logical),
    "+" = if (logical) cpp_map("as.int", list(x), FALSE) else as_value(x),
    abort("argument", "invalid unary operator")
  )
}

#' @rdname elementwise
#' @export
Math.gpuarray <- function(x, ...) {
  if (!cpp_is_operand(x)) {
    return(redispatch(.Generic, paste0(.Generic, "()"), x, ...))
  }
  switch(.Generic,
    cumsum = ,
    cumprod = ,
    cummin = ,
    cummax = shaped(cpp_cumulate(x, length(x), 1, substring(.Generic, 4)), names = names(x)),
    log = logarithm(x, ..., written = written_names(sys.call(), parent.frame())),
    round = rounded("round", x, ...),
    signif = rounded("signif", x, ...),
    cpp_map(.Generic, list(x), TRUE)
  )
}

# The names of a call's arguments in their order, with those that `...` stands for in `frame`.
written_names <- function(call, frame) names(match.call(function(...) NULL, call, envir = frame))

logarithm <- function(x, base, written, compute = map) {
  if (missing(base)) {
    return(compute("log", x))
  }
  # R dispatches log(base = 2, x = v) on v, and then hands the method each under the other's name.
  swapped <- !is_in_blocks(x) || !is.na(pmatch(written[2], "base")[1]) || identical(written[3], "x")
  if (swapped) compute("logb", base, x) else compute("logb", x, base)
}

rounded <- function(name, x, digits = if (name == "round") 0 else 6, ...) {
  result <- map(name, x, digits)
  if (is.double(x)) {
    return(result)
  }
  # Whether integers stay integers depends on the version of R.
  first_digits <- if (is_on_card(digits)) 0 else digits[1]
  probe <- get(name, baseenv())(vector(typeof(peek(x)), 1), first_digits)
  if (is.double(probe)) result else cast(result, "int")
}

# One of is.na() and its kin. Base R also puts the class on text that it makes from a gpuarray.
test_elements <- function(name, x) {
  if (cpp_is_operand(x)) cpp_map(name, list(x), FALSE) else redispatch(name, paste0(name, "()"), x)
}

#' @rdname elementwise
#' @export
is.na.gpuarray <- function(x) test_elements("is.na", x)

#' @rdname elementwise
#' @export
is.nan.gpuarray <- function(x) test_elements("is.nan", x)

#' @rdname elementwise
#' @export
is.finite.gpuarray <- function(x) test_elements("is.finite", x)

#' @rdname elementwise
#' @export
is.infinite.gpuarray <- function(x) test_elements("is.infinite", x)

#' @rdname elementwise
#' @export
anyNA.gpuarray <- function(x, recursive = FALSE) {
  if (cpp_is_operand(x)) is.na(cpp_reduce(x, "max", FALSE)) else any(is.na(x))
}

#' @rdname elementwise
#' @export
axpy <- function(alpha, x, y) {
  value <- cpp_axpy(alpha, x, y)
  if (is.null(value)) cpp_axpy(check_number(alpha), as_operand(x), as_operand(y)) else value
}
