#' Choose between elements
#'
#' These mask base R's functions and run on the card when any argument is there. With ordinary
#' arguments they call base R.
#'
#' As in base R, `ifelse()` evaluates `yes` only if some element of `test` is true and `no` only if
#' some is false, and the result's type depends on which it used. To learn that, it waits for a
#' `test` that is on a card. Text or other values that a card cannot hold take the fallback (see
#' [fusemat-package]).
#'
#' @param test,yes,no,... Card objects, or plain vectors and matrices, which are recycled.
#' @param na.rm Whether to pass over missing values.
#' @return A [gpuarray()] with the attributes of the first argument if an argument that is used is
#'   on a card, and otherwise base R's result.
#' @seealso [base::ifelse()], [base::pmin()]
#' @examples
#' x <- gpuarray(c(a = -2, b = 0.5, c = NA, d = 3))
#' ifelse(x > 0, x^2, 0)
#' pmin(pmax(x, 0), 1)
#' pmax(x, 0, na.rm = TRUE)
#' @name selection
NULL

#' @rdname selection
#' @export
ifelse <- function(test, yes, no) {
  # A glance at a long, plain test spares base R's pass over it when `yes` is on a card.
  if (if (is.object(test)) is_in_blocks(test) else is_soon_true(test) && is_on_card(yes)) {
    return(select_elements(test, yes, no))
  }
  # Base R decides which branches are evaluated, and one that is on a card takes over the call.
  base::ifelse(
    test,
    if (is.object(yes) && is_in_blocks(yes)) return(select_elements(test, yes, no)) else yes,
    if (is.object(no) && is_in_blocks(no)) return(select_elements(test, yes, no)) else no
  )
}

is_soon_true <- function(test) {
  length(test) > 1e4 && is.logical(test) && any(test[1:16], na.rm = TRUE)
}

# A sample of this many elements nearly always shows which branches a long test takes.
test_sample_size <- 256

# Whether a logical vector holds a TRUE, and whether it holds a FALSE.
branches_taken <- function(truth) {
  if (!is_on_card(truth)) {
    return(c(any(truth, na.rm = TRUE), !all(truth, na.rm = TRUE)))
  }
  step <- length(truth) %/% test_sample_size
  if (step > 1) {
    odd_step <- step - 1 + step %% 2 # An even one would see one side of an alternating test.
    taken <- branches_taken(cpp_window(truth, steps(test_sample_size, down = odd_step)))
    if (all(taken)) {
      return(taken)
    }
  }
  share <- cpp_reduce(truth, "mean", TRUE)
  !is.na(share) & c(share > 0, share < 1)
}

select_elements <- function(test, yes, no) {
  ordinary <- function() {
    what <- "ifelse() with this argument"
    base::ifelse(fall_back(test, what), fall_back(yes, what), fall_back(no, what))
  }
  if (!cpp_is_operand(test)) {
    by_rows <- is_tall(test) && max(length(yes), length(no)) <= length(test)
    return(if (by_rows) rowwise("select_in_block", list(test, yes, no)) else ordinary())
  }
  truth <- as_value(test)
  if (!is.logical(truth)) {
    if (is_on_card(truth)) truth <- map("as.logical", truth) else storage.mode(truth) <- "logical"
  }
  taken <- branches_taken(truth)
  branches <- list(if (taken[1]) yes else NA, if (taken[2]) no else NA)
  if (!all_operands(branches[[1]], branches[[2]])) {
    return(ordinary())
  }
  size <- length(truth)
  map("select", truth, at_most(branches[[1]], size), at_most(branches[[2]], size))
}

# The first `size` elements of x, or fewer to be recycled. An empty x gives an NA of its type.
at_most <- function(x, size) {
  if (length(x) > 0 && length(x) <= size) {
    x
  } else if (!is_on_card(x)) {
    rep_len(x, max(size, 1))
  } else if (length(x) == 0) {
    constant(NA, 1, x)
  } else {
    cpp_recycle(x, size)
  }
}

#' @rdname selection
#' @export
pmin <- function(..., na.rm = FALSE) {
  if (any_on_card(...)) {
    return(parallel_extreme("pmin", na.rm, list(...)))
  }
  base::pmin(..., na.rm = na.rm)
}

#' @rdname selection
#' @export
pmax <- function(..., na.rm = FALSE) {
  if (any_on_card(...)) {
    return(parallel_extreme("pmax", na.rm, list(...)))
  }
  base::pmax(..., na.rm = na.rm)
}

# The usual call: a value on a card, and one number or as many.
is_simple_pair <- function(parts, na_rm) {
  length(parts) == 2 && identical(na_rm, FALSE) && cpp_is_resident(parts[[1]]) &&
    all_operands(parts[[1]], parts[[2]]) &&
    any(length(parts[[2]]) == plain_c(1, length(parts[[1]])))
}

parallel_extreme <- function(name, na_rm, parts) {
  if (is_simple_pair(parts, na_rm)) {
    return(cpp_map(name, parts, TRUE))
  }
  if (!do.call(all_operands, parts, quote = TRUE)) {
    return(unusual_extreme(name, na_rm, parts))
  }
  if (check_flag(as.logical(na_rm)[1], "na.rm")) name <- paste0(name, ".na.rm")
  sizes <- lengths(parts)
  size <- if (any(sizes == 0)) 0 else max(sizes)
  if (size > 0 && any(size %% sizes != 0)) warn("an argument will be fractionally recycled")
  # Once the first part has the full length, each step keeps its attributes and its card.
  result <- as_value(parts[[1]])
  if (!is_on_card(result)) result <- cpp_beside(result, Find(is_on_card, parts))
  if (sizes[1] != size) result <- stretched(result, size)
  for (part in parts[-1]) result <- cpp_map(name, list(result, part), TRUE)
  result
}

unusual_extreme <- function(name, na_rm, parts) {
  if (do.call(any_tall, parts, quote = TRUE)) {
    return(rowwise(name, c(parts, na.rm = na_rm)))
  }
  copies <- lapply(parts, fall_back, paste0(name, "() with this argument"))
  do.call(name, c(copies, na.rm = na_rm), quote = TRUE, envir = baseenv())
}

# x recycled to another length, with the attributes that do not depend on the length.
stretched <- function(x, size) {
  result <- cpp_recycle(x, size)
  for (name in setdiff(names(attributes(x)), c("class", "dim", "dimnames", "names"))) {
    attr(result, name) <- attr(x, name, exact = TRUE)
  }
  result
}
