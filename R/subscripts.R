#' Subscripts
#'
#' `[`, `[[` and their replacement forms take every kind of index that base R does: positive,
#' negative, zero, logical, `NA`, character and matrix, held in R or on the card.
#'
#' Ranges, rows and columns are read where they lie, and `x[mask] <- number` fuses with the
#' element-wise work around it. Assigning an element, row or column in a loop costs what it writes.
#' An index on the card makes the call wait for the card, which has to check it. Names and dimnames
#' stay in R, so choosing them downloads such an index.
#'
#' Assignment never changes a copy or an earlier result. For a [gpumat()] or [gpuvec()] it makes a
#' new object; their `$set()` method writes in place.
#'
#' A plain R object can be indexed by a `gpuarray`, or assigned one, which R then downloads (see
#' [fusemat-package]). It cannot take an R6 object there: use `gpuarray(a)`.
#'
#' @param x A card object.
#' @param ... Indices.
#' @param drop,exact As in base R.
#' @param value A card object, or a plain vector or matrix. Text, a list or anything else that a
#'   card cannot hold turns `x` into a plain R object.
#' @return A [gpuarray()], except that a single element without extents is a plain R value.
#' @examples
#' x <- gpuarray(mtcars)
#' x[x[, "mpg"] > 30, c("mpg", "wt")]
#' x[x > 100] <- NA
#' x["Valiant", "hp"]
#' @name subscripts
NULL

#' @rdname subscripts
#' @export
`[.gpuarray` <- function(x, ..., drop = TRUE) {
  indices <- index_list(...)
  result <- .Call(`_fusemat_cpp_extract`, x, indices, drop)
  if (!is.null(result)) {
    result
  } else if (cpp_is_operand(x)) {
    cpp_extract(x, by_number(x, indices), drop)
  } else {
    subscript_in_r("[", x, indices, drop = drop)
  }
}

#' @rdname subscripts
#' @export
`[<-.gpuarray` <- function(x, ..., value) {
  indices <- index_list(...)
  if (missing(value)) {
    return(name_value("[<-", x, indices))
  }
  result <- .Call(`_fusemat_cpp_replace`, x, indices, value)
  if (is.null(result)) result <- replace_unusual(x, indices, value)
  if (is.environment(x)) renewed(x, result) else result
}

#' @rdname subscripts
#' @export
`[[.gpuarray` <- function(x, ..., exact = TRUE) {
  indices <- index_list(...)
  if (!cpp_is_operand(x)) {
    return(subscript_in_r("[[", x, indices, exact = exact))
  }
  if (is.environment(x) && names_method(x, indices)) {
    return(.subset2(x, indices[[1]]))
  }
  as.vector(cpp_extract(x, list(place_of(x, indices, exact)), TRUE))
}

# An R6 object's methods can be had by name, unless an element has that name.
names_method <- function(object, indices) {
  length(indices) == 1 && is.character(indices[[1]]) && length(indices[[1]]) == 1 &&
    indices[[1]] %in% setdiff(ls(object, all.names = TRUE), names(object))
}

#' @rdname subscripts
#' @export
`[[<-.gpuarray` <- function(x, ..., value) {
  indices <- index_list(...)
  if (missing(value)) {
    return(name_value("[[<-", x, indices))
  }
  if (!cpp_is_operand(x) || !(is.null(value) || is_number_like(value))) {
    return(subscript_in_r("[[<-", x, indices, value = fall_back(value, "`[[<-` with this value")))
  }
  if (length(value) == 0) abort("shape", "replacement has length zero")
  if (length(value) > 1) abort("shape", "more elements supplied than there are to replace")
  x[place_to_write(x, indices)] <- value
  x
}

# Base R takes the last argument for the value, named or not, as in Map(`[<-`, vectors, 1, 0).
name_value <- function(operator, x, arguments) {
  if (identical(arguments[length(arguments)], empty_index)) abort("argument", "no value to assign")
  names(arguments) <- replace(character(length(arguments)), length(arguments), "value")
  do.call(operator, base::c(list(x), arguments))
}

# A single name or number may lie past the end of x.
place_to_write <- function(x, indices) {
  if (identical(lengths(indices), 1L)) {
    index <- as.vector(indices[[1]])
    if (is.character(index) || is_position(index, longest_vector)) {
      return(index)
    }
  }
  place <- place_of(x, indices, TRUE)
  if (is.na(place)) abort("index", "subscript out of bounds")
  place
}

empty_index <- alist(, )[1]

# The arguments as a list, in which those that are missing are empty.
index_list <- function(...) {
  count <- ...length()
  if (count == 0) {
    empty_index
  } else if (count == 1) {
    if (missing(..1)) empty_index else list(..1)
  } else if (count == 2) {
    list(if (missing(..1)) empty_index[[1]] else ..1, if (missing(..2)) empty_index[[1]] else ..2)
  } else {
    frame <- environment()
    lapply(seq_len(count), function(k) {
      index <- as.name(paste0("..", k))
      if (eval(call("missing", index), frame)) empty_index[[1]] else eval(index, frame)
    })
  }
}

# For an x that no card can hold, such as text that base R has left the class on.
subscript_in_r <- function(operator, x, indices, ...) {
  what <- paste0("`", operator, "` with this operand")
  for (k in which(vapply(indices, is_on_card, NA))) indices[[k]] <- fall_back(indices[[k]], what)
  do.call(operator, base::c(list(fall_back(x, what)), indices, list(...)), quote = FALSE)
}

# The indices, with names replaced by their positions.
by_number <- function(x, indices) {
  labels <- dimnames(x)
  if (length(indices) == 1 && !names_cells(indices[[1]], x)) {
    return(list(match_names(indices[[1]], names(x))))
  }
  if (length(indices) == 1) {
    cells <- indices[[1]]
    places <- lapply(seq_len(ncol(cells)), \(k) match_labels(cells[, k], labels[[k]], TRUE))
    return(list(do.call(cbind, places)))
  }
  if (length(indices) != length(dim(x))) abort("index", "incorrect number of dimensions")
  if (is.null(labels)) abort("index", "no 'dimnames' attribute for array: subscript out of bounds")
  for (k in which(vapply(indices, is.character, NA))) {
    indices[[k]] <- match_labels(indices[[k]], labels[[k]])
  }
  indices
}

names_cells <- function(index, x) is.matrix(index) && is.array(x) && ncol(index) == length(dim(x))

# Empty and missing names match nothing. match()'s `incomparables` does not always see to that.
match_names <- function(index, names) {
  index <- as.vector(index)
  replace(match(index, names), index %in% c("", NA), NA)
}

match_labels <- function(index, labels, allow_na = FALSE) {
  places <- match_names(index, labels)
  if (anyNA(if (allow_na) places[!is.na(index)] else places)) {
    abort("index", "subscript out of bounds")
  }
  places
}

# Assignment takes the numbers out of a date, a factor or a table.
is_number_like <- function(x) typeof(peek(x)) %in% c("double", "integer", "logical")

replace_unusual <- function(x, indices, value) {
  if (is.null(value)) value <- logical()
  if (!cpp_is_operand(x) || !is_number_like(value)) {
    return(subscript_in_r("[<-", x, indices, value = fall_back(value, "`[<-` with this value")))
  }
  if (!cpp_is_operand(value)) value <- unclass(value)
  named <- any(vapply(indices, is.character, NA))
  if (named) replace_by_name(x, indices, value) else cpp_replace(x, indices, value)
}

replace_by_name <- function(x, indices, value) {
  places <- by_number(x, indices)
  if (length(indices) > 1 || is.matrix(places[[1]]) || !anyNA(places[[1]])) {
    return(cpp_replace(x, places, value))
  }
  replace_adding_names(x, plain(indices[[1]]), places[[1]], value)
}

# Each unknown name adds an element. An empty or missing one does so every time it occurs.
replace_adding_names <- function(x, index, places, value) {
  unknown <- index[is.na(places)]
  added <- unknown[!duplicated(unknown) | unknown %in% c("", NA)]
  among_added <- match_names(unknown, added)
  among_added[is.na(among_added)] <- which(added %in% c("", NA))
  places[is.na(places)] <- length(x) + among_added
  result <- cpp_replace(x, list(places), value)
  names(result) <- c(if (is.null(names(x))) character(length(x)) else names(x), added)
  result
}

# Where x[[...]] lies. Base R looks it up in a sequence, which takes no memory.
place_of <- function(x, indices, exact) {
  if (length(indices) == 1 && is_position(indices[[1]], length(x))) {
    return(indices[[1]])
  }
  layout <- list(dim = dim(x), dimnames = dimnames(x), names = if (is.null(dim(x))) names(x))
  places <- `attributes<-`(seq_len(length(x)), layout) # nolint: seq_linter.
  for (k in which(vapply(indices, is_on_card, NA))) indices[[k]] <- plain(indices[[k]])
  withCallingHandlers(
    do.call(`[[`, base::c(list(places), indices, exact = exact)),
    error = function(error) abort("index", conditionMessage(error))
  )
}

is_position <- function(i, size) {
  is.numeric(i) && is.null(attributes(i)) && isTRUE(i >= 1 & i <= size)
}

# What a replacement function returns for an R6 object: a new one, if one can hold the value.
renewed <- function(object, value) {
  fits <- cpp_is_resident(value) && length(dim(value)) %in% c(0, 2)
  if (fits) new_reference(value, object) else value
}
