# Runs a function on all slices at once, by reading its code instead of calling it. Only operations
# that are known to have no side effects are followed, so giving up part way leaves no trace.

# A value for each of `slices`, with the names that each has. It has no class, which would slow
# every `$`.
batch <- function(values, slices, labels = NULL) {
  list(fusemat_batch = TRUE, values = values, slices = slices, labels = labels)
}

is_batch <- function(x) is.list(x) && !is.null(.subset2(x, "fusemat_batch"))

# A batch of `size` values for each slice of `model`.
batch_like <- function(model, values, size = 1, labels = NULL) {
  batch(values, column_slices(size, model$slices$count), labels)
}

# The length of one slice's value, or Inf if that varies.
width_of <- function(x) {
  if (!is_batch(x)) length(x) else if (is.object(x$slices$size)) Inf else x$slices$size
}

# Stands for names that differ between slices.
varying_labels <- NA

has_varying_labels <- function(x) is.logical(labels_of(x))

labels_of <- function(x) if (is_batch(x)) x$labels else names(x)

give_up <- function() stop(errorCondition("not for a batch", class = "fusemat_no_batch"))

proceed_if <- function(condition) if (!isTRUE(condition)) give_up()

# .f(slice, ...) as a batch, or NULL if its code does not allow that. The dots in the names keep
# them apart from the user's arguments.
call_on_batch <- function(..., .f, .input) {
  # The commonest call needs none of the matching of arguments.
  name <- if (...length() == 0 && is.null(.input$slices$are_matrices)) rule_name(.f)
  if (any(name == names(slice_statistics))) {
    return(batch_like(.input, slice_statistics[[name]](.input$values, .input$slices, FALSE)))
  }
  tryCatch(
    as_batch(batch_call(.f, function() list(.input, ...), 0), .input),
    fusemat_no_batch = function(condition) NULL
  )
}

is_plain_vector <- function(x) {
  cpp_is_operand(x) && length(x) > 0 && all(names(attributes(x)) %in% c("names", "class"))
}

# A value that is the same for every slice of `model`, as a batch.
as_batch <- function(x, model) {
  if (is_batch(x)) {
    return(x)
  }
  proceed_if(is_plain_vector(x))
  values <- cpp_recycle(cpp_beside(x, model$values), length(x) * model$slices$count)
  batch_like(model, values, length(x), names(x))
}

# The functions that have rules, by name: base R's, and fusemat's where it masks them.
known_functions <- function() {
  homes <- list(topenv(), asNamespace("stats"))
  unlist(lapply(homes, mget, x = names(batch_rules), mode = "function", inherits = TRUE))
}

# The name under which `batch_rules` has f, or NULL.
#' @importFrom utils gethash
rule_name <- function(f) {
  if (is.null(state$rule_names)) {
    state$rule_functions <- known_functions()
    by_address <- utils::hashtab("address")
    Map(utils::sethash, list(by_address), state$rule_functions, names(state$rule_functions))
    state$rule_names <- by_address
  }
  name <- gethash(state$rule_names, f)
  if (is.null(name)) rule_name_of_copy(f) else name
}

# f may be another package's generic for a known function, or a copy that was sent to a worker.
rule_name_of_copy <- function(f) {
  if (isS4(f) && is(f, "standardGeneric") && f@package %in% c("base", "stats")) {
    return(Find(function(name) name == f@generic, names(batch_rules)))
  }
  if (typeof(f) == "closure" && isNamespace(environment(f))) {
    same <- vapply(state$rule_functions, identical, NA, f, ignore.srcref = FALSE)
    if (any(same)) names(state$rule_functions)[same][1]
  }
}

# Both branches of ifelse() are followed, so a recursion might never end.
deepest_batch_call <- 8

# `arguments()` is not called for a function that is plainly unsuitable.
batch_call <- function(f, arguments, depth) {
  name <- rule_name(f)
  if (is.null(name)) {
    suits <- typeof(f) == "closure" && !any(names(formals(f)) == "...")
    proceed_if(suits && depth < deepest_batch_call)
    return(batch_body(f, arguments(), depth + 1))
  }
  arguments <- arguments()
  varies <- FALSE
  for (i in seq_along(arguments)) {
    x <- arguments[[i]]
    if (is_batch(x)) {
      varies <- TRUE
    } else {
      # Another class's methods could do anything.
      proceed_if(cpp_is_operand(x) || is_text(x))
      if (is.environment(x)) arguments[[i]] <- as_value(x)
    }
  }
  if (varies) batch_rules[[name]](name, arguments) else do.call(f, arguments)
}

is_text <- function(x) is.character(x) && !is.object(x)

is_call_to <- function(code, names) {
  is.call(code) && is.name(code[[1]]) && any(as.character(code[[1]]) == names)
}

# The environment in which a call of f would run.
batch_scope <- function(f, arguments, depth) {
  formal <- names(formals(f))
  if (length(arguments) == length(formal) && is.null(names(arguments))) {
    return(list2env(`names<-`(arguments, formal), parent = environment(f)))
  }
  given <- as.list(match.call(f, as.call(c(quote(f), arguments))))[-1]
  scope <- list2env(given, parent = environment(f))
  lapply(setdiff(formal, names(given)), function(name) {
    delayedAssign(name, batch_value(formals(f)[[name]], scope, depth), assign.env = scope)
  })
  scope
}

batch_body <- function(f, arguments, depth) {
  scope <- batch_scope(f, arguments, depth)
  code <- body(f)
  value <- NULL
  for (code in if (is_call_to(code, "{")) as.list(code)[-1] else list(code)) {
    if (is_call_to(code, "return") && length(code) == 2) {
      return(batch_value(code[[2]], scope, depth))
    }
    value <- batch_value(code, scope, depth)
  }
  value
}

batch_value <- function(code, scope, depth) {
  if (is.name(code)) {
    return(batch_variable(as.character(code), scope))
  }
  if (!is.call(code)) {
    return(code)
  }
  parts <- as.vector(code, "list")[-1]
  callee <- code[[1]]
  if (is.name(callee)) {
    name <- as.character(callee)
    if (any(name == batch_keywords)) {
      return(batch_statement(name, parts, scope, depth))
    }
    f <- get0(name, scope, "function")
  } else {
    f <- if (is_call_to(callee, "::")) eval(callee, scope) else give_up()
  }
  batch_call(f, function() lapply(parts, batch_value, scope, depth), depth)
}

batch_variable <- function(name, scope) {
  if (nzchar(name) && name != "..." && exists(name, scope)) get(name, scope) else give_up()
}

batch_keywords <- base::c("<-", "=", "if", "{")

# Only local variables may be assigned, and every slice must take the same branch.
batch_statement <- function(keyword, parts, scope, depth) {
  value_of <- function(k) if (k <= length(parts)) batch_value(parts[[k]], scope, depth)
  if (keyword == "{") {
    return(Reduce(function(last, k) value_of(k), seq_along(parts), NULL))
  }
  if (keyword == "if") {
    test <- value_of(1)
    proceed_if(isTRUE(test) || isFALSE(test))
    return(value_of(if (test) 2 else 3))
  }
  proceed_if(is.name(parts[[1]]))
  assign(as.character(parts[[1]]), value_of(2), scope)
}
