# Random R programs, run side by side on plain objects and on a card.
#
# In a template x and y are variables, i and j index x's rows and columns, p indexes its elements,
# k is a small count, s a number and b a flag.

# These are exact on small numbers, so later statements can use their results.
exact_templates <- expression(
  x + y, x - y, x * y, s * x, -x, abs(x), sign(x), floor(x), x %% 3L, x > y, x == s, x & y, !x,
  is.na(x), is.finite(x), x, t(x), x[p], x[i, j], x[i, ], x[, j, drop = b], x[x > s], x[[k]],
  x[cbind(k, 1:2)], x[order(y)], `[<-`(x, p, value = s), `[<-`(x, p, value = y),
  `[<-`(x, i, j, value = s), `[<-`(x, k, , value = y), `[<-`(x, , k, value = x[, 1]),
  `[<-`(x, y > 0, value = s), `[[<-`(x, k, value = s), replace(x, is.na(x), 0L),
  c(x, y), c(s, x), cbind(x, y), rbind(x, y), cbind(s, x), rep(x, k),
  rep(x, each = k), rep(x, length.out = k), rev(x), head(x, k), tail(x, -k), drop(x), diff(x),
  matrix(x, k), matrix(x, ncol = k, byrow = b), `dim<-`(x, c(1, length(x))), `length<-`(x, k),
  unname(x), row(x), col(x), upper.tri(x, b), outer(x, y), outer(x, y, "-"),
  ifelse(x > s, x, y), pmin(x, y), pmax(x, s, na.rm = b), round(x),
  x %*% y, crossprod(x), tcrossprod(x, y), diag(x), `diag<-`(x, s), kronecker(x, y),
  rowSums(x, na.rm = b), colSums(x), cumsum(x), cummax(x), sweep(x, 2, y), sweep(x, 1, y, "*"),
  apply(x, 1, max), apply(x, 2, sum), apply(x, 2, rev), sort(x, decreasing = b), order(x),
  rank(x), which(x > s), tabulate(x > s, k), max.col(x, "first"),
  rowsum(x, rep_len(c(2, 1), NROW(x))), tapply(x, rep_len(1:2, length(x)), max), cummin(x),
  rank(x, ties.method = "min"), xor(x, y),
  order(x, decreasing = b), which(x > s, arr.ind = TRUE), apply(x, 1, function(z) z - min(z)),
  sum(x, na.rm = b), max(x), range(x, na.rm = b), any(x > s), which.max(x), median(x, na.rm = b)
)

rounded_templates <- expression(
  x / (abs(y) + 1), exp(-abs(x)), sqrt(x), log1p(abs(x)), x^2, tanh(x), pnorm(x), plogis(x),
  mean(x, na.rm = b), rowMeans(x), colMeans(x, na.rm = b), scale(x, scale = FALSE), sd(x),
  quantile(x, na.rm = b), prod(sign(x)), norm(x, "F"), var(c(x)), dnorm(x, y),
  atan2(x, 2), cumprod(x / 3)
)

pick <- function(choices) choices[[sample.int(length(choices), 1)]]

random_object <- function() {
  extents <- sample(0:4, pick(c(1, 2, 2)), TRUE, c(1, 3, 3, 12, 3))
  values <- pick(list(-4:4 / 2, -3:3, 1:2 > 1, c(-1, 0, 2.5, NA, NaN, Inf, -Inf), c(1:3, NA)))
  x <- sample(values, prod(extents), TRUE)
  labels <- if (runif(1) < 0.3) lapply(extents, function(extent) sample(letters, extent))
  if (length(extents) == 2) array(x, extents, labels) else `names<-`(x, labels[[1]])
}

random_index <- function(extent) {
  some <- sample.int(extent + 1, pick(0:3), TRUE)
  pick(list(
    some, some - 1, -some, c(some, NA), seq_len(extent), rev(seq_len(extent)), 1L, -1,
    runif(extent) < 0.5, c(TRUE, FALSE)
  ))
}

random_statement <- function(values) {
  exact <- runif(1) < 0.85
  x <- pick(names(values))
  parts <- list(
    x = as.name(x), y = as.name(pick(names(values))), i = random_index(NROW(values[[x]])),
    j = random_index(NCOL(values[[x]])), p = random_index(length(values[[x]])), k = pick(1:3),
    s = pick(list(0L, 2L, -1, 0.5, TRUE, NA)), b = runif(1) < 0.5
  )
  template <- pick(if (exact) exact_templates else rounded_templates)
  code <- do.call(substitute, list(template, parts))
  list(code = code, exact = exact, target = pick(c(x, names(values))))
}

# Whether x is a small vector or matrix on which even float arithmetic is exact.
is_tame <- function(x) {
  known <- x[is.finite(x)]
  (is.numeric(x) || is.logical(x)) && length(x) <= 64 && length(dim(x)) %in% c(0, 2) &&
    all(abs(known) <= 64 & known * 8 == round(known * 8))
}

same_layout <- function(got, want) {
  layout <- function(x) list(typeof(peek(x)), length(x), dim(x), dimnames(x), names(x))
  identical(layout(got), layout(want))
}

# R does not promise which of NA and NaN an operation gives, and rounding is relative to the whole.
mismatch <- function(got, want, tolerance) {
  got <- back(got)
  if (is.double(got) && is.double(want) && length(got) == length(want)) {
    near <- abs(c(got) - c(want)) <= tolerance * max(1, abs(want[is.finite(want)]))
    same <- which(c(is.na(got)) & c(is.na(want)) | near)
    got[same] <- want[same]
  }
  difference(got, want, tolerance)
}

failure_text <- function(got, want) {
  if (got$failed) {
    paste("failed:", conditionMessage(got$value))
  } else {
    paste("did not fail with:", conditionMessage(want$value))
  }
}

# Runs one statement on both sides. Results that are kept stay unread, and so pending.
run_statement <- function(statement, sides, wrap, tolerance) {
  want <- outcome(eval(statement$code, sides$plain))
  operands <- mget(intersect(all.vars(statement$code), ls(sides$plain)), sides$plain)
  # What base R makes of an empty operand's shape and names varies by function and by version.
  lenient <- any(lengths(operands) == 0)
  if (lenient) withr::local_options(fusemat.fallback = "silent")
  got <- outcome(eval(statement$code, sides$card))
  if (any(want$failed, got$failed)) {
    return(if (all(want$failed != got$failed, !lenient)) failure_text(got, want))
  }
  alike <- same_layout(got$value, want$value)
  if (!all(alike, statement$exact, is_tame(want$value))) {
    compared <- if (lenient) function(x) unname(c(x)) else identity
    return(mismatch(compared(got$value), compared(want$value), tolerance))
  }
  sides$plain[[statement$target]] <- want$value
  sides$card[[statement$target]] <- as_variable(got$value, wrap)
  NULL
}

# Single values go back to the card, and some results become R6 objects.
as_variable <- function(value, wrap) {
  if (!is_on_card(value)) value <- wrap(value)
  if (runif(1) < 0.15) as_reference(value) else value
}

# NULL if a random program does the same on the card, or else its text and what went wrong.
run_random_program <- function(wrap, tolerance, statements = 12) {
  start <- list(u = random_object(), v = random_object(), w = random_object())
  sides <- list(
    plain = list2env(start, parent = asNamespace("stats")),
    card = list2env(lapply(start, wrap), parent = asNamespace("fusemat"))
  )
  text <- paste(names(start), "<-", vapply(start, deparse1, ""))
  problem <- NULL
  while (is.null(problem) && length(text) < length(start) + statements) {
    statement <- random_statement(mget(names(start), sides$plain))
    before <- sides$plain[[statement$target]]
    problem <- suppressWarnings(run_statement(statement, sides, wrap, tolerance))
    kept <- if (!identical(before, sides$plain[[statement$target]])) paste(statement$target, "<- ")
    text <- c(text, paste0(kept, deparse1(statement$code)))
  }
  for (name in names(start)[is.null(problem)]) {
    found <- suppressWarnings(mismatch(sides$card[[name]], sides$plain[[name]], tolerance))
    if (!is.null(found)) problem <- paste(name, found)
  }
  if (!is.null(problem)) paste(c(text, paste("#", problem)), collapse = "\n")
}
