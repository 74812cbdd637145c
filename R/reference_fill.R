# The methods of gpumat and gpuvec that overwrite every element.

# Keeps the object's shape and names.
refill <- function(self, values) {
  set_value(self, shaped_like(cast(values, type_of(self)), self), fresh = TRUE)
}

fill_val <- function(self, v) refill(self, constant(check_number(v), length(self), self, "double"))

fill_linspace <- function(self, start, stop) {
  if (missing(start) != missing(stop)) abort("argument", "give both `start` and `stop`, or neither")
  count <- length(self)
  position <- positions(count, self)
  if (missing(start)) {
    return(refill(self, position + 1))
  }
  start <- check_number(start)
  stop <- check_number(stop)
  step <- if (count > 1) stop / (count - 1) - start / (count - 1) else 0
  values <- map("select", position == max(count - 1, 1), stop, start + position * step)
  refill(self, if (is.double(peek(self))) values else trunc(values + sign(values) / 2))
}

fill_diag <- function(self, v) {
  if (!cpp_is_operand(v) || (length(v) == 0 && length(self) > 0)) {
    abort("argument", "`v` must be a numeric vector with at least one element")
  }
  diagonal <- steps(min(dim(self)), down = nrow(self) + 1)
  refill(self, cpp_replace_window(constant(0, length(self), self), diagonal, v))
}

# A seed for the card's generator, drawn from R's.
fresh_seed <- function() sum(floor(stats::runif(2) * 2^26) * c(1, 2^26))

fill_random <- function(self, generator, seed, location, scale) {
  if (!is.double(peek(self))) abort("type", "random fills need type \"double\" or \"float\"")
  if (!is_whole_number(seed) || abs(seed) > longest_vector) {
    abort("argument", "`seed` must be a whole number")
  }
  draws <- map(generator, positions(length(self), self), if (seed == -1) fresh_seed() else seed)
  refill(self, location + scale * draws)
}

fill_runif <- function(self, seed = -1, min = 0, max = 1) {
  width <- check_number(max) - check_number(min)
  if (!is.finite(width) || width < 0) abort("argument", "`min` and `max` must be finite and in order")
  fill_random(self, "uniform", seed, as.double(min), width)
}

fill_rnorm <- function(self, seed = -1, mean = 0, sd = 1) {
  if (!is.finite(check_number(mean) + check_number(sd)) || sd < 0) {
    abort("argument", "`mean` and `sd` must be finite, and `sd` not negative")
  }
  fill_random(self, "normal", seed, as.double(mean), as.double(sd))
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
