#' Counts and totals by group
#'
#' These give base R's results on the card. Groups may be on the card or in R. The distinct values
#' of a group on the card are downloaded, to name the result.
#'
#' `tapply()` treats `FUN` as [apply()] does: sums, means, products, extremes, variances, medians,
#' lengths and functions built from them are computed for all groups at once.
#'
#' @param bin,x,X A card object. For `tapply()` it is enough that `INDEX` is one.
#' @param nbins As in [base::tabulate()].
#' @param group,reorder,na.rm As in [base::rowsum()].
#' @param INDEX,FUN,...,default,simplify As in [base::tapply()].
#' @return What base R returns. Numbers that were computed on the card stay there.
#' @examples
#' x <- gpuarray(mtcars)
#' cylinders <- gpuarray(mtcars$cyl)
#' tabulate(cylinders)
#' rowsum(x, cylinders)
#' tapply(gpuarray(mtcars$mpg), mtcars[c("cyl", "am")], median)
#' @name groups
#' @aliases tabulate tapply tabulate,on_card-method tapply,on_card,ANY-method
#'   tapply,ANY,on_card-method tapply,on_card,on_card-method
#' @usage tabulate(bin, nbins = max(1L, bin, na.rm = TRUE))
#'
#' tapply(X, INDEX, FUN = NULL, ..., default = NA, simplify = TRUE)
#' @exportMethod tabulate tapply
NULL

setGeneric("tabulate")

# max() dispatches on its first argument.
setMethod("tabulate", "on_card", function(bin, nbins = max(bin, 1L, na.rm = TRUE)) {
  if (!is.numeric(peek(bin))) abort("type", "'bin' must be numeric or a factor")
  bin <- cast(bin, "int")
  cpp_tabulate(bin, check_extent(trunc(check_number(nbins)), name = "nbins"))
})

# Renumbers codes from 1 to `bins` so that none is unused. `used` holds their old numbers.
compact_codes <- function(codes, bins) {
  counts <- cpp_tabulate(codes, bins)
  used <- cpp_which(counts > 0L, FALSE)
  if (length(used) == bins) {
    return(list(codes = codes, used = used, sizes = counts))
  }
  renumbered <- elements_at(cumsum(counts > 0L), codes)
  list(codes = renumbered, used = used, sizes = elements_at(counts, used))
}

# The distinct `values` of x that are not missing, rising from `low`, in R; and its `codes`, the
# places of its elements among them, on the card. Whole numbers in a short range are not sorted but
# counted, which also gives the groups' `sizes`.
number_values <- function(x, low) {
  span <- cpp_reduce(x, "max", TRUE) - low + 1
  countable <- isTRUE(span >= 1 && span <= min(length(x) + 1000, .Machine$integer.max))
  if (countable && !(is.double(x) && any(x != trunc(x), na.rm = TRUE))) {
    codes <- if (low == 1) x else cast(x, "double") - low + 1
    found <- compact_codes(cast(codes, "int"), span)
    used <- if (length(found$used) == span) seq_len(span) else elements(found$used)
    found$values <- as.vector(used - 1 + low, typeof(x))
    return(found)
  }
  codes <- column_ranks(x, length(x), 1, "dense", "keep")
  count <- max(codes, 0L, na.rm = TRUE)
  list(values = elements(cpp_scatter(constant(0, count, x), codes, x, FALSE)), codes = codes)
}

# Groups are most often numbered from 1 and few, which one pass and one wait can confirm.
most_small_codes <- 1024

# The same if all of x is such codes, and otherwise NULL.
number_small_codes <- function(x) {
  counts <- elements(cpp_tabulate(x, most_small_codes))
  if (sum(counts) < length(x) || length(x) == 0) {
    return(NULL)
  }
  present <- counts > 0
  values <- base::which(present)
  gapless <- values[length(values)] == length(values)
  codes <- if (gapless) x else elements_at(cumsum(present), x)
  list(values = values, codes = codes, sizes = counts[present])
}

# The same, with NaN and NA as further values if x has them. A plain x goes to the card `home`.
number_all_values <- function(x, home) {
  x <- shaped(if (is_on_card(x)) x else gpuarray(x, card = home))
  found <- if (is.integer(x)) number_small_codes(x)
  if (!is.null(found)) {
    return(found)
  }
  low <- cpp_reduce(x, "min", FALSE)
  if (!is.na(low)) {
    return(number_values(x, low))
  }
  found <- number_values(x, cpp_reduce(x, "min", TRUE))[c("values", "codes")]
  for (kind in list(list(NaN, is.nan(x)), list(NA, is.na(x) & !is.nan(x)))) {
    if (!any(kind[[2]])) next
    found$values <- c(found$values, kind[[1]])
    found$codes <- map("select", kind[[2]], length(found$values), found$codes)
  }
  found
}

# The groups of rowsum(): their values in R, and each row's code on the card of x.
row_groups <- function(group, reorder, x) {
  if (!cpp_is_operand(group)) {
    group <- plain(group)
    values <- unique(group)
    if (reorder) values <- sort(values, na.last = TRUE)
    return(list(values = values, codes = gpuarray(match(group, values), card = cpp_card_id(x))))
  }
  found <- number_all_values(group, cpp_card_id(x))
  if (reorder || length(group) == 0) {
    return(found)
  }
  count <- length(found$values)
  rows <- positions(length(group), x)
  firsts <- cpp_reduce_groups(rows, length(rows), 1, found$codes, count, "min", FALSE, "double")
  places <- order(firsts)
  list(values = found$values[elements(places)], codes = elements_at(order(places), found$codes))
}

#' @rdname groups
#' @export
rowsum.gpuarray <- function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  x <- as_value(x)
  if (!is.numeric(x)) abort("type", "'x' must be numeric")
  extents <- c(NROW(x), NCOL(x))
  if (length(group) != extents[1]) abort("shape", "incorrect length for 'group'")
  groups <- row_groups(group, check_flag(reorder), x)
  if (anyNA(groups$values)) warn("missing values for 'group'")
  count <- length(groups$values)
  totals <- cpp_reduce_groups(
    first_of(x, prod(extents)), extents[1], extents[2], groups$codes, count, "sum",
    check_flag(na.rm), cpp_type(x)
  )
  labels <- list(as.character(groups$values), if (length(dim(x)) > 1) colnames(x))
  shaped(totals, c(count, extents[2]), labels)
}

# as.factor(index) as its `levels`, its `codes` on the given card, and their `sizes` if those are
# known and none is zero.
factor_on_card <- function(index, home) {
  if (!cpp_is_operand(index)) {
    index <- as.factor(plain(index))
    return(list(levels = levels(index), codes = gpuarray(as.integer(index), card = home)))
  }
  found <- number_all_values(index, home)
  # Base R drops NA, and merges numbers that print alike.
  distinct <- as.factor(found$values)
  if (identical(as.integer(distinct), seq_along(distinct))) {
    return(list(levels = levels(distinct), codes = found$codes, sizes = found$sizes))
  }
  list(levels = levels(distinct), codes = elements_at(as.integer(distinct), found$codes))
}

# Each element's cell in the table that `indices` span, and the table's dimnames.
cross_classify <- function(indices, size, home) {
  if (length(indices) == 0) abort("argument", "'INDEX' is of length zero")
  if (any(lengths(indices) != size)) abort("shape", "arguments must have same length")
  factors <- lapply(indices, factor_on_card, home)
  labels <- lapply(factors, `[[`, "levels")
  if (prod(lengths(labels)) > .Machine$integer.max) abort("shape", "total number of levels >= 2^31")
  strides <- as.integer(cumprod(lengths(labels)))
  cells <- factors[[1]]$codes
  for (k in seq_along(factors)[-1]) cells <- cells + strides[k - 1] * (factors[[k]]$codes - 1L)
  list(cells = cells, labels = labels, sizes = if (length(factors) == 1) factors[[1]]$sizes)
}

as_indices <- function(index) if (is.list(index)) index else list(index)

setGeneric("tapply")

set_binary_method("tapply", function(X, INDEX, FUN = NULL, ..., default = NA, simplify = TRUE) {
  f <- if (!is.null(FUN)) match.fun(FUN)
  indices <- as_indices(INDEX)
  in_base_r <- function() {
    copy <- function(v) copy_for_r(v, "tapply() with these arguments")
    base::tapply(copy(X), lapply(indices, copy), f, ..., default = default, simplify = simplify)
  }
  if (length(X) == 0 || !cpp_is_operand(X)) {
    return(in_base_r())
  }
  x <- cpp_beside(X, INDEX)
  table <- cross_classify(indices, length(x), cpp_card_id(x))
  if (is.null(f)) {
    return(table$cells)
  }
  groups <- occupied_cells(table, x)
  if (can_fill_table(groups, default, simplify)) {
    input <- batch(shaped(x), group_slices(groups$codes, groups$sizes))
    result <- call_on_batch(..., .f = f, .input = input)
    if (width_of(result) == 1) {
      return(fill_table(result$values, groups$used, table$labels, default))
    }
  }
  if (is_quicker_in_r(length(groups$used), length(x))) {
    return(in_base_r())
  }
  results <- lapply(split_on_card(x, groups), f, ...)
  arrange_by_cell(results, elements(groups$used), table$labels, default, simplify)
})

# What compact_codes() gives for the table's cells.
occupied_cells <- function(table, like) {
  if (is.null(table$sizes)) {
    return(compact_codes(table$cells, prod(lengths(table$labels))))
  }
  list(codes = table$cells, used = seq_along(table$sizes), sizes = cpp_beside(table$sizes, like))
}

can_fill_table <- function(groups, default, simplify) {
  isTRUE(simplify) && length(groups$used) > 0 && cpp_is_operand(default) && length(default) == 1
}

fill_table <- function(values, cells, labels, default) {
  extents <- unname(lengths(labels))
  if (length(cells) < prod(extents) || !is.logical(default)) {
    blank <- constant(as.double(default), prod(extents), values, common_type(list(values, default)))
    values <- cpp_scatter(blank, cells, values, TRUE)
  }
  shaped(values, extents, labels)
}

# A list of each group's elements of x.
split_on_card <- function(x, groups) {
  places <- order_by_keys(list(groups$codes))
  gathered <- materialize(elements_at(x, places))
  labels <- labels_at(names(x), places)
  sizes <- elements(groups$sizes)
  Map(size = sizes, before = cumsum(sizes) - sizes, f = function(size, before) {
    own_names <- labels_at(labels, before + seq_len(size))
    shaped(cpp_window(gathered, steps(size, offset = before)), names = own_names)
  })
}

# Base R arranges the results, from a vector that has one element for each of the `cells` in use.
arrange_by_cell <- function(results, cells, labels, default, simplify) {
  if (isTRUE(simplify) && all(lengths(results) == 1)) results <- lapply(results, plain)
  subscripts <- arrayInd(cells, lengths(labels))
  factors <- Map(labels, seq_along(labels), f = function(levels, k) {
    structure(subscripts[, k], levels = levels, class = "factor")
  })
  result_at <- function(i) results[[i]]
  base::tapply(seq_along(cells), factors, result_at, default = default, simplify = simplify)
}
