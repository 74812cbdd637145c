# Base R is the reference, and only plain R values are compared.

# Downloads every card object in x, in lists and attributes too.
back <- function(x) {
  x <- plain(x)
  if (is.list(x) && !isS4(x)) x <- `attributes<-`(lapply(unclass(x), back), attributes(x))
  for (name in names(Filter(is_on_card, attributes(x)))) attr(x, name) <- back(attr(x, name))
  x
}

# Rounds to the nearest float, so that the reference starts from the same numbers.
to_float <- function(x) {
  known <- !is.na(x)
  x[known] <- readBin(
    writeBin(as.double(x[known]), raw(), size = 4), "double", sum(known), size = 4
  )
  x
}

# The value of `code`, or the fact that it failed, and whether it warned.
outcome <- function(code) {
  warned <- FALSE
  value <- withCallingHandlers(
    tryCatch(code, error = identity),
    warning = function(warning) {
      warned <<- TRUE
      invokeRestart("muffleWarning")
    }
  )
  list(value = value, warned = warned, failed = inherits(value, "error"))
}

# Why two plain values differ, or NULL. Each element must be within `tolerance` of its own size.
difference <- function(got, want, tolerance) {
  sorted <- function(x) attributes(x)[sort(as.character(names(attributes(x))))]
  if (typeof(got) != typeof(want) || length(got) != length(want)) {
    return(sprintf("is %s[%d], not %s[%d]", typeof(got), length(got), typeof(want), length(want)))
  }
  if (!is.double(want)) {
    same <- if (is.list(want)) all.equal(got, want, tolerance = tolerance) else identical(got, want)
    return(if (!isTRUE(same)) paste(waldo::compare(got, want), collapse = "\n"))
  }
  if (!isTRUE(all.equal(sorted(got), sorted(want), tolerance = tolerance))) {
    return(paste(waldo::compare(sorted(got), sorted(want)), collapse = "\n"))
  }
  got <- as.vector(unclass(got))
  want <- as.vector(unclass(want))
  near <- got == want | (is.finite(want) & abs(got - want) <= tolerance * abs(want))
  wrong <- which(is.na(got) != is.na(want) | is.nan(got) != is.nan(want) | near %in% FALSE)
  if (length(wrong) > 0) {
    sprintf("element %d is %.17g, not %.17g", wrong[1], got[wrong[1]], want[wrong[1]])
  }
}

# f(...) gives the same value, warning or error when `wrap` has put its arguments on the card.
# `on_card` says which to wrap.
expect_like_base <- function(f, ..., tolerance = 0, wrap = gpuarray, on_card = TRUE, info = NULL) {
  label <- paste(c(deparse(substitute(f))[1], info), collapse = " ")
  arguments <- list(...)
  want <- outcome(do.call(f, arguments))
  arguments[on_card] <- lapply(arguments[on_card], wrap)
  got <- outcome(back(do.call(f, arguments)))
  problem <- if (inherits(got$value, "fusemat_fallback_error") || (got$failed && !want$failed)) {
    paste("failed:", conditionMessage(got$value))
  } else if (want$failed) {
    if (!got$failed) paste("did not fail with:", conditionMessage(want$value))
  } else if (got$warned != want$warned) {
    if (got$warned) "warned" else "did not warn"
  } else {
    difference(got$value, want$value, tolerance)
  }
  testthat::expect(is.null(problem), paste(label, problem))
}

# The same shape, and no element further off than `tolerance` times the largest.
expect_close <- function(got, want, tolerance = 1e-12) {
  label <- deparse(substitute(got))[1]
  got <- back(got)
  finite <- is.finite(want)
  problem <- if (!identical(dim(got), dim(want)) || length(got) != length(want)) {
    "has the wrong shape"
  } else if (any(is.na(got) != is.na(want)) || any(got[!finite] != want[!finite], na.rm = TRUE)) {
    "has missing or infinite values in the wrong places"
  } else {
    error <- max(0, abs(as.double(got[finite]) - want[finite]))
    if (error > tolerance * max(0, abs(want[finite]))) sprintf("is off by %.3g", error)
  }
  testthat::expect(is.null(problem), paste(label, problem))
}

as_float <- function(x) gpuarray(x, type = if (is.double(x)) "float")

as_reference <- function(x) if (is.matrix(x)) gpumat(x) else gpuvec(x)

random_matrix <- function(rows, cols) matrix(rnorm(rows * cols), rows, cols)

awkward_doubles <- c(
  -Inf, -1e10, -7, -2.5, -1, -0.5, 0, 1e-300, 0.1, 0.5, 1, 2, 3, 710, Inf, NA, NaN
)
awkward_integers <- c(-.Machine$integer.max, -7L, -1L, 0L, 1L, 2L, 46341L, .Machine$integer.max, NA)
awkward_logicals <- c(TRUE, FALSE, NA)
