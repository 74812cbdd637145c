# Checks of arguments. Each returns its argument in standard form, or names it in an error.

element_types <- c("double", "float", "int", "logical")

check_type <- function(type) {
  if (identical(type, "double")) {
    return(type)
  }
  spellings <- c("double", "float", "integer", "logical")
  found <- if (is.character(type) && length(type) == 1) pmatch(tolower(type), spellings) else NA
  if (is.na(found)) {
    abort("type", "`type` must be \"double\", \"float\", \"int\" or \"logical\"")
  }
  element_types[found]
}

check_flag <- function(x, name = deparse(substitute(x))) {
  if (!(is.logical(x) || is.numeric(x)) || length(x) != 1 || anyNA(x)) {
    abort("argument", "invalid '", name, "' argument: it must be TRUE or FALSE")
  }
  as.logical(x)
}

# NA and infinite values pass.
check_number <- function(x, name = deparse(substitute(x))) {
  if (!cpp_is_operand(x) || length(x) != 1) {
    abort("argument", "`", name, "` must be a single number")
  }
  as.double(x)
}

is_whole_number <- function(x) {
  is.numeric(x) && length(x) == 1 && is.finite(as.vector(x)) && as.vector(x) %% 1 == 0
}

check_extent <- function(x, most = .Machine$integer.max, name = deparse(substitute(x))) {
  if (!is_whole_number(x) || as.vector(x) < 0) {
    abort("shape", "`", name, "` must be a whole number, not negative or NA")
  }
  if (as.vector(x) > most) {
    abort("shape", "`", name, "` is too large: the most is ", format(most, scientific = FALSE))
  }
  as.double(x)
}

longest_vector <- 2^52

# An index that counts from 0.
check_offset <- function(i, extent, name = deparse(substitute(i))) {
  if (!is_whole_number(i) || as.vector(i) < 0 || as.vector(i) >= extent) {
    abort("index", "index out of bounds: `", name, "` counts from 0 and must be below ", extent)
  }
  as.double(i)
}

# match.arg(), with a classed error and at a fraction of the cost.
check_choice <- function(x, choices, name) {
  single <- is.atomic(x) && length(x) == 1
  found <- if (is.null(x) || identical(x, choices)) 1 else if (single) pmatch(x, choices)
  if (length(found) == 0 || is.na(found)) {
    abort("argument", "'", name, "' should be one of ", toString(dQuote(choices, FALSE)))
  }
  choices[found]
}

check_seed <- function(seed) {
  if (!is_whole_number(seed) || abs(seed) > longest_vector) {
    abort("argument", "`seed` must be a whole number")
  }
  if (seed == -1) fresh_seed() else as.double(seed)
}

# Base R drops the fraction of a count.
check_count <- function(x, least = 0, most = .Machine$integer.max, name = deparse(substitute(x))) {
  count <- trunc(check_number(x, name))
  if (is.na(count) || count < least || count > most) {
    abort("argument", "invalid '", name, "' argument: it must lie between ", least, " and ", most)
  }
  count
}
