# "Per block, then combine": how an algorithm is written once for a gpuarray, which is a single
# block, and for a tall matrix wherever its blocks live.
#
# `rows` is a named list of row-aligned operands: gpuarrays, tall values, plain vectors or matrices,
# and NULLs. `f` is called by name with one block of each, as a gpuarray, and with `shared`, whose
# gpuarrays are moved to that block's card.
#
# `f` may run later, or more than once, and every gpuarray that it makes but does not return may be
# released when it ends. So it takes all its data as arguments, and changes nothing outside itself.
# A block can have a single row. It has none only if the whole has none.

is_tall <- function(x) inherits(x, "gputall")

# f gives a value with a row for each of the block's, or a named list of them. So does the result.
block_map <- function(rows, f, shared = list()) on_single_block(rows, f, shared)

# f gives a small value or list. `combine` joins two of them, the earlier rows' first.
block_reduce <- function(rows, f, shared = list(), combine = add_parts) {
  on_single_block(rows, f, shared)
}

# The rows of x at the positions `i`, in that order, as a gpuarray on home_card(x).
block_rows <- function(x, i) rows_of(as_value(x), i)

# The first rank's `value`, on every rank that holds part of `like`. For random choices.
agreed <- function(value, like) value

# The number of the card that combined results are on.
home_card <- function(x) cpp_card_id(x)

# Adds two values, or two lists element by element.
add_parts <- function(a, b) {
  if (is.list(a)) Map(add_parts, a, b) else if (!is.null(a)) a + b
}

rows_of <- function(x, i) if (is.matrix(x)) x[i, , drop = FALSE] else x[i]

on_single_block <- function(rows, f, shared) {
  beside <- Find(is_on_card, rows)
  on_card <- function(x) {
    if (is.null(x) || is_on_card(x)) as_value(x) else cpp_beside(as_operand(x), beside)
  }
  call_by_name(f, c(lapply(rows, on_card), shared))
}

# do.call() would put the values themselves in the call, which an error or a traceback then prints.
call_by_name <- function(f, arguments) {
  eval(passing_on(f, as.character(names(arguments))), arguments, emptyenv())
}
