#' Apply a function over margins
#'
#' `apply()` of a card object gives base R's result in the first of three ways that suits `FUN`.
#'
#' 1. **All slices at once**, in a few fused launches. `FUN` is one of the functions below, or a
#'    function whose code uses only these, local variables, other such functions, and `if` with
#'    a condition that is the same for every slice:
#'    * `sum`, `mean`, `prod`, `min`, `max`, `range`, `any`, `all`, `var`, `sd`, `median`,
#'      `quantile`, `which.min`, `which.max`, `length`;
#'    * operators, the [Math] group, `is.na` and its kin, `ifelse`, `pmin`, `pmax`, `atan2`, and the
#'      normal, logistic and exponential distributions;
#'    * `sort`, `rank`, `order`, `rev`, `diff`, `head`, `tail`, `c`, and `[` with one subscript;
#'    * `seq_along`, and `:`, `seq`, `seq_len` and `rep` of what is the same for every slice.
#' 2. **Slice by slice on the card.** `FUN` is called once for each slice, with a [gpuarray()].
#' 3. **In base R**, on a downloaded copy, when there are over 1000 slices of under 10000 elements:
#'    R is then much quicker than a launch for each. `options(fusemat.fallback = "error")` rules
#'    this out, and the second way is used.
#'
#' The first way reads `FUN`'s code and never calls it, so a function with side effects is called
#' exactly as often as in base R.
#'
#' @param X A card object with a `dim`.
#' @param MARGIN,FUN,...,simplify As in [base::apply()].
#' @return What base R returns. Numbers that were computed on the card stay there.
#' @examples
#' x <- gpuarray(mtcars)
#' apply(x, 2, sd)
#' apply(x, 1, function(v) max(v) + log(sum(exp(v - max(v)))))
#' @name apply
#' @aliases apply,on_card-method
#' @usage apply(X, MARGIN, FUN, ..., simplify = TRUE)
#' @exportMethod apply
NULL

setGeneric("apply")

setMethod("apply", "on_card", function(X, MARGIN, FUN, ..., simplify = TRUE) {
  f <- match.fun(FUN)
  x <- as_value(X)
  direct <- if (...length() == 0 && isTRUE(simplify)) apply_directly(x, MARGIN, f)
  if (!is.null(direct)) {
    return(direct)
  }
  if (length(x) == 0 || !cpp_is_operand(x)) {
    return(base::apply(plain(x), MARGIN, f, ..., simplify = simplify))
  }
  layout <- slice_layout(x, check_margin(MARGIN, x))
  result <- if (isTRUE(simplify)) call_on_batch(..., .f = f, .input = layout$input)
  if (!is.null(result)) {
    return(arrange_results(result$values, width_of(result), result$labels, layout))
  }
  if (is_quicker_in_r(layout$input$slices$count, length(x))) {
    copy <- fall_back(x, "apply() of this function")
    return(base::apply(copy, MARGIN, f, ..., simplify = simplify))
  }
  results <- lapply(seq_len(layout$input$slices$count), function(i) {
    slice <- slice_at(layout, i)
    f(slice, ...)
  })
  simplify_results(results, layout, simplify)
})

# NULL unless f is a known statistic and x a real matrix.
apply_directly <- function(x, margin, f) {
  name <- rule_name(f)
  if (any(name == direct_statistics)) cpp_margin_statistic(x, margin, name)
}

# MARGIN as distinct positive numbers.
check_margin <- function(margin, x) {
  if (length(dim(x)) == 0) abort("shape", "dim(X) must have a positive length")
  margin <- plain(margin)
  if (is.character(margin)) {
    if (is.null(names(dimnames(x)))) abort("argument", "the array must have named dimnames")
    margin <- match(margin, names(dimnames(x)))
    if (anyNA(margin)) abort("argument", "not all elements of 'MARGIN' are names of dimensions")
  }
  chosen <- if (is.numeric(margin)) seq_along(dim(x))[margin]
  if (length(chosen) == 0 || anyNA(chosen) || anyDuplicated(chosen)) {
    abort("argument", "'MARGIN' does not match the array's ", length(dim(x)), " dimensions")
  }
  chosen
}

# The elements of aperm(x, axes) for an x with these extents. It stays pending.
permuted <- function(x, extents, axes) {
  rotates <- all((axes - axes[1]) %% length(axes) == seq_along(axes) - 1)
  if (rotates || length(x) == 0) {
    moved <- max(1, prod(extents[seq_len(axes[1] - 1)]))
    return(flipped(x, moved, length(x) / moved))
  }
  strides <- cumprod(c(1, extents))[axes]
  periods <- cumprod(c(1, extents[axes]))
  position <- positions(length(x), x)
  place <- 1
  for (k in seq_along(axes)) {
    place <- place + position %/% periods[k] %% extents[axes[k]] * strides[k]
  }
  elements_at(x, place)
}

# x's slices as the columns of a batch, and the extents and names within and across them.
slice_layout <- function(x, margin) {
  extents <- dim(x)
  rest <- seq_along(extents)[-margin]
  slices <- column_slices(prod(extents[rest]), prod(extents[margin]))
  if (length(rest) > 1) slices$are_matrices <- TRUE
  labels <- if (length(rest) == 1) dimnames(x)[[rest]]
  list(
    input = batch(permuted(x, extents, c(rest, margin)), slices, labels),
    inner = extents[rest], inner_names = dimnames(x)[rest],
    outer = extents[margin], outer_names = dimnames(x)[margin]
  )
}

slice_at <- function(layout, i) {
  size <- layout$input$slices$size
  values <- cpp_window(layout$input$values, steps(size, offset = (i - 1) * size))
  if (length(layout$inner) > 1) {
    shaped(values, layout$inner, layout$inner_names)
  } else {
    shaped(values, names = layout$input$labels)
  }
}

# A call on a slice costs tens of microseconds on a card: time for R to do thousands of values.
is_quicker_in_r <- function(slices, elements) {
  slices > 1000 && elements / slices < 10000 && !identical(getOption("fusemat.fallback"), "error")
}

# Gives `width` values for each slice the shape and names of apply()'s result.
arrange_results <- function(values, width, labels, layout) {
  if (width == 1 && length(layout$outer) == 1) {
    labels <- layout$outer_names[[1]]
    return(if (is.null(labels)) values else shaped(values, names = labels))
  }
  if (width == 1) {
    return(shaped(values, layout$outer, layout$outer_names))
  }
  if (is.logical(labels)) labels <- NULL # They differ between slices.
  outer <- layout$outer_names
  if (is.null(outer)) outer <- vector("list", length(layout$outer))
  all_names <- c(name_results(labels, layout), outer)
  named <- any(lengths(all_names) > 0) || !is.null(names(all_names))
  shaped(values, c(width, layout$outer), if (named) all_names)
}

# The first dimension keeps its title if it has as many names as the slices had.
name_results <- function(labels, layout) {
  title <- names(layout$inner_names)[1]
  keeps <- isTRUE(nzchar(title, keepNA = TRUE)) && length(labels) == length(layout$inner_names[[1]])
  `names<-`(list(labels), if (keeps) title)
}

simplify_results <- function(results, layout, simplify) {
  width <- unique(lengths(results))
  if (!isTRUE(simplify) || length(width) > 1 || is.recursive(results[[1]])) {
    return(arrange_in_r(results, layout, simplify))
  }
  like <- if (width > 0 && all(vapply(results, cpp_is_operand, NA))) Find(is_on_card, results)
  if (is.null(like)) {
    return(retitled(arrange_in_r(lapply(results, plain), layout, TRUE), width, layout))
  }
  labels <- unique(lapply(results, names))
  arrange_results(stack_rows(results, 1, like), width, if (length(labels) == 1) labels[[1]], layout)
}

# Base R arranges the results, from an array that has one element for each slice.
arrange_in_r <- function(results, layout, simplify) {
  outline <- array(seq_along(results), layout$outer, layout$outer_names)
  base::apply(outline, seq_along(layout$outer), function(i) results[[i]], simplify = simplify)
}

# That array has no dimension within a slice to take a title from.
retitled <- function(value, width, layout) {
  if (width > 1 && !is.null(dimnames(value))) {
    dimnames(value) <- c(name_results(dimnames(value)[[1]], layout), dimnames(value)[-1])
  }
  value
}
