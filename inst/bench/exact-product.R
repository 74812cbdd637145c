# What the accuracy of a product is measured with. The tests use it too.

# The error of `got` as the product a %*% b, in units of u |a| |b|. Products are split exactly
# (Dekker) and summed with compensation, so the reference has about 100 bits.
product_error <- function(got, a, b, unit) {
  halves <- function(x) {
    spread <- x * (2^27 + 1)
    high <- spread - (spread - x)
    list(high = high, low = x - high)
  }
  total <- -got
  lost <- 0
  for (k in seq_len(ncol(a))) {
    x <- halves(a[, k])
    y <- lapply(halves(b[k, ]), rep, each = nrow(a))
    term <- a[, k] * rep(b[k, ], each = nrow(a))
    rest <- ((x$high * y$high - term) + x$high * y$low + x$low * y$high) + x$low * y$low
    sum <- total + term
    taken <- sum - total
    lost <- lost + ((total - (sum - taken)) + (term - taken)) + rest
    total <- sum
  }
  error <- abs(total + lost)
  ifelse(error == 0, 0, error / (unit * abs(a) %*% abs(b)))
}
