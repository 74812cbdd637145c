# The R of a QR decomposition, for data in row blocks. A block's R has the block's geometry in at
# most as many rows as columns, so the R of the stacked Rs is that of the whole.

# R of the matrix whose blocks `f` gives, in one pass: min(rows, columns) rows, and no negative
# element on the diagonal. f's arguments are those of block_reduce(). A block's work takes up to
# two copies of it.
triangular_factor <- function(rows, f = function(x) x, shared = list()) {
  factor_block <- function(...) cpp_triangular_factor(f(...))
  finish_factor(block_reduce(rows, factor_block, shared, stack_factors))
}

# A stack this much taller than wide is factorised by matrix products, which a GPU does far more
# quickly than it reflects a short one.
tallest_stack <- 16

stack_factors <- function(...) {
  stack <- rbind(..., deparse.level = 0)
  if (nrow(stack) >= tallest_stack * ncol(stack)) cpp_triangular_factor(stack) else stack
}

# A lone block's factor is finished already.
finish_factor <- function(stack) {
  finished <- nrow(stack) <= ncol(stack) && all(stack == 0 | upper.tri(stack, diag = TRUE))
  if (finished) stack else cpp_triangular_factor(stack)
}
