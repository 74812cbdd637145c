# Every export and method, with one argument at a time replaced by something it does not expect.

bad_arguments <- expression(
  NULL, NA, NA_integer_, NA_character_, NaN, -1, 0, 1.5, 2^31 - 1, 2^31, 2^53, 1e300, Inf, -Inf,
  "a", 1i, as.raw(1), list(), list(1, "a"), sum, emptyenv(), factor(c("b", "a")),
  as.Date("2020-01-01"), data.frame(a = "a", row.names = "r"), numeric(), c(-1, 2),
  c(NA, 1e10), m, card(),
  gpuarray(numeric()), gpuarray(matrix(0, 0, 3)), gpuarray(array(1:8, c(2, 2, 2))), gpuarray(2L),
  gpuarray(m * NA), gpuarray(m / 0), gpuarray(m > 1), gpuarray(m[, -1] * 0), gpuarray(c(-1, 2^40)),
  gpumat(m)$resize(0, 0), gpuvec(v)$resize(0), gpumat(m, type = "int"), gpuvec(1:3),
  gputall(m, block_rows = 3), gputall(v, stream = TRUE, block_rows = 3)
)

# Results that have a free sign or a name made from the call, and those for which base R takes odd
# arguments in a way of its own. Their topics' tests compare them.
incomparable <- paste0(
  "^(svd|eigen|qr|prcomp|max[.]col|kmeans|as[.]data[.]frame|as[.]POSIX|append|lchoose|mtfrm|",
  "is[.]vector|p(beta|binom|chisq|gamma))"
)

agree <- function(got, want) {
  length(got) + length(want) == 0 || isTRUE(all.equal(got, want, tolerance = 1e-6))
}

run_entry <- function(entry, head, values, data) {
  # Turns a hang in R code into a failure.
  setTimeLimit(elapsed = 120, transient = TRUE)
  on.exit(setTimeLimit())
  set.seed(1)
  quiet_outcome(back(eval(call_of(entry, lapply(values, enquote), head), data)))
}

# What is wrong with a call's outcome, or NULL. A function of R's own may also fail as it does in R,
# or refuse an R6 or tall object, which is no vector. Any may exhaust R's own memory.
fault_in <- function(entry, values, data) {
  before <- lapply(values, back)
  got <- run_entry(entry, entry$head, values, data)
  own <- is.null(entry$original)
  if ((got$failed || !own) && !identical(lapply(values, back), before)) {
    "changed an argument"
  } else if (inherits(got$value, "fusemat_error")) {
    if (inherits(got$value, "fusemat_device_error")) conditionMessage(got$value)
  } else if (own) {
    if (got$failed) grep("vector memory", conditionMessage(got$value), invert = TRUE, value = TRUE)
  } else {
    want <- run_entry(entry, entry$original, before, data)
    if (!want$failed) fault_beside_base(entry, got, want, any(vapply(values, is_opaque, NA)))
  }
}

is_opaque <- function(x) is_reference(x) || is_tall(x)

fault_beside_base <- function(entry, got, want, has_opaque) {
  if (got$failed) {
    if (!has_opaque) conditionMessage(got$value)
  } else if (entry$comparable && !agree(got$value, want$value)) {
    "is not base R's answer"
  }
}

shown <- function(entry, arguments) {
  paste0(entry$name, substring(deparse1(call_of(entry, arguments, quote(f))), 2))
}

# The entry's arguments, with each parameter in turn given each bad one.
bad_calls <- function(entry) {
  parameters <- as.character(names(entry$parameters))
  # Dispatch needs the first argument to keep its class, and drawing is slow and base R's work.
  if (!is.null(entry$class) && is.null(entry$original)) parameters <- parameters[-1]
  if (grepl("^(plot|hist|image|boxplot|barplot)", entry$name)) parameters <- parameters[1]
  # A huge number of steps is rightly slow.
  parameters <- setdiff(parameters, if (entry$name == "linalg_rsvd") "q")
  cases <- expand.grid(name = parameters, bad = seq_along(bad_arguments), stringsAsFactors = FALSE)
  # A tall value has methods of its own, or none.
  tall <- grepl("gputall", as.character(bad_arguments))[cases$bad]
  if (!is.null(entry$class)) cases <- cases[!(tall & cases$name == parameters[1]), ]
  # Base R 4.2 fills a row of raw values among doubles from memory that it has not set.
  raw <- as.character(bad_arguments)[cases$bad] == "as.raw(1)"
  if (startsWith(entry$name, "rbind")) cases <- cases[!raw, ]
  seed_with(entry$name)
  if (!is_thorough()) cases <- cases[runif(nrow(cases)) < 0.05, ]
  calls <- Map(sub("^[.]{3}$", "...2", cases$name), cases$bad, f = function(name, bad) {
    replace(entry$arguments, name, list(bad_arguments[[bad]]))
  })
  on_card <- function(arguments) grepl("gpu", deparse1(arguments))
  unname(if (is.null(entry$original)) calls else Filter(on_card, calls))
}

faults_of <- function(entry, data, card) {
  # A fit that holds its call, say, is unlike base R's even with good arguments.
  entry$comparable <- !grepl(incomparable, entry$name)
  entry$comparable <- entry$comparable &&
    is.null(fault_in(entry, lapply(entry$arguments, eval, data), data))
  withr::defer(card$set_memory_limit(Inf))
  unlist(lapply(bad_calls(entry), function(arguments) {
    # A huge size must fail at once, whatever the machine has. One of the entries lifts the limit.
    card$set_memory_limit(2^26)
    fault <- fault_in(entry, lapply(arguments, eval, data), data)
    if (length(fault) > 0) paste(shown(entry, arguments), fault)
  }))
}

# With one object for two parameters, the result and every other argument must be as they are with a
# copy of it, and the object as one of the two copies is.
aliasing_faults <- function(entry, data) {
  optional <- expression(ret = gpumat(m), y = gpumat(m), u = gpumat(m), vt = gpumat(m),
                         vectors = gpumat(m), rot = gpumat(m))
  added <- setdiff(intersect(names(optional), names(entry$parameters)), names(entry$arguments))
  arguments <- c(entry$arguments, as.list(optional[added]))
  kinds <- vapply(arguments, deparse1, "")
  pairs <- which(outer(kinds, kinds, "==") & upper.tri(diag(length(kinds))), arr.ind = TRUE)
  pairs <- pairs[grepl("^gpu(mat|vec)", kinds[pairs[, 1]]), , drop = FALSE]
  unlist(lapply(asplit(pairs, 1), function(pair) {
    apart <- lapply(arguments, eval, data)
    joined <- lapply(arguments, eval, data)
    joined[pair[2]] <- joined[pair[1]]
    want <- run_entry(entry, entry$head, apart, data)
    got <- run_entry(entry, entry$head, joined, data)
    if (want$failed || inherits(got$value, "fusemat_error")) {
      return(NULL)
    }
    before <- back(eval(arguments[[pair[1]]], data))
    written <- Filter(function(x) !identical(x, before), lapply(apart[pair], back))
    possible <- if (length(written) > 0) written else list(before)
    right <- !got$failed && agree(back(joined[-pair]), back(apart[-pair])) &&
      any(vapply(possible, agree, NA, back(joined[[pair[1]]]))) &&
      (length(written) > 0 || agree(got$value, want$value))
    if (!right) paste(entry$name, "with one object as", toString(names(arguments)[pair]))
  }))
}

for_each_card(function(card) {
  test_that("bad or shared arguments give base R's answer or a classed error, and change nothing", {
    gc()
    withr::defer(mem.maxVSize(Inf))
    mem.maxVSize(1024)
    data <- sample_data()
    entries <- local_entries(data)
    expect_gt(mean(vapply(entries, `[[`, NA, "work")), 0.85)
    expect_no_faults(lapply(entries, aliasing_faults, data))
    expect_no_faults(lapply(entries, faults_of, data, card))
  })

  test_that("what is not element-wise is not done to a tall value block by block", {
    allow_fallback()
    m <- matrix(c(1, 4, 2, 8, 5, 7), 3)
    expect_close(convolve(gputall(m, block_rows = 2), m), convolve(m, m))
    expect_identical(back(ifelse(gputall(m[, 1] > 1), m, -m)), c(-1, 4, 2))
  })

  test_that("a freed object is an empty one, and its earlier results are intact", {
    a <- gpumat(diag(2))
    pending <- a + 1
    a$free()$free()
    expect_error(a$get(0, 0), class = "fusemat_index_error")
    expect_identical(back(list(a, pending)), list(matrix(0, 0, 0), diag(2) + 1))
    expect_identical(a$resize(1, 1)$to_robj(), matrix(0))
  })

  test_that("an R6 object survives being turned into text", {
    a <- gpumat(diag(2))
    for (i in 1:2) {
      deparse(a)
      expect_identical(class(a), c("gpumat", "R6"))
      expect_identical(back(a$scale(1) %*% a), diag(2))
    }
  })
})
