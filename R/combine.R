#' Join card objects
#'
#' `c()`, `append()`, `cbind()` and `rbind()` run on the card when any of their arguments is there,
#' with base R's types, names and recycling. Base R's first two look only at their first argument,
#' so fusemat masks them; with ordinary arguments the masks call base R.
#'
#' Beside text, a list, a data frame or another class, card objects are downloaded and base R's
#' rules apply (see [fusemat-package]).
#'
#' @param ... Card objects, plain vectors and matrices, and `NULL`s. For `c()` also `recursive` and
#'   `use.names`, as in base R.
#' @param x,values,after,deparse.level As in base R.
#' @return A [gpuarray()].
#' @examples
#' x <- gpuarray(c(2, 3, 5))
#' c(0, cumsum(x))
#' cbind(1, x, square = x^2)
#' @name combine
NULL

#' @rdname combine
#' @export
c <- function(...) {
  parts <- list(...)
  for (i in seq_along(parts)) {
    if (is.object(parts[[i]])) {
      return(if (any_on_card(...)) concatenate(...) else dispatch_c(parts, parent.frame()))
    }
  }
  plain_c(...)
}

# Base R looks for methods where it is called.
dispatch_c <- function(parts, caller) do.call(plain_c, parts, quote = TRUE, envir = caller)

#' @rdname combine
#' @export
append <- function(x, values, after = length(x)) {
  if (!any_on_card(x, values)) {
    return(base::append(x, values, after))
  }
  cut <- check_count(after, most = longest_vector)
  if (cut >= length(x) && cut > 0) {
    return(c(x, values))
  }
  if (cut == 0) c(values, x) else c(x[seq_len(cut)], values, x[(cut + 1):length(x)])
}

plain_c <- base::c

#' @rawNamespace S3method(base::c, gpuarray, concatenate)
#' S3method(base::c, gpumat, concatenate)
#' S3method(base::c, gpuvec, concatenate)
NULL

concatenate <- function(..., recursive = FALSE, use.names = TRUE) {
  result <- cpp_concatenate(list(...), !isFALSE(use.names))
  if (!is.null(result)) {
    return(result)
  }
  copies <- lapply(list(...), fall_back, "c() with this argument")
  options <- list(recursive = recursive, use.names = use.names)
  given <- options[!plain_c(missing(recursive), missing(use.names))]
  do.call(plain_c, plain_c(copies, given), quote = TRUE)
}

# Compiled code calls this for the names of c()'s result.
joined_names <- function(parts) {
  names(do.call(plain_c, lapply(parts, function(part) `names<-`(raw(length(part)), names(part)))))
}

bind_method <- function(margin) {
  function(..., deparse.level = 1) {
    # R 4.2 leaves this argument behind, in the generic's frame.
    if (missing(deparse.level)) {
      deparse.level <- get0("deparse.level", parent.frame(), inherits = FALSE, ifnotfound = 1)
    }
    labels <- argument_labels(substitute(list(...)), deparse.level)
    result <- cpp_bind(list(...), labels, margin)
    if (is.null(result)) bind_in_r(margin, labels, list(...)) else result
  }
}

#' @rdname combine
#' @export
cbind.gpuarray <- bind_method(2)

#' @rdname combine
#' @export
rbind.gpuarray <- bind_method(1)

# What each argument would call its row or column, if it were a vector.
argument_labels <- function(call, level) {
  labels <- if (is.null(names(call))) character(length(call)) else names(call)
  for (k in seq_along(labels)[-1]) {
    if (nzchar(labels[k])) next
    if (level >= 1 && is.symbol(call[[k]])) {
      labels[k] <- as.character(call[[k]])
    } else if (level == 2) {
      text <- deparse(call[[k]], width.cutoff = 500, nlines = 1, control = NULL)
      labels[k] <- if (nchar(text) > 100) paste0(substr(text, 1, 100), "...") else text
    }
  }
  labels[-1]
}

# Each copy is passed under the name that labels it, which is where other methods look.
bind_in_r <- function(margin, labels, arguments) {
  if (margin == 2 && any(vapply(arguments, is_tall, NA))) {
    return(bind_tall_columns(labels, arguments))
  }
  name <- c("rbind", "cbind")[margin]
  copies <- lapply(arguments, fall_back, paste0(name, "() with this argument"))
  vectors <- vapply(copies, function(copy) length(dim(copy)) < 2, NA)
  tags <- if (is.null(names(copies))) character(length(copies)) else names(copies)
  names(copies) <- base::ifelse(vectors, labels, tags)
  do.call(name, copies, quote = TRUE, envir = baseenv())
}
