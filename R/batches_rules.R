# What each known function does to a batch. A rule takes the function's name and its arguments, at
# least one of which is a batch.

# The arguments by their full names, if `signature` takes them and only `x` is a batch.
batch_arguments <- function(arguments, signature) {
  call <- as.call(c(quote(f), arguments))
  matched <- as.list(match.call(signature, call))[-1]
  defaults <- formals(signature)
  defaults <- c(list(x = NULL), lapply(defaults[!names(defaults) %in% c("x", "...")], eval))
  others <- matched[names(matched) != "x"]
  proceed_if(all(names(matched) %in% names(defaults)))
  proceed_if(is_batch(matched[["x"]]) && !any(vapply(others, is_batch, NA)))
  defaults[names(matched)] <- matched
  defaults
}

operator_names <- getGroupMembers("Ops", recursive = TRUE)

# The usual call, which needs few checks: a batch without names, and then at most one more or a
# plain number. NULL for any other.
simple_elementwise <- function(name, arguments) {
  x <- arguments[[1]]
  if (length(arguments) > 2 || !is.null(names(arguments)) || !is_unnamed_batch(x)) {
    return(NULL)
  }
  f <- get(name, topenv(), mode = "function")
  if (length(arguments) == 1) {
    return(batch(f(x$values), x$slices))
  }
  other <- simple_operand(arguments[[2]], x)
  if (!is.null(other)) batch(f(x$values, other), x$slices)
}

is_unnamed_batch <- function(x) is_batch(x) && is.null(x$labels)

# y's values beside those of the batch x, or NULL.
simple_operand <- function(y, x) {
  if (!is_unnamed_batch(y)) {
    return(if (is.numeric(y) && length(y) == 1 && is.null(attributes(y))) y)
  }
  width <- width_of(y)
  if (width == width_of(x)) y$values else if (width == 1) cpp_spread(y$values, x$slices)
}

elementwise_rule <- function(name, arguments) {
  simple <- simple_elementwise(name, arguments)
  if (is.null(simple)) general_elementwise(name, arguments) else simple
}

general_elementwise <- function(name, arguments) {
  varies <- vapply(arguments, is_batch, NA)
  widths <- vapply(arguments, width_of, 0)
  full <- widths == max(widths)
  proceed_if(all(full | widths == 1) && all(vapply(arguments[!varies], is_plain_vector, NA)))
  proceed_if(name != "ifelse" || (varies[1] && full[1] && !any(nzchar(names(arguments)))))
  model <- arguments[[which.max(varies + (varies & full))]]
  slices <- if (any(varies & full)) model$slices else column_slices(max(widths), model$slices$count)
  operands <- lapply(arguments, function(x) {
    if (!is_batch(x)) {
      return(unname(x))
    }
    if (width_of(x) < max(widths)) cpp_spread(x$values, slices) else x$values
  })
  # An operator takes names from either side, and these three from their first argument alone.
  donors <- if (name %in% c("pmin", "pmax", "ifelse")) full & seq_along(full) == 1 else full
  labels <- lapply(arguments[donors], labels_of)
  if (name %in% operator_names) labels <- labels[lengths(labels) > 0]
  batch(do.call(name, operands, envir = topenv()), slices, if (length(labels) > 0) labels[[1]])
}

combine_rule <- function(name, arguments) {
  model <- Find(is_batch, arguments)
  parts <- lapply(arguments, as_batch, model)
  widths <- vapply(parts, width_of, 0)
  proceed_if(all(is.finite(widths)) && !any(vapply(parts, has_varying_labels, NA)))
  outline <- do.call(c, lapply(parts, function(x) `names<-`(logical(width_of(x)), x$labels)))
  proceed_if(length(outline) == sum(widths))
  values <- stack_rows(lapply(parts, `[[`, "values"), model$slices$count, model$values)
  batch_like(model, values, sum(widths), names(outline))
}

statistic_rule <- function(name, arguments) {
  x <- arguments[[1]]
  statistic <- slice_statistics[[name]]
  if (length(arguments) == 1 && is.null(names(arguments)) && !is.null(statistic) && name != "var") {
    return(batch_like(x, statistic(x$values, x$slices, FALSE)))
  }
  statistic_with_options(name, arguments)
}

statistic_with_options <- function(name, arguments) {
  x <- arguments[[1]]
  na_rm <- if (is.null(arguments[["na.rm"]])) FALSE else arguments[["na.rm"]]
  arguments[["na.rm"]] <- NULL
  proceed_if(isTRUE(na_rm) || isFALSE(na_rm))
  if (length(arguments) > 1) {
    proceed_if(name %in% c("sum", "prod", "min", "max") && !any(nzchar(names(arguments))))
    x <- combine_rule("c", lapply(arguments, function(x) if (is_batch(x)) x else unname(x)))
  }
  proceed_if(is_batch(x) && all(names(arguments) %in% c("", "x")))
  proceed_if(name != "var" || !isTRUE(x$slices$are_matrices))
  if (name == "range") {
    return(combine_rule("c", lapply(c("min", "max"), statistic_rule, list(x, na.rm = na_rm))))
  }
  batch_like(x, slice_statistics[[name]](x$values, x$slices, as.vector(na_rm)))
}

# The arguments of a function that needs slices of one length.
even_batch_arguments <- function(arguments, signature = function(x, ...) NULL) {
  arguments <- batch_arguments(arguments, signature)
  proceed_if(is.finite(width_of(arguments$x)))
  arguments
}

locate_rule <- function(name, arguments) {
  x <- even_batch_arguments(arguments)$x
  places <- cpp_reduce_slices(x$values, x$slices, name, TRUE, "int")
  proceed_if(!anyNA(places)) # Such a slice gives an empty result.
  located <- batch_like(x, places, labels = if (!is.null(x$labels)) varying_labels)
  located$within <- width_of(x)
  located
}

subscript_rule <- function(name, arguments) {
  x <- arguments[[1]]
  proceed_if(length(arguments) == 2 && is.null(names(arguments)) && is_batch(x))
  rows <- width_of(x)
  cols <- x$slices$count
  index <- arguments[[2]]
  if (!is_batch(index)) {
    return(fixed_subscript(x, index, rows, cols))
  }
  proceed_if(identical(index$within, rows))
  values <- cpp_gather(x$values, rows, cols, index$values, counting(cols, x$values))
  batch_like(x, values, labels = if (!is.null(x$labels)) varying_labels)
}

fixed_subscript <- function(x, index, rows, cols) {
  proceed_if(is.finite(rows) && !is_on_card(index) && is.null(dim(index)))
  varying <- has_varying_labels(x)
  places <- `names<-`(seq_len(rows), if (!varying) x$labels)[index]
  proceed_if(!anyNA(places) && if (varying) length(places) == 1 else length(places) > 0)
  values <- if (length(places) == 1) {
    cpp_window(x$values, steps(cols, offset = places - 1, down = rows))
  } else {
    slice <- cpp_spread(counting(cols, x$values), column_slices(length(places), cols))
    cpp_gather(x$values, rows, cols, unname(places), slice)
  }
  batch_like(x, values, length(places), if (varying) varying_labels else names(places))
}

length_rule <- function(name, arguments) {
  x <- batch_arguments(arguments, function(x) NULL)$x
  if (is.finite(width_of(x))) as.integer(width_of(x)) else batch_like(x, x$slices$size)
}

running_rule <- function(name, arguments) {
  x <- even_batch_arguments(arguments)$x
  values <- cpp_cumulate(x$values, width_of(x), x$slices$count, substring(name, 4))
  batch_like(x, values, width_of(x), x$labels)
}

# For functions that choose elements by their places alone.
choosing_rule <- function(name, arguments) {
  x <- arguments[[1]]
  proceed_if(is_batch(x) && !any(vapply(arguments[-1], is_batch, NA)))
  proceed_if(is.finite(width_of(x)) && !isTRUE(x$slices$are_matrices))
  arguments[[1]] <- seq_len(width_of(x))
  places <- do.call(name, arguments, envir = topenv())
  if (name == "seq_along") places else fixed_subscript(x, places, width_of(x), x$slices$count)
}

diff_rule <- function(name, arguments) {
  x <- even_batch_arguments(arguments)$x
  proceed_if(!isTRUE(x$slices$are_matrices))
  without <- function(place) fixed_subscript(x, -place, width_of(x), x$slices$count)
  elementwise_rule("-", list(without(1), without(width_of(x))))
}

order_rule <- function(name, arguments) {
  decreasing <- c(arguments[["decreasing"]], FALSE)[1]
  arguments[["decreasing"]] <- NULL
  proceed_if(length(arguments) == 1 && !any(nzchar(names(arguments))) && is.logical(decreasing))
  x <- even_batch_arguments(arguments)$x
  places <- cpp_order(x$values, width_of(x), x$slices$count, check_flag(decreasing))
  batch_like(x, places, width_of(x))
}

sort_rule <- function(name, arguments) {
  given <- even_batch_arguments(arguments, function(x, decreasing = FALSE, ...) NULL)
  x <- given$x
  proceed_if(!anyNA(x$values)) # Dropping them would make the lengths differ.
  decreasing <- check_flag(given$decreasing, "decreasing")
  values <- cpp_sort(x$values, width_of(x), x$slices$count, decreasing)
  batch_like(x, values, width_of(x), if (!is.null(x$labels)) sorted_labels(x, decreasing))
}

sorted_labels <- function(x, decreasing) {
  proceed_if(!has_varying_labels(x) && !anyDuplicated(x$labels))
  places <- cpp_order(x$values, width_of(x), x$slices$count, decreasing)
  first <- first_of(places, width_of(x))
  if (all(places == first)) labels_at(x$labels, first) else varying_labels
}

rank_rule <- function(name, arguments) {
  signature <- function(x, na.last = TRUE, ties.method = "average", ...) NULL
  given <- even_batch_arguments(arguments, signature)
  x <- given$x
  proceed_if(given$ties.method %in% setdiff(tie_methods, "dense") && !anyNA(given$na.last))
  na_last <- check_rank_placement(given$na.last)
  values <- column_ranks(x$values, width_of(x), x$slices$count, given$ties.method, na_last)
  batch_like(x, values, width_of(x), x$labels)
}

quantile_rule <- function(name, arguments) {
  signature <- function(x, probs = 0:4 / 4, na.rm = FALSE, names = TRUE, type = 7, ...) NULL
  given <- even_batch_arguments(arguments, signature)
  x <- given$x
  probs <- plain(given$probs)
  proceed_if(length(probs) > 0 && !anyNA(probs) && (is.double(x$values) || given$type == 7))
  proceed_if(!anyNA(x$values))
  labels <- names(stats::quantile(0, probs, names = given$names, type = given$type))
  rows <- width_of(x)
  sorted <- cpp_sort(x$values, rows, x$slices$count, FALSE)
  kth <- function(k) cast(cpp_window(sorted, steps(x$slices$count, 1, k - 1, rows)), "double")
  plan <- quantile_plan(rows, probs, given$type)
  parts <- lapply(seq_along(probs), function(i) {
    interpolate(kth(plan$low[i]), kth(plan$high[i]), plan$weight[i])
  })
  values <- cast(stack_rows(parts, x$slices$count, x$values), real_type_of(x$values))
  batch_like(x, values, length(probs), labels)
}

rules_for <- function(names, rule) sapply(names, function(name) rule, simplify = FALSE)

batch_rules <- local({
  running <- c("cumsum", "cumprod", "cummin", "cummax")
  elementwise <- c(
    operator_names, setdiff(getGroupMembers("Math"), running), "!",
    "round", "signif", "is.na", "is.nan", "is.finite", "is.infinite", "pmin", "pmax", "ifelse",
    "atan2", outer(c("d", "p", "q"), c("norm", "logis", "exp"), paste0)
  )
  statistics <- c("sum", "mean", "prod", "min", "max", "range", "any", "all", "var", "sd", "median")
  c(
    rules_for(elementwise, elementwise_rule),
    rules_for(statistics, statistic_rule),
    rules_for(running, running_rule),
    rules_for(c("which.min", "which.max"), locate_rule),
    rules_for(c("rev", "head", "tail", "seq_along"), choosing_rule),
    # These are for values that are the same in every slice.
    rules_for(
      c(":", "dim", "&&", "||", "seq", "seq_len", "rep", "nrow", "ncol"),
      function(name, arguments) give_up()
    ),
    list(
      "(" = function(name, arguments) arguments[[1]], "[" = subscript_rule, c = combine_rule,
      length = length_rule, sort = sort_rule, rank = rank_rule, quantile = quantile_rule,
      diff = diff_rule, order = order_rule
    )
  )
})
