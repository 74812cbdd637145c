# Statistics of many slices at once. The slices are a matrix's columns or a vector's groups, and
# each statistic is written once for both. A set of slices is a list of:
#   count, size    how many there are, and their length: one number, or a vector on the card
#   reduce(x, reducer, na_rm, type)   one value for each slice
#   spread(v)      each slice's value in v, at all of the slice's elements
#   sorted(x)      a function that gives each slice's kth smallest value; missing values come last

column_slices <- function(rows, cols) {
  list(
    count = cols,
    size = rows,
    reduce = function(x, reducer, na_rm, type) {
      cpp_reduce_margin(x, rows, cols, 2L, reducer, na_rm, type)
    },
    spread = function(v) cpp_window(v, steps(rows, cols, down = 0, across = 1)),
    sorted = function(x) {
      sorted <- cpp_sort(x, rows, cols, FALSE)
      function(k) cpp_gather(sorted, rows, cols, k, counting(cols, x))
    }
  )
}

# `codes` numbers the groups, none of which is empty. NA stands for no group.
group_slices <- function(codes, sizes) {
  list(
    count = length(sizes),
    size = sizes,
    reduce = function(x, reducer, na_rm, type) {
      cpp_reduce_groups(x, length(x), 1, codes, length(sizes), reducer, na_rm, type)
    },
    spread = function(v) elements_at(v, codes),
    sorted = function(x) {
      places <- order_by_keys(list(codes, x))
      before <- cumsum(sizes) - sizes
      function(k) elements_at(x, elements_at(places, before + k))
    }
  )
}

# 1, 2 ... as doubles, on the card of `like`.
counting <- function(size, like) positions(size, like) + 1

# NA where a place is outside x. The result has no attributes.
elements_at <- function(x, places) cpp_gather(x, length(x), 1, places, 1L)

first_of <- function(x, size) cpp_window(x, steps(size))

# Names live in R, so the places are downloaded, but only if there are names.
labels_at <- function(labels, places) if (!is.null(labels)) labels[elements(places)]

# x, taken as a rows x cols matrix, transposed. The result has no attributes.
flipped <- function(x, rows, cols) cpp_window(x, steps(cols, rows, down = rows, across = 1))

count_present <- function(x, slices) slices$reduce(!is.na(x), "sum", FALSE, "double")

slice_sums <- function(x, slices, na_rm) {
  if (type_of(x) != "int") {
    return(slices$reduce(x, "sum", na_rm, if (is.double(x)) type_of(x) else "int"))
  }
  totals <- slices$reduce(x, "sum", na_rm, "double")
  if (cpp_reduce(abs(totals), "max", TRUE) > .Machine$integer.max) totals else cast(totals, "int")
}

# A slice with nothing to compare gives an infinity, which makes all the results double.
slice_extremes <- function(x, slices, na_rm, reducer, warns = TRUE) {
  type <- if (is.double(x)) type_of(x) else "int"
  if (!na_rm && length(x) > 0) {
    return(slices$reduce(x, reducer, FALSE, type))
  }
  values <- slices$reduce(x, reducer, na_rm, real_type_of(x))
  if ((is.double(x) && !warns) || !any(is.infinite(values))) {
    return(cast(values, type))
  }
  if (warns && any(count_present(x, slices) == 0)) {
    warn("no non-missing arguments to ", reducer, "; returning ", if (reducer == "max") "-", "Inf")
  }
  values
}

slice_decisions <- function(x, slices, na_rm, decisive) {
  weight <- slices$reduce(evidence(x, decisive), "max", FALSE, "int")
  map("select", weight == 2L, decisive, map("select", weight == 1L & !na_rm, NA, !decisive))
}

# Doubles. Deviations are taken from the mean, so a large mean costs no digits.
slice_variances <- function(x, slices, na_rm, center = NULL) {
  if (is.null(center)) {
    # A NaN gives NA, as in base R. The centre comes first below so that its NA prevails.
    known <- if (is.double(x) && !na_rm) map("select", is.na(x), NA, x) else x
    center <- slices$reduce(known, "mean", na_rm, "double")
  }
  deviations <- map("-", slices$spread(center), x)
  squares <- slices$reduce(map("square", deviations), "sum", na_rm, "double")
  size <- slices$size
  if (na_rm) {
    size <- count_present(x, slices)
    squares <- squares + (center - center) # The NaN from an infinite value must not be removed.
  }
  map("select", size > 1, squares / (size - 1), NA)
}

midpoint <- function(a, b) {
  total <- a + b
  map("select", is.finite(total), total / 2, a / 2 + b / 2)
}

# The medians as doubles, and how many values each came from. That is NA where the median is.
slice_medians <- function(x, slices, na_rm) {
  kth <- slices$sorted(x)
  size <- if (na_rm) count_present(x, slices) else slices$size
  size <- map("select", is.na(kth(size)), NA, cast(constant(0, slices$count, x), "double") + size)
  middle <- (size + 1) / 2
  list(
    values = midpoint(cast(kth(floor(middle)), "double"), cast(kth(ceiling(middle)), "double")),
    size = size
  )
}

# The middle one of an odd number of values keeps their type.
typed_slice_medians <- function(x, slices, na_rm) {
  medians <- slice_medians(x, slices, na_rm)
  averaged <- !is.double(x) && any(medians$size %% 2 == 0, na.rm = TRUE)
  cast(medians$values, if (averaged) "double" else type_of(x))
}

# What the functions of these names give for each slice, with the type of the combined results.
slice_statistics <- list(
  sum = slice_sums,
  mean = function(x, slices, na_rm) slices$reduce(x, "mean", na_rm, real_type_of(x)),
  prod = function(x, slices, na_rm) slices$reduce(x, "prod", na_rm, real_type_of(x)),
  min = function(x, slices, na_rm) slice_extremes(x, slices, na_rm, "min"),
  max = function(x, slices, na_rm) slice_extremes(x, slices, na_rm, "max"),
  any = function(x, slices, na_rm) slice_decisions(x, slices, na_rm, TRUE),
  all = function(x, slices, na_rm) slice_decisions(x, slices, na_rm, FALSE),
  var = function(x, slices, na_rm) cast(slice_variances(x, slices, na_rm), real_type_of(x)),
  sd = function(x, slices, na_rm) cast(sqrt(slice_variances(x, slices, na_rm)), real_type_of(x)),
  median = typed_slice_medians
)

tie_methods <- c("average", "first", "last", "random", "max", "min", "dense")

# Ranks within the columns of a rows x cols matrix. `na_last` is TRUE, FALSE or "keep".
column_ranks <- function(x, rows, cols, ties, na_last) {
  x <- shaped(x)
  seed <- if (ties == "random") fresh_seed() else 0
  ranks <- cpp_rank(x, rows, cols, match(ties, tie_methods), seed)
  if (isTRUE(na_last)) {
    return(ranks)
  }
  if (!isFALSE(na_last)) {
    return(map("select", is.na(x), NA, ranks))
  }
  slices <- column_slices(rows, cols)
  absent <- slices$spread(slices$reduce(is.na(x), "sum", FALSE, "int"))
  ranks - is.na(x) * as.integer(rows) + absent
}

# The type that holds all of `parts`. As in arithmetic, plain doubles do not widen float.
common_type <- function(parts) {
  types <- vapply(parts, type_of, "")
  if ("float" %in% types) types <- types[vapply(parts, is_on_card, NA)]
  element_types[min(match(types, element_types))]
}

# Each part is a matrix with `count` columns, of any shape. Gives them one on top of another.
stack_rows <- function(parts, count, like) {
  heights <- lengths(parts) / count
  # Built transposed, so that each write is contiguous.
  result <- constant(0, sum(heights) * count, like, common_type(parts))
  offsets <- (cumsum(heights) - heights) * count
  for (i in seq_along(parts)) {
    part <- flipped(cpp_beside(parts[[i]], like), heights[i], count)
    result <- cpp_replace_window(result, steps(length(part), offset = offsets[i]), part)
  }
  flipped(result, count, sum(heights))
}
