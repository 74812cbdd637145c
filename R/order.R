#' Sort, order, rank and locate
#'
#' These give base R's results on the card. Sorting is stable, whatever `method` asks for.
#'
#' `order()` masks base R's function and runs on the card when any key is there. Names live in R, so
#' giving names to the result of `sort()` or `which()` downloads the positions.
#'
#' `rank()` breaks ties at random with the card's generator. Its choices follow [set.seed()], but
#' are not those that base R would make.
#'
#' @param x A card object.
#' @param ... For `order()`, the keys: card objects, or anything that base R can order beside one.
#' @param decreasing,na.last,method,ties.method,arr.ind,useNames As in base R.
#' @return A [gpuarray()]. `which.min()` and `which.max()` give a plain R value.
#' @examples
#' x <- gpuarray(c(a = 3, b = NA, c = 1, d = 3))
#' sort(x, decreasing = TRUE)
#' order(x, c(2, 0, 0, 1))
#' rank(x, na.last = "keep")
#' which(x > 2)
#' which.min(x)
#' @name ordering
#' @aliases rank which which.min which.max rank,on_card-method which,on_card-method
#'   which.min,on_card-method which.max,on_card-method
#' @usage rank(x, na.last = TRUE,
#'   ties.method = c("average", "first", "last", "random", "max", "min"))
#'
#' which(x, arr.ind = FALSE, useNames = TRUE)
#'
#' which.min(x)
#'
#' which.max(x)
#' @exportMethod rank which which.min which.max
NULL

count_missing <- function(x) cpp_reduce(is.na(x), "sum", FALSE)

check_placement <- function(na_last) {
  if (isTRUE(is.na(na_last))) NA else check_flag(na_last, "na.last")
}

#' @rdname ordering
#' @export
sort.gpuarray <- function(x, decreasing = FALSE, na.last = NA, ...) {
  x <- as_value(x)
  if (!isTRUE(decreasing) && !isFALSE(decreasing)) {
    abort("argument", "'decreasing' must be a length-1 logical vector")
  }
  na_last <- check_placement(na.last)
  extra <- list(...)
  indexed <- isTRUE(extra$index.return)
  if (!cpp_is_operand(x) || (indexed && anyNA(x))) {
    return(sort(fall_back(x, "sort() with these arguments"), decreasing, na.last = na.last, ...))
  }
  if (!is.null(extra$partial)) x <- shaped(x)
  sorted <- sort_values(x, decreasing, na_last)
  if (indexed) list(x = sorted, ix = order_by_keys(list(x), decreasing)) else sorted
}

sort_values <- function(x, decreasing, na_last) {
  # Only an order tells where names go, and keeps NA and NaN as they came.
  if (is.null(names(x)) && (is.na(na_last) || !anyNA(x))) {
    sorted <- without_missing_end(cpp_sort(x, length(x), 1, decreasing))
  } else {
    places <- order_by_keys(list(x), decreasing, na_last)
    sorted <- shaped(elements_at(x, places), names = labels_at(names(x), places))
  }
  if (length(dim(x)) != 1 || length(sorted) <= 1) {
    return(sorted)
  }
  shaped(sorted, length(sorted), if (!is.null(names(x))) `[[<-`(dimnames(x), 1, names(sorted)))
}

# One element shows whether a sorted vector has missing values.
without_missing_end <- function(sorted) {
  size <- length(sorted)
  complete <- size == 0 || !is.na(elements(cpp_window(sorted, steps(1, 1, size - 1))))
  if (complete) sorted else first_of(sorted, size - count_missing(sorted))
}

#' @rdname ordering
#' @export
order <- function(..., na.last = TRUE, decreasing = FALSE, method = c("auto", "shell", "radix")) {
  if (!any_on_card(...)) {
    return(base::order(..., na.last = na.last, decreasing = decreasing, method = method))
  }
  method <- if (missing(method)) "auto" else match.arg(method)
  keys <- list(...)
  if (any(lengths(keys) != length(keys[[1]]))) abort("shape", "argument lengths differ")
  decreasing <- as.logical(decreasing)
  if (anyNA(decreasing) || !length(decreasing) %in% c(1, length(keys))) {
    abort("argument", "'decreasing' must be TRUE or FALSE, once or for each key")
  }
  for (i in seq_along(keys)) {
    if (cpp_is_resident(peek(keys[[i]]))) next
    home <- cpp_card_id(Find(is_on_card, keys))
    keys[[i]] <- gpuarray(sorting_numbers(keys[[i]], method), card = home)
  }
  order_by_keys(keys, decreasing, check_placement(na.last))
}

# Numbers that sort as a plain key does. Text sorts by its bytes under the radix method.
sorting_numbers <- function(key, method) {
  key <- plain(key)
  if (is_text(key)) {
    match(key, sort(unique(as.vector(key)), method = if (method == "radix") "radix" else "shell"))
  } else {
    as.vector(if (cpp_is_operand(key)) key else xtfrm(key))
  }
}

# Stable sorts by the last key, and then by each earlier one.
order_by_keys <- function(keys, decreasing = FALSE, na_last = TRUE) {
  size <- length(keys[[1]])
  decreasing <- rep_len(decreasing, length(keys))
  places <- NULL
  for (i in length(keys) + 1 - seq_along(keys)) {
    key <- if (is.null(places)) keys[[i]] else elements_at(keys[[i]], places)
    step <- cpp_order(key, size, 1, decreasing[i])
    absent <- if (isFALSE(na_last)) count_missing(key) else 0
    if (absent > 0) step <- elements_at(step, (positions(size, step) - absent) %% size + 1)
    places <- if (is.null(places)) step else elements_at(places, step)
  }
  if (!is.na(na_last)) {
    return(places)
  }
  incomplete <- Reduce(`|`, lapply(keys, function(key) is.na(shaped(key))))
  elements_at(places, cpp_which(!elements_at(incomplete, places), FALSE))
}

check_rank_placement <- function(na_last) {
  if (identical(na_last, "keep")) na_last else check_placement(na_last)
}

setGeneric("rank")

setMethod("rank", "on_card", function(
    x, na.last = TRUE, ties.method = c("average", "first", "last", "random", "max", "min")) {
  ties <- check_choice(ties.method, tie_methods[-7], "ties.method")
  if (!cpp_is_operand(x)) {
    return(redispatch(base::rank, "rank()", x, na.last, ties))
  }
  na_last <- check_rank_placement(na.last)
  labels <- names(x)
  if (is.na(na_last)) {
    kept <- which(!is.na(as_value(x)))
    x <- elements_at(x, kept)
    labels <- names(kept)
    na_last <- TRUE
  }
  shaped(column_ranks(x, length(x), 1, ties, na_last), names = labels)
})

setGeneric("which")

setMethod("which", "on_card", function(x, arr.ind = FALSE, useNames = TRUE) {
  if (!is.logical(peek(x))) abort("type", "argument to 'which' is not logical")
  places <- cpp_which(x, FALSE)
  if (isTRUE(arr.ind) && !is.null(dim(x))) {
    return(array_indices(places, x, useNames))
  }
  shaped(places, names = labels_at(names(x), places))
})

# A row of subscripts for each of `places` in x.
array_indices <- function(places, x, use_names) {
  extents <- unname(dim(x))
  strides <- cumprod(c(1, extents))
  subscripts <- lapply(seq_along(extents), function(k) {
    stride <- if (is.integer(places)) as.integer(strides[k]) else strides[k]
    cast((places - 1L) %/% stride %% extents[k], "int") + 1L
  })
  labels <- if (use_names) {
    titles <- colnames(arrayInd(integer(), extents, dimnames(x), useNames = TRUE))
    list(labels_at(dimnames(x)[[1]], subscripts[[1]]), titles)
  }
  shaped(stack_rows(subscripts, 1, x), c(length(places), length(extents)), labels)
}

locate_extreme <- function(x, reducer) {
  if (!cpp_is_operand(x)) {
    return(redispatch(reducer, paste0(reducer, "()"), x))
  }
  place <- cpp_reduce(x, reducer, TRUE)
  if (is.na(place)) {
    return(integer())
  }
  `names<-`(if (place > .Machine$integer.max) place else as.integer(place), names(x)[place])
}

setGeneric("which.min")
setGeneric("which.max")
setMethod("which.min", "on_card", function(x) locate_extreme(x, "which.min"))
setMethod("which.max", "on_card", function(x) locate_extreme(x, "which.max"))
