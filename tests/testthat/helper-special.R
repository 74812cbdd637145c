# Numbers spread evenly over the powers of ten between two exponents.
log_uniform <- function(n, from, to) 10^runif(n, from, to)

# Every combination of the values, as a list of unnamed vectors.
combinations <- function(...) unname(as.list(expand.grid(...)))

# expect_like_base() for the function `name`, with its arguments in a list.
expect_call_like_base <- function(name, arguments, ..., info = NULL) {
  do.call(expect_like_base, c(name, arguments, list(..., info = c(name, info))))
}
