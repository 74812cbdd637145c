# The methods of gpumat and gpuvec that overwrite every element.

# Keeps the object's shape and names.
refill <- function(self, values) {
  own <- peek(self)
  set_value(self, shaped_like(cast(values, type_of(own)), own), fresh = TRUE)
}

fill_val <- function(self, v) refill(self, constant(check_number(v), length(self), self, "double"))

fill_linspace <- function(self, start, stop) {
  if (missing(start) != missing(stop)) abort("argument", "give both `start` and `stop`, or neither")
  if (missing(start)) {
    return(refill(self, counting(length(self), self)))
  }
  values <- evenly_spaced(check_number(start), check_number(stop), length(self), self)
  refill(self, if (is.double(peek(self))) values else trunc(values + sign(values) / 2))
}

fill_diag <- function(self, v) {
  if (!cpp_is_operand(v) || (length(v) == 0 && length(self) > 0)) {
    abort("argument", "`v` must be a numeric vector with at least one element")
  }
  refill(self, cpp_replace_window(constant(0, length(self), self), diagonal_steps(self), v))
}

fill_random <- function(self, generate, seed, first, second) {
  refill(self, generate(length(self), first, second, type_of(self), self, check_seed(seed)))
}

fill_runif <- function(self, seed = -1, min = 0, max = 1) {
  fill_random(self, uniform_values, seed, check_number(min), check_number(max))
}

fill_rnorm <- function(self, seed = -1, mean = 0, sd = 1) {
  fill_random(self, normal_values, seed, check_number(mean), check_number(sd))
}

# Keeps the leading elements in storage order, and adds zeros.
resize <- function(self, count, extents = NULL) {
  kept <- min(count, length(self))
  values <- cpp_window(self, steps(kept))
  if (kept < count) values <- cpp_replace_window(constant(0, count, self), steps(kept), values)
  set_value(self, shaped(values, extents), fresh = TRUE)
}

from_robj <- function(self, robj) {
  usable <- is.numeric(robj) || is.logical(robj) || inherits(robj, c("data.frame", "float32"))
  if (!usable) abort("type", "`robj` must be numeric or logical, not ", class(robj)[1])
  value <- gpuarray(robj, type_of(self), cpp_card_id(self))
  if (inherits(self, "gpumat") && !is.matrix(value)) abort("shape", "`robj` must be a matrix")
  set_value(self, value, fresh = TRUE)
}
