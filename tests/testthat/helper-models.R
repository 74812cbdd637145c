# Fitted models beside those of stats.

# The same components, names and types, and numbers within `tolerance` of each component's size.
expect_same_fit <- function(got, want, tolerance = 1e-9, except = character(), info = NULL) {
  testthat::expect_identical(names(got), names(want), info = info)
  kept <- setdiff(names(want), except)
  got <- back(unclass(got)[kept])
  if (!is.null(got$qr)) class(got$qr) <- "qr"
  testthat::expect_equal(got, unclass(want)[kept], tolerance = tolerance, info = info)
}

# The value of `code` and the messages of its warnings.
with_warnings <- function(code) {
  warnings <- character()
  value <- withCallingHandlers(code, warning = function(condition) {
    warnings <<- union(warnings, conditionMessage(condition))
    invokeRestart("muffleWarning")
  })
  list(value = value, warnings = warnings)
}

# `code` downloads less than one double for each of x's rows.
expect_stays_on_card <- function(card, x, code) {
  testthat::expect_lt(growth(card, "bytes_to_r", code), 8 * nrow(x))
}

# Columns whose mean is 1e9 times their spread, and the same columns less that mean, exactly.
far_from_zero <- function(rows, cols) {
  far <- 1e9 + random_matrix(rows, cols) %*% random_matrix(cols, cols) / sqrt(cols)
  list(far = far, near = far - 1e9)
}
