#' Make values on a card
#'
#' These make a [gpuarray()] without any transfer from R. Constants, sequences, and uniform and
#' normal values stay pending: they fuse with what uses them, and take no memory until it is needed.
#'
#' Random values come from the counter-based generator Philox2x32-10, seeded from R's generator at
#' each call. They follow [set.seed()] and are the same on every card (normal values to rounding),
#' but are not the values of [runif()], [rnorm()] or [sample()].
#'
#' @param value The number in every element.
#' @param dim The length of a vector, or the extents of a matrix or array.
#' @param n The number of rows and columns.
#' @param from,to,by,length.out The ends of a sequence, and its step or its length, as in [seq()].
#' @param min,max,mean,sd Finite numbers, in R or on the card. Vectors are recycled.
#' @param x A number, to sample from `1:x`, or a vector in R or on a card.
#' @param size How many to draw. The default is as many as there are.
#' @param replace Whether an element may be drawn again.
#' @param prob Weights for the elements, in R or on the card. They need not sum to 1.
#' @param type `"double"`, `"float"`, `"int"` or `"logical"`; random numbers need one of the first
#'   two. By default a constant or a sequence has the type that base R would give it.
#' @param card A [card()], a GPU's number or `"host"`. The default is the card of any argument that
#'   is on one, or else `card()`.
#' @return A `gpuarray`.
#' @examples
#' gpu_constant(0, c(2, 3))
#' gpu_identity(3)
#' gpu_seq(0, 1, length.out = 5)
#'
#' set.seed(1)
#' 4 * mean(gpu_runif(1e5)^2 + gpu_runif(1e5)^2 < 1)
#' gpu_rnorm(c(2, 2), mean = 10, type = "float")
#' gpu_sample(10, 3)
#' @name generators
NULL

# A value on the chosen card, or else on that of the first of `...` that has one, for `like`.
anchor <- function(card, ...) {
  beside <- if (is.null(card)) Find(is_on_card, list(...))
  if (!is.null(beside)) {
    return(beside)
  }
  cpp_constant(0, 1, "double", card_id(card))
}

# Gives make(size) the extents `dim`.
with_extents <- function(dim, make) {
  if (length(dim) == 1) {
    return(make(check_extent(dim, longest_vector)))
  }
  dim <- plain(dim)
  if (!is.numeric(dim) || length(dim) == 0) abort("shape", "`dim` must be a length or extents")
  extents <- vapply(unname(dim), check_extent, 0, name = "dim")
  shaped(make(prod(extents)), extents)
}

#' @rdname generators
#' @export
gpu_constant <- function(value, dim, type = NULL, card = NULL) {
  check_number(value)
  with_extents(dim, function(size) cpp_recycle(gpuarray(value, type, card), size))
}

#' @rdname generators
#' @export
gpu_identity <- function(n, type = "double", card = NULL) {
  n <- check_extent(n)
  index <- positions(n, anchor(card))
  shaped(cast(cpp_spread(index, column_slices(n, n)) == index, check_type(type)), c(n, n))
}

#' @rdname generators
#' @export
gpu_seq <- function(from, to, by = NULL, length.out = NULL, type = NULL, card = NULL) {
  if (!is.finite(check_number(from)) || !is.finite(check_number(to))) {
    abort("argument", "`from` and `to` must be finite")
  }
  if (!is.null(by) && !is.null(length.out)) abort("argument", "give `by` or `length.out`, not both")
  like <- anchor(card)
  if (is.null(length.out)) {
    values <- stepped_sequence(as.double(from), as.double(to), by, like)
  } else {
    count <- check_extent(ceiling(check_number(length.out)), longest_vector, "length.out")
    values <- evenly_spaced(as.double(from), as.double(to), count, like)
  }
  if (is.null(type)) type <- if (is.null(length.out)) stepped_type(from, to, by) else "double"
  cast(values, check_type(type))
}

stepped_type <- function(from, to, by) {
  whole <- if (is.null(by)) is_whole_number(from) else is.integer(from) && is.integer(by)
  if (whole && max(abs(c(from, to))) <= .Machine$integer.max) "int" else "double"
}

stepped_sequence <- function(from, to, by, like) {
  step <- if (is.null(by)) sign(to - from) else check_number(by)
  moves <- if (from == to) 0 else (to - from) / step
  if (!is.finite(moves) || !is.finite(step) || moves < 0) {
    abort("argument", "`by` does not lead from `from` to `to`")
  }
  # As in seq(), a last step that rounding has carried just past `to` still counts.
  values <- from + positions(floor(moves + 1e-10) + 1, like) * step
  if (is.null(by)) values else map(if (step > 0) "pmin" else "pmax", values, to)
}

evenly_spaced <- function(from, to, count, like) {
  position <- positions(count, like)
  step <- if (count > 1) to / (count - 1) - from / (count - 1) else 0
  map("select", position == max(count - 1, 1), to, from + position * step)
}

# A seed for the card's generator, drawn from R's.
fresh_seed <- function() sum(floor(stats::runif(2) * 2^26) * 2^(26 * 0:1))

# Doubles from "uniform" or "normal". A longer draw from one seed starts with the shorter one.
draw <- function(generator, size, like, seed = fresh_seed()) {
  map(generator, positions(size, like), seed)
}

check_random_type <- function(type) {
  if (type != "double" && type != "float") {
    abort("type", "random numbers need type \"double\" or \"float\"")
  }
}

# A distribution's parameter as at most `size` doubles, in R or on the card.
check_parameter <- function(x, size, name = deparse(substitute(x))) {
  if (!cpp_is_operand(x) || length(x) == 0 || !all(is.finite(x))) {
    abort("argument", "`", name, "` must be finite")
  }
  x <- if (is.object(x)) shaped(cast(x, "double")) else as.double(x)
  if (length(x) == 1) x else at_most(x, max(size, 1))
}

rescaled <- function(draws, location, scale, type) {
  if (is.object(scale) || !identical(scale, 1)) draws <- map("*", draws, scale)
  if (is.object(location) || !identical(location, 0)) draws <- map("+", draws, location)
  if (type == "double") draws else cast(draws, type)
}

uniform_values <- function(size, min, max, type, like, seed = fresh_seed()) {
  if (type == "double" && identical(min, 0) && identical(max, 1)) {
    return(draw("uniform", size, like, seed))
  }
  check_random_type(type)
  min <- check_parameter(min, size)
  max <- check_parameter(max, size)
  # Each is recycled on its own, as in runif().
  if (length(min) > 1 && length(max) > 1) {
    max <- cpp_recycle(gpuarray(max, card = cpp_card_id(like)), size)
  }
  width <- if (is_on_card(max)) map("-", max, min) else max - min
  if (!all(width >= 0 & width < Inf)) abort("argument", "`min` and `max` must be in order")
  unit <- draw("uniform", size, like, seed)
  if (type == "float") unit <- map("pmin", unit, 1 - 2^-24) # More would round to 1.
  rescaled(unit, min, width, type)
}

normal_values <- function(size, mean, sd, type, like, seed = fresh_seed()) {
  if (type == "double" && identical(mean, 0) && identical(sd, 1)) {
    return(draw("normal", size, like, seed))
  }
  check_random_type(type)
  mean <- check_parameter(mean, size)
  sd <- check_parameter(sd, size)
  if (any(sd < 0)) abort("argument", "`sd` must not be negative")
  rescaled(draw("normal", size, like, seed), mean, sd, type)
}

#' @rdname generators
#' @export
gpu_runif <- function(dim, min = 0, max = 1, type = "double", card = NULL) {
  like <- anchor(card, min, max)
  with_extents(dim, function(size) uniform_values(size, min, max, check_type(type), like))
}

#' @rdname generators
#' @export
gpu_rnorm <- function(dim, mean = 0, sd = 1, type = "double", card = NULL) {
  like <- anchor(card, mean, sd)
  with_extents(dim, function(size) normal_values(size, mean, sd, check_type(type), like))
}

#' @rdname generators
#' @export
gpu_sample <- function(x, size = NULL, replace = FALSE, prob = NULL, card = NULL) {
  like <- anchor(card, x, prob)
  counts_up <- length(x) == 1 && is.numeric(peek(x)) && isTRUE(as.double(x) >= 1)
  total <- if (counts_up) check_extent(floor(as.double(x)), 2^48, "x") else length(x)
  pool <- if (!counts_up) gpuarray(x, card = cpp_card_id(like))
  size <- if (is.null(size)) total else check_extent(size, longest_vector)
  if (!is.null(prob)) prob <- gpuarray(prob, "double", cpp_card_id(like))
  places <- sample_places(total, size, check_flag(replace), prob, like)
  if (counts_up) {
    return(places)
  }
  shaped(elements_at(pool, places), names = labels_at(names(pool), places))
}

sample_places <- function(total, size, replace, weights, like) {
  if (size > total && (total == 0 || !replace)) {
    abort("argument", "cannot take a sample larger than the population")
  }
  if (!is.null(weights)) {
    return(weighted_places(weights, total, size, replace))
  }
  if (replace) places_with_repeats(total, size, like) else distinct_places(total, size, like)
}

as_places <- function(offsets, total) {
  if (total > .Machine$integer.max) offsets + 1 else cast(offsets + 1, "int")
}

places_with_repeats <- function(total, size, like) {
  as_places(floor(draw("uniform", size, like) * total), total)
}

# The card's shuffle needs no sort and no memory, but mixes a smaller population too slowly.
least_shuffled <- 2^12

distinct_places <- function(total, size, like) {
  if (total < least_shuffled) {
    return(first_of(order(draw("uniform", total, like)), size))
  }
  as_places(map("shuffle", positions(size, like), fresh_seed(), total), total)
}

weighted_places <- function(weights, total, size, replace) {
  if (length(weights) != total) abort("shape", "incorrect number of probabilities")
  if (!isTRUE(all(weights >= 0 & weights < Inf))) {
    abort("argument", "`prob` must be finite, and not negative or NA")
  }
  if (sum(weights > 0) < if (replace) 1 else max(size, 1)) {
    abort("argument", "too few positive probabilities")
  }
  weights <- shaped(weights) / max(weights)
  if (!replace) {
    # A race of exponential waiting times (Efraimidis and Spirakis, 2006).
    return(first_of(order(log(-log(draw("uniform", total, weights))) - log(weights)), size))
  }
  # A binary search for the first running total that reaches each draw.
  running <- cumsum(weights)
  target <- draw("uniform", size, weights) * max(running)
  below <- constant(0, size, weights, "int")
  for (step in rev(as.integer(2^(seq_len(ceiling(log2(total))) - 1)))) {
    # A place past the end gives NA, and is passed over.
    further <- below + step
    below <- map("pmax.na.rm", below, further * (elements_at(running, further) < target))
  }
  below + 1L
}
