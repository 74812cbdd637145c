# What the methods are built from. All of these take gpuarrays and R6 objects alike.

is_reference <- function(x) is.environment(x) && is_on_card(x)

is_on_card <- function(x) inherits(x, card_classes)

private_of <- function(object) .subset2(object, ".__enclos_env__")$private

# An R6 object's own gpuarray, which changes with it and so must never reach the user. Anything
# else passes through, less an R6 object's class, which base R copies onto results such as
# marginSums().
peek <- function(x) {
  if (!inherits(x, reference_classes)) {
    x
  } else if (is.environment(x)) {
    .Call(`_fusemat_cpp_unwrap`, x)
  } else {
    asS4(unclass(x), FALSE, FALSE)
  }
}

# An R6 object's value as it is now, without a copy. Anything else passes through.
as_value <- function(x) if (is_reference(x)) cpp_share(x, TRUE) else x

# "double", "float", "int" or "logical".
type_of <- function(x) {
  if (cpp_is_resident(peek(x))) {
    return(cpp_type(x))
  }
  if (is_tall(x)) {
    return(x@outline$type)
  }
  switch(typeof(peek(x)), integer = "int", logical = "logical", "double")
}

# The type of a result that base R gives as double.
real_type_of <- function(x) if (type_of(x) == "float") "float" else "double"

extents_or_length <- function(x) if (is.null(dim(x))) length(x) else dim(x)

# Integers where they fit, as R's extents and counts are.
as_extents <- function(x) if (all(x <= .Machine$integer.max)) as.integer(x) else x

cast <- function(x, type) cpp_gpuarray(peek(x), type, cpp_card_id(x))

# x's elements with these attributes and no others. Nothing is copied.
shaped <- function(x, dim = NULL, dimnames = NULL, names = NULL) cpp_shaped(x, dim, dimnames, names)

shaped_like <- function(x, model) {
  shaped(x, dim(model), dimnames(model), if (is.null(dim(model))) names(model))
}

# A row of the operation table on recycled operands. The result has the attributes of the first of
# the longest.
map <- function(operation, ...) cpp_map(operation, list(...), TRUE)

# `size` copies of a number, and 0, 1, 2 ... as doubles, on the card of `like`.
constant <- function(value, size, like, type = type_of(like)) {
  cpp_constant(value, size, type, cpp_card_id(like))
}
positions <- function(size, like) cpp_positions(size, cpp_card_id(like))

# Describes rows x cols elements at even steps in storage order, for cpp_window() and its kin.
steps <- function(rows, cols = 1, offset = 0, down = 1, across = 0) {
  plain_c(rows, cols, offset, down, across)
}

# A download, of attributes too, that drops only the class. Plain objects pass through.
plain <- function(x) {
  x <- peek(x)
  resident <- cpp_is_resident(x)
  if (!resident && !inherits(x, "gpuarray")) {
    return(if (is_tall(x)) gather_rows(x) else x)
  }
  kept <- lapply(attributes(x), plain)
  kept$class <- setdiff(kept$class, "gpuarray")
  if (length(kept$class) == 0) kept$class <- NULL
  if (resident) cpp_download(x, kept) else `attributes<-`(asS4(unclass(x), FALSE, FALSE), kept)
}
