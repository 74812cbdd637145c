#' Sums, means and extremes
#'
#' R's [Summary] group (`sum()`, `prod()`, `min()`, `max()`, `range()`, `any()`, `all()`), `mean()`,
#' and row and column sums and means run on the card, in one pass with any pending element-wise
#' work. Sums are compensated, so they keep the extra digits of base R's long double, and float
#' data is summed in double. The order of additions is fixed: a card repeats its results exactly.
#'
#' @param x A card object.
#' @param na.rm,dims,trim,... As in base R.
#' @return Whole reductions are plain R values. Row and column totals are a [gpuarray()].
#' @examples
#' x <- gpuarray(airquality)
#' max(x, na.rm = TRUE)
#' colMeans(x, na.rm = TRUE)
#' @name reductions
NULL

#' @rdname reductions
#' @export
Summary.gpuarray <- function(..., na.rm = FALSE) {
  value <- if (...length() != 1) {
    NULL
  } else if (.Generic != "any" && .Generic != "all") {
    .Call(`_fusemat_cpp_summary`, .Generic, ..1, na.rm)
  } else if (identical(na.rm, FALSE) && cpp_is_operand(..1)) {
    decide(..1, .Generic == "any")
  }
  if (is.null(value)) summarise_parts(.Generic, list(...), na.rm) else value
}

summarise_parts <- function(name, parts, na_rm) {
  finite <- name == "range" && isTRUE(parts[["finite"]])
  drop_na <- finite || !isFALSE(as.logical(na_rm))
  # A total can be NaN without a missing term, so na.rm must not see it again.
  totals <- name == "sum" || name == "prod"
  generic <- get(name, baseenv())
  for (i in seq_along(parts)) {
    x <- parts[[i]]
    parts[i] <- list(if (is_tall(x)) {
      summarise_blocks(x, name, drop_na, finite)
    } else if (is_on_card(x) && cpp_is_operand(x)) {
      summarise(name, x, drop_na, finite)
    } else if (totals) {
      generic(NULL, fall_back(x, paste0(name, "()")), na.rm = na_rm) # NULL stops dispatch on x.
    } else {
      fall_back(x, paste0(name, "()"))
    })
  }
  do.call(name, c(parts, na.rm = drop_na && !totals), quote = TRUE, envir = baseenv())
}

# A few plain values that have the same summary as x.
summarise <- function(name, x, na_rm, finite) {
  if (finite) x <- map("select", is.finite(x), x, NA)
  switch(name,
    sum = cpp_sum(x, na_rm),
    prod = cpp_reduce(x, "prod", na_rm),
    range = c(extreme(x, "min", na_rm), extreme(x, "max", na_rm)),
    any = ,
    all = decide(x, name == "any"),
    extreme(x, name, na_rm)
  )
}

# Empty if x has no value to offer.
extreme <- function(x, reducer, na_rm) {
  value <- cpp_reduce(x, reducer, na_rm)
  untouched <- identical(value, if (reducer == "min") Inf else -Inf)
  if (untouched && all(is.na(x))) value <- value[0]
  if (is.double(peek(x))) value else as.integer(value)
}

warn_if_double <- function(x) {
  if (is.double(peek(x)) && length(x) > 0) warn("coercing argument of type 'double' to logical")
}

# 2 where x holds the `decisive` truth value, 1 where it is missing, and 0 elsewhere.
evidence <- function(x, decisive) {
  warn_if_double(x)
  map("select", is.na(x), 1L, 2L * if (decisive) map("as.logical", x) else !x)
}

# `decisive` if x holds it, or else NA if x holds that.
decide <- function(x, decisive) {
  warn_if_double(x)
  truth <- if (is.logical(peek(x))) x else map("as.logical", x)
  reducer <- if (decisive) "max" else "min"
  extreme <- cpp_reduce(truth, reducer, FALSE)
  if (!is.na(extreme)) {
    return(extreme > 0)
  }
  if (cpp_reduce(truth, reducer, TRUE) == decisive) decisive else NA
}

#' @rdname reductions
#' @export
mean.gpuarray <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!cpp_is_operand(x)) {
    return(redispatch(mean, "mean()", x, trim = trim, na.rm = na.rm, ...))
  }
  if (!is.numeric(trim) || length(trim) != 1 || is.na(trim)) {
    abort("argument", "'trim' must be numeric of length one")
  }
  if (trim > 0) trimmed_mean(x, trim, isTRUE(na.rm)) else cpp_reduce(x, "mean", isTRUE(na.rm))
}

# Reduces over the last extents of x (margin 1) or over its first `dims` (margin 2).
reduce_margin <- function(x, margin, reducer, na_rm, dims = 1, type = real_type_of(x)) {
  extents <- dim(x)
  if (length(extents) < 2) abort("shape", "'x' must be an array of at least two dimensions")
  if (!is_whole_number(dims) || dims < 1 || dims >= length(extents)) {
    abort("argument", "invalid 'dims'")
  }
  first <- seq_len(dims)
  na_rm <- check_flag(na_rm, "na.rm")
  values <- cpp_reduce_margin(
    x, prod(extents[first]), prod(extents[-first]), margin, reducer, na_rm, type
  )
  kept <- if (margin == 1) first else -first
  labels <- dimnames(x)[kept]
  if (length(extents[kept]) > 1) {
    shaped(values, extents[kept], labels)
  } else if (is.null(labels[[1]])) {
    values
  } else {
    shaped(values, names = labels[[1]])
  }
}

margin_method <- function(original, margin, reducer) {
  function(x, na.rm = FALSE, dims = 1, ...) {
    usual <- identical(na.rm, FALSE) && identical(dims, 1)
    direct <- if (usual) cpp_margin_statistic(peek(x), margin, reducer)
    if (!is.null(direct)) {
      return(direct)
    }
    if (!cpp_is_operand(x)) {
      return(call_with_copies(original))
    }
    reduce_margin(x, margin, reducer, na.rm, dims)
  }
}

setGeneric("rowSums")
setGeneric("colSums")
setGeneric("rowMeans")
setGeneric("colMeans")

#' @rdname reductions
#' @export
setMethod("rowSums", "on_card", margin_method(quote(base::rowSums), 1, "sum"))

#' @rdname reductions
#' @export
setMethod("colSums", "on_card", margin_method(quote(base::colSums), 2, "sum"))

#' @rdname reductions
#' @export
setMethod("rowMeans", "on_card", margin_method(quote(base::rowMeans), 1, "mean"))

#' @rdname reductions
#' @export
setMethod("colMeans", "on_card", margin_method(quote(base::colMeans), 2, "mean"))
