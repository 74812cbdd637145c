# Statistics of many slices at once. The slices are a matrix's columns or a vector's groups.

# Compiled code reads these lists by position.
column_slices <- function(rows, cols) list(size = rows, count = cols, codes = NULL)

# `codes` numbers the groups, none of which is empty. NA stands for no group.
group_slices <- function(codes, sizes) list(size = sizes, count = length(sizes), codes = codes)

# 1, 2 ... as doubles, on the card of `like`.
counting <- function(size, like) positions(size, like) + 1

# NA where a place is outside x. The result has no attributes.
elements_at <- function(x, places) cpp_gather(x, length(x), 1, places, 1L)

first_of <- function(x, size) cpp_window(x, steps(size))

# Names live in R, so the places are downloaded, but only if there are names.
labels_at <- function(labels, places) if (!is.null(labels)) labels[elements(places)]

# x, taken as a rows x cols matrix, transposed. The result has no attributes.
flipped <- function(x, rows, cols) cpp_window(x, steps(cols, rows, down = rows, across = 1))

slice_sums <- function(x, slices, na_rm) {
  if (!is.integer(x)) {
    return(cpp_slice_statistic(x, slices, "sum", na_rm))
  }
  totals <- cpp_reduce_slices(x, slices, "sum", na_rm, "double")
  if (cpp_reduce(abs(totals), "max", TRUE) > .Machine$integer.max) totals else cast(totals, "int")
}

# A slice with nothing to compare gives an infinity, which makes all the results double.
slice_extremes <- function(x, slices, na_rm, reducer, warns = TRUE) {
  if (!na_rm && length(x) > 0) {
    return(cpp_slice_statistic(x, slices, reducer, FALSE))
  }
  values <- cpp_reduce_slices(x, slices, reducer, na_rm, real_type_of(x))
  if (warns && any(is.infinite(values)) && any(cpp_slice_sizes(x, slices, TRUE) == 0)) {
    warn("no non-missing arguments to ", reducer, "; returning ", if (reducer == "max") "-", "Inf")
  }
  if (is.double(x) || any(is.infinite(values))) values else cast(values, "int")
}

slice_decisions <- function(x, slices, na_rm, decisive) {
  weight <- cpp_reduce_slices(evidence(x, decisive), slices, "max", FALSE, "int")
  map("select", weight == 2L, decisive, map("select", weight == 1L & !na_rm, NA, !decisive))
}

# The middle one of an odd number of values keeps their type.
slice_medians <- function(x, slices, na_rm) {
  values <- cpp_slice_statistic(x, slices, "median", na_rm)
  if (is.double(x) || any(cpp_slice_sizes(x, slices, na_rm) %% 2 == 0 & !is.na(values))) {
    return(values)
  }
  cast(values, type_of(x))
}

# What the functions of these names give for each slice, with the type of the combined results.
slice_statistics <- list(
  sum = slice_sums,
  mean = function(x, slices, na_rm) cpp_slice_statistic(x, slices, "mean", na_rm),
  prod = function(x, slices, na_rm) cpp_slice_statistic(x, slices, "prod", na_rm),
  min = function(x, slices, na_rm) slice_extremes(x, slices, na_rm, "min"),
  max = function(x, slices, na_rm) slice_extremes(x, slices, na_rm, "max"),
  any = function(x, slices, na_rm) slice_decisions(x, slices, na_rm, TRUE),
  all = function(x, slices, na_rm) slice_decisions(x, slices, na_rm, FALSE),
  var = function(x, slices, na_rm) cpp_slice_statistic(x, slices, "var", na_rm),
  sd = function(x, slices, na_rm) cpp_slice_statistic(x, slices, "sd", na_rm),
  median = slice_medians
)

# Those that cpp_margin_statistic() takes.
direct_statistics <- setdiff(names(slice_statistics), c("any", "all"))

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
  absent <- cpp_spread(cpp_reduce_slices(is.na(x), slices, "sum", FALSE, "int"), slices)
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
