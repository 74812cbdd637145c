# Masks for functions of base R that take card objects in any argument. This file sorts early
# because the others call mask() while the package is built.

# Tall values count. Forces its arguments.
any_on_card <- function(...) .Call(`_fusemat_cpp_any_in_blocks`, list(...))

any_tall <- function(...) any(vapply(list(...), is_tall, NA))

all_operands <- function(...) .Call(`_fusemat_cpp_all_operands`, list(...))

# A function with the arguments of `original`, which is written `package::name`. It runs `on_card`
# if any argument named in `data` is on a card and they all could be, and else calls `original`.
# If it is `elementwise` it takes a tall value block by block.
mask <- function(original, data, on_card, elementwise = TRUE) {
  arguments <- formals(eval(original))
  data <- lapply(data, as.name)
  suitable <- bquote(all_operands(..(data)), splice = TRUE)
  if ("ncp" %in% names(arguments)) {
    suitable <- bquote(missing(ncp) && .(suitable))
    data <- c(data, quote(if (!missing(ncp)) ncp))
  }
  body <- bquote(splice = TRUE, {
    if (!any_on_card(..(data))) {
      .(forwarding_call(original, names(arguments)))
    } else if (.(suitable)) {
      .(on_card)
    } else if (.(elementwise) && any_tall(..(data))) {
      rowwise_mask(.(as.character(original[[3]])))
    } else {
      call_with_copies(quote(.(original)))
    }
  })
  as.function(c(arguments, body), topenv())
}

passing_on <- function(original, names) {
  as.call(base::c(original, `names<-`(lapply(names, as.name), names)))
}

# Passes a mask's arguments on. Functions of stats ask whether `ncp` and `rate` were given, and a
# default that is passed on would count as given.
forwarding_call <- function(original, names) {
  without <- function(name) passing_on(original, setdiff(names, name))
  whole <- passing_on(original, names)
  if ("ncp" %in% names) {
    bquote(if (missing(ncp)) .(without("ncp")) else .(whole))
  } else if (all(c("rate", "scale") %in% names)) {
    bquote(if (missing(rate) || missing(scale)) .(without("rate")) else .(whole))
  } else {
    whole
  }
}

# map(), except that an empty result has attributes only if the first operand is empty, as with
# R's mathematical functions.
map_numbers <- function(operation, x, ...) {
  result <- .Call(`_fusemat_cpp_map`, operation, list(x, ...), TRUE)
  if (length(result) == 0 && length(x) > 0) shaped(result) else result
}

binary_mask <- function(name) {
  data <- names(formals(get(name, baseenv())))
  on_card <- as.call(c(quote(map_numbers), name, lapply(data, as.name)))
  mask(call("::", quote(base), as.name(name)), data, on_card)
}
