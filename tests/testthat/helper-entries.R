# Every way into the package, read from its namespace, and a call of each that works. Arguments are
# expressions, so that each call gets fresh objects and a failure can be shown as code.

# CI sets this for the longer forms of the tests that sample.
is_thorough <- function() identical(Sys.getenv("FUSEMAT_THOROUGH"), "true")

# What the expressions may refer to.
sample_data <- function() {
  list2env(parent = asNamespace("fusemat"), list(
    m = 0.5^abs(outer(1:4, 1:4, "-")) + diag(1:4), v = c(0.7, 0.2, 0.9, 0.4), g = c(2L, 1L, 2L, 1L),
    frame = data.frame(y = c(0, 1, 1, 0, 1, 0, 0, 1), x = c(2, 7, 1, 8, 2, 8, 4, 5))
  ))
}

usual_arguments <- expression(
  gpuarray(m), gpumat(m), gpuvec(v), gpuarray(v), 2, 1, gpuarray(g), gpuarray(v > 0.5), TRUE
)

# The first thing to try for a parameter of this name, even if it has a default.
named_arguments <- expression(
  card = card(), FUN = sum, MARGIN = 1, qr = qr(gpuarray(m)), INDEX = g, group = g, op = 1,
  formula = y ~ x, f = function(a) a + 1, dim = c(2, 3), type = "double", i = 1, j = 2,
  s = gpuvec(v), qraux = gpuvec(v), work = gpuvec(v), sdev = gpuvec(v), seed = 1, k = 2,
  values = gpuvec(v), lqaux = gpuvec(v), nrows = 2, ncols = 3, digits = 3, rm_mean = TRUE,
  id = "host", bytes = Inf,
  source = "__kernel void twice(__global float* x) { x[get_global_id(0)] *= 2; }"
)

# The function of R's own that goes by this name, or NULL.
original_of <- function(name) {
  for (package in c("base", "stats", "utils", "graphics", "grDevices")) {
    if (name %in% getNamespaceExports(package)) {
      return(getExportedValue(package, name))
    }
  }
  # Some bad arguments crash matrixStats, so it is not asked.
  if ("matrixStats" %in% all.names(body(get0(name, mode = "function", ifnotfound = identity)))) {
    function(...) stop("there is no reference")
  }
}

# `head` is the function to call, and `class` that which the first argument must have.
entry_point <- function(name, head, parameters, original = NULL, class = NULL) {
  parameters <- as.list(parameters)
  list(name = name, head = head, parameters = parameters, original = original, class = class)
}

exported_entries <- function(home) {
  names <- Filter(\(name) is.function(get0(name, home)), sort(getNamespaceExports(home)))
  lapply(setdiff(names, c("Ops", "Math", "Summary")), function(name) {
    f <- get(name, home)
    original <- original_of(name)
    # A generic may have fewer parameters than the function it was made from.
    if (isS4(f) && !is.null(original)) f <- original
    entry_point(name, as.name(name), formals(args(f)), original)
  })
}

s3_entries <- function(home) {
  declared <- getNamespaceInfo(home, "S3methods")
  # The R6 classes share most methods with gpuarray. Some wait for a user, or are not for users.
  declared <- declared[!duplicated(paste(declared[, 1], declared[, 3])), ]
  declared <- declared[!declared[, 1] %in% c("edit", "compare_proxy", "$"), ]
  groups <- list(
    Ops = c("+", "%%", "^", "<", "&"), Math = c("exp", "round", "log", "cumsum"),
    Summary = c("sum", "range", "any")
  )
  entries <- lapply(seq_len(nrow(declared)), function(i) {
    generic <- sub(".*::", "", declared[[i, 1]])
    class <- declared[[i, 2]]
    parameters <- formals(get(declared[[i, 3]], home))
    lapply(if (generic %in% names(groups)) groups[[generic]] else generic, function(name) {
      original <- original_of(name)
      head <- if (exists(name, home) || is.null(original)) as.name(name) else original
      entry_point(paste0(name, ".", class), head, parameters, original, class)
    })
  })
  unlist(entries, recursive = FALSE)
}

r6_entries <- function() {
  tables <- list(card = card_methods, gpumat = matrix_methods, gpuvec = vector_methods)
  unlist(recursive = FALSE, lapply(names(tables), function(class) {
    lapply(setdiff(names(tables[[class]]), "initialize"), function(name) {
      head <- bquote(function(self, ...) `$`(self, .(name))(...))
      entry_point(paste0(class, "$", name), head, formals(tables[[class]][[name]]), NULL, class)
    })
  }))
}

# The leading parameters go by position, which is how R dispatches.
call_of <- function(entry, arguments, head = entry$head) {
  places <- match(sub("^[.]{3}.", "...", names(arguments)), names(entry$parameters))
  arguments <- arguments[order(places)]
  leading <- cumprod(names(arguments) == names(entry$parameters)[seq_along(arguments)]) %in% 1
  names(arguments)[leading | startsWith(names(arguments), "...")] <- ""
  as.call(c(head, arguments))
}

quiet_outcome <- function(code) {
  withCallingHandlers(outcome(code), message = function(message) invokeRestart("muffleMessage"))
}

# Some parameters are optional without saying so, and others the reverse.
guess_parameters <- function(parameters, attempt) {
  required <- names(parameters)[!nzchar(vapply(parameters, deparse1, ""))]
  wanted <- union(names(parameters)[1], setdiff(required, "..."))
  if (attempt %% 3 == 2) wanted <- head(wanted, sample(length(wanted) + 1, 1))
  if (attempt %% 3 == 0) wanted <- union(wanted, head(names(parameters), sample(3, 1)))
  as.character(intersect(names(parameters), wanted))
}

# Later attempts stray further from the likeliest argument.
guess_argument <- function(name, entry, attempt) {
  likeliest <- function(until) attempt < until | runif(1) < 0.5
  if (name %in% names(named_arguments) && likeliest(30)) {
    return(named_arguments[[name]])
  }
  first <- if (is.null(entry$original) && attempt > 1) 2 else 1
  usual_arguments[[if (likeliest(4)) first else sample(length(usual_arguments), 1)]]
}

# Searches for arguments that the entry takes. `examples` has an expression for each known class.
working_arguments <- function(entry, examples, data) {
  for (attempt in seq_len(60)) {
    wanted <- guess_parameters(entry$parameters, attempt)
    arguments <- sapply(wanted, guess_argument, entry, attempt, simplify = FALSE)
    if (!is.null(entry$class) && !inherits(eval(arguments[[1]], data), entry$class)) {
      arguments[1] <- list(examples[[entry$class]])
    }
    result <- quiet_outcome(eval(call_of(entry, arguments), data))
    if (!result$failed) {
      return(list(arguments = arguments, classes = oldClass(result$value)))
    }
  }
  list(arguments = arguments, failed = TRUE)
}

# Each entry's choices do not depend on which other entries there are.
seed_with <- function(name) set.seed(sum(utf8ToInt(name) * seq_len(nchar(name))))

# The entries, each with its `arguments`, and whether they `work`. Output goes nowhere until the
# calling test ends.
local_entries <- function(data, frame = parent.frame()) {
  withr::local_output_sink(nullfile(), .local_envir = frame)
  withr::local_pdf(nullfile(), .local_envir = frame)
  allow_fallback(frame)
  home <- asNamespace("fusemat")
  examples <- expression(
    gpuarray = gpuarray(m), gpumat = gpumat(m), gpuvec = gpuvec(v), card = card()
  )
  lapply(c(exported_entries(home), s3_entries(home), r6_entries()), function(entry) {
    seed_with(entry$name)
    found <- working_arguments(entry, examples, data)
    for (class in setdiff(found$classes, names(examples))) {
      examples[[class]] <<- call_of(entry, found$arguments)
    }
    c(entry, list(arguments = found$arguments, work = is.null(found$failed)))
  })
}

expect_no_faults <- function(faults) {
  faults <- unlist(faults)
  report <- c(paste(length(faults), "faults:"), head(faults, 20))
  expect(length(faults) == 0, paste(report, collapse = "\n"))
}
