# Runs a scalar function on whole card values, which builds their pending graph. In a call's `run`,
# `active` says which elements reach the current expression: TRUE for all, FALSE for none, or a
# logical on the card. `exits` holds what the others have returned.

deepest_calls <- 20

# These never warn, so the elements of a branch that is not taken can pass through them.
quiet_functions <- c(
  "(", "/", "==", "!=", "<", "<=", ">", ">=", "!", "&", "|", "xor", "abs", "sign", "exp", "floor",
  "ceiling", "trunc", "tanh", "is.na", "is.nan", "is.finite", "is.infinite", "pmin", "pmax"
)

# The other element-wise functions, apart from the distributions.
checked_functions <- c(
  "+", "-", "*", "^", "%%", "%/%", "sqrt", "expm1", "log", "log2", "log10", "log1p", "cos", "sin",
  "tan", "acos", "asin", "atan", "cosh", "sinh", "acosh", "asinh", "atanh", "cospi", "sinpi",
  "tanpi", "round", "signif", "gamma", "lgamma", "digamma", "trigamma", "factorial", "lfactorial",
  "atan2", "beta", "lbeta", "choose", "lchoose"
)

conversions <- c(
  as.integer = "int", as.logical = "logical", as.numeric = "double", as.double = "double"
)

refuse <- function(...) abort("argument", "fuse() cannot translate ", ...)

trace_function <- function(f, arguments, caller, active) {
  if (caller$depth >= deepest_calls) refuse("calls nested this deep, as in a recursion")
  run <- list2env(list(like = caller$like, depth = caller$depth + 1, active = active))
  frame_of <- as.function(c(formals(f), quote(base::environment())), environment(f))
  result <- trace_code(body(f), do.call(frame_of, arguments, quote = TRUE), run)
  exits <- c(if (!isFALSE(run$active)) list(list(value = result)), run$exits)
  result <- exits[[1]]$value
  for (exit in exits[-1]) result <- choose_between(exit$active, exit$value, result, run)
  result
}

trace_code <- function(code, frame, run) {
  if (!is.call(code)) {
    return(as_value(eval(code, frame)))
  }
  rule <- if (is.name(code[[1]])) trace_rules[[as.character(code[[1]])]]
  if (is.null(rule)) trace_call(code, frame, run) else rule(code, frame, run)
}

called_name <- function(callee) {
  if (is.name(callee)) {
    return(as.character(callee))
  }
  sub("^(base|stats|fusemat)::", "", deparse(callee, backtick = FALSE)[1])
}

trace_call <- function(code, frame, run) {
  name <- called_name(code[[1]])
  f <- if (is.name(code[[1]])) get(name, frame, mode = "function") else eval(code[[1]], frame)
  arguments <- lapply(as.list(code)[-1], trace_code, frame, run)
  elementwise <- any(vapply(arguments, is_on_card, NA))
  if (name %in% c("stop", "warning") && !isTRUE(run$active)) {
    refuse("`", name, "()` under a condition on the elements")
  }
  is_own <- inherits(f, "fused") || (!is.primitive(f) && !isNamespace(environment(f)))
  if (!elementwise) {
    do.call(f, arguments, quote = TRUE, envir = frame)
  } else if (is_own) {
    trace_function(scalar_function(f), arguments, run, run$active)
  } else {
    apply_elementwise(name, arguments, run)
  }
}

is_distribution <- function(name) {
  grepl("^[dpq](norm|logis|exp|t|chisq|gamma|beta|f|binom|pois)$", name) &&
    exists(name, topenv(), inherits = FALSE)
}

apply_elementwise <- function(name, arguments, run) {
  name <- switch(name, min = "pmin", max = "pmax", name)
  known <- name %in% c(quiet_functions, checked_functions, names(conversions))
  if (!known && !is_distribution(name)) refuse("`", name, "()`, which is not element-wise")
  on_card <- vapply(arguments, is_on_card, NA)
  if (any(lengths(arguments[!on_card]) != 1)) refuse("`", name, "()` of an element and a vector")
  quiet <- name %in% quiet_functions ||
    (name %in% c("+", "-", "*", "^") && any(vapply(arguments, is.double, NA)))
  if (!quiet && !isTRUE(run$active)) {
    # NA passes through every operation without a warning.
    first <- which(on_card)[1]
    arguments[[first]] <- map("select", run$active, arguments[[first]], NA)
  }
  if (name %in% names(conversions)) {
    return(cast(arguments[[1]], conversions[[name]]))
  }
  do.call(name, arguments, envir = topenv())
}

choose_between <- function(test, yes, no, run) {
  if (!all_operands(yes, no)) {
    return(NULL)
  }
  if (!is_on_card(yes) && !is_on_card(no)) {
    if (length(yes) != 1 || length(no) != 1) refuse("a vector that depends on a condition")
    # Plain numbers are float beside float arguments.
    return(map("select", test, cpp_beside(yes, run$like), cpp_beside(no, run$like)))
  }
  map("select", test, yes, no)
}

trace_condition <- function(code, frame, run) {
  test <- trace_code(code, frame, run)
  if (is_on_card(test)) cast(test, "logical") else test
}

# Runs code for those of the active elements that pass `test`, with its assignments kept apart.
trace_branch <- function(code, test, frame, run) {
  before <- run$active
  on.exit(run$active <- before)
  run$active <- if (isTRUE(before)) test else before & test
  variables <- new.env(parent = frame)
  value <- trace_code(code, variables, run)
  list(value = value, variables = variables, active = run$active)
}

trace_if <- function(code, frame, run) {
  test <- trace_condition(code[[2]], frame, run)
  otherwise <- if (length(code) == 4) code[[4]]
  if (!is_on_card(test)) {
    return(trace_code(if (test) code[[3]] else otherwise, frame, run))
  }
  exits <- length(run$exits)
  yes <- trace_branch(code[[3]], test, frame, run)
  no <- trace_branch(otherwise, !test, frame, run)
  if (isFALSE(yes$active) || isFALSE(no$active)) {
    remaining <- if (isFALSE(yes$active)) no else yes
    list2env(as.list(remaining$variables, all.names = TRUE), frame)
    run$active <- remaining$active
    return(remaining$value)
  }
  if (length(run$exits) > exits) run$active <- yes$active | no$active
  for (name in union(names(yes$variables), names(no$variables))) {
    values <- lapply(list(yes, no), function(branch) get0(name, branch$variables))
    values[!vapply(values, cpp_is_operand, NA)] <- NA
    assign(name, choose_between(test, values[[1]], values[[2]], run), frame)
  }
  choose_between(test, yes$value, no$value, run)
}

trace_logic <- function(code, frame, run) {
  is_and <- identical(code[[1]], quote(`&&`))
  left <- trace_condition(code[[2]], frame, run)
  if (!is_on_card(left) && identical(as.logical(left), !is_and)) {
    return(!is_and)
  }
  right <- if (is_on_card(left)) {
    trace_branch(code[[3]], is.na(left) | left == is_and, frame, run)$value
  } else {
    trace_code(code[[3]], frame, run)
  }
  if (is_and) left & right else left | right
}

trace_assignment <- function(code, frame, run) {
  if (!is.name(code[[2]])) refuse("the assignment to `", deparse(code[[2]])[1], "`")
  assign(as.character(code[[2]]), trace_code(code[[3]], frame, run), frame)
}

trace_block <- function(code, frame, run) {
  value <- NULL
  for (statement in as.list(code)[-1]) {
    if (!isFALSE(run$active)) value <- trace_code(statement, frame, run)
  }
  value
}

trace_for <- function(code, frame, run) {
  range <- trace_code(code[[3]], frame, run)
  if (is_on_card(range)) refuse("a loop whose range depends on the elements")
  for (value in range) {
    assign(as.character(code[[2]]), value, frame)
    if (!isFALSE(run$active)) trace_code(code[[4]], frame, run)
  }
}

trace_return <- function(code, frame, run) {
  value <- if (length(code) > 1) trace_code(code[[2]], frame, run)
  if (!isFALSE(run$active)) {
    run$exits <- c(list(list(active = run$active, value = value)), run$exits)
  }
  run$active <- FALSE
  value
}

trace_ifelse <- function(code, frame, run) {
  parts <- as.list(match.call(base::ifelse, code))[c("test", "yes", "no")]
  trace_if(as.call(c(quote(`if`), parts)), frame, run)
}

trace_member <- function(code, frame, run) as_value(eval(code, frame))

trace_refusal <- function(code, frame, run) refuse("`", as.character(code[[1]]), "`")

trace_rules <- list(
  "{" = trace_block, "if" = trace_if, "for" = trace_for, return = trace_return,
  "&&" = trace_logic, "||" = trace_logic, "<-" = trace_assignment, "=" = trace_assignment,
  ifelse = trace_ifelse, "function" = trace_member, "$" = trace_member, "::" = trace_member,
  "while" = trace_refusal, "repeat" = trace_refusal, "break" = trace_refusal,
  "next" = trace_refusal, "<<-" = trace_refusal, switch = trace_refusal
)
