# A class hides the implicit classes "matrix" and "numeric" from S3, so the generics that have
# methods for those need one here.

#' Compare card objects
#'
#' `all.equal()` compares values and attributes, and ignores where they are held: a card object
#' equals the plain R object with the same content, in either order. The same goes for testthat's
#' `expect_equal()` in its third edition. In its second, and inside lists, put the card object
#' first. `identical()` tells a card object from a plain one.
#'
#' Card objects are downloaded. Float data needs a `tolerance` of about `1e-6`.
#'
#' @param target,current A card object, and any other object.
#' @param ... As in base R.
#' @return `TRUE`, or a description of the differences.
#' @examples
#' x <- gpuarray(c(a = 1, b = 4))
#' all.equal(sqrt(x), c(a = 1, b = 2))
#' all.equal(c(a = 1, b = 2), x)
#' @aliases all.equal all.equal,on_card,ANY-method all.equal,ANY,on_card-method
#'   all.equal,on_card,on_card-method
#' @method all.equal gpuarray
#' @export
all.equal.gpuarray <- function(target, current, ...) all.equal(plain(target), plain(current), ...)

#' @exportMethod all.equal
setGeneric("all.equal")
set_binary_method("all.equal", all.equal.gpuarray)

#' @rawNamespace S3method(waldo::compare_proxy, gpuarray, comparable)
#' S3method(waldo::compare_proxy, gpumat, comparable)
#' S3method(waldo::compare_proxy, gpuvec, comparable)
NULL

comparable <- function(x, path = "x") list(object = plain(x), path = path)

#' @export
unique.gpuarray <- function(x, ...) unique(fall_back(x, "unique()"), ...)

#' @export
duplicated.gpuarray <- function(x, ...) duplicated(fall_back(x, "duplicated()"), ...)

#' @export
anyDuplicated.gpuarray <- function(x, ...) anyDuplicated(fall_back(x, "anyDuplicated()"), ...)

# match() and %in% would otherwise compare the numbers as text.
#' @export
mtfrm.gpuarray <- function(x) fall_back(x, "match()")

#' @export
as.Date.gpuarray <- function(x, ...) as.Date(plain(x), ...)

#' @export
as.POSIXct.gpuarray <- function(x, tz = "", ...) as.POSIXct(plain(x), tz, ...)

#' @export
as.POSIXlt.gpuarray <- function(x, tz = "", ...) as.POSIXlt(plain(x), tz, ...)

#' @importFrom grDevices as.raster
#' @export
as.raster.gpuarray <- function(x, ...) as.raster(plain(x), ...)

#' @importFrom utils relist
#' @export
relist.gpuarray <- function(flesh, skeleton = attr(flesh, "skeleton")) {
  relist(flesh, fall_back(skeleton, "relist()"))
}

#' @importFrom utils edit
#' @export
edit.gpuarray <- function(name, ...) edit(fall_back(name, "edit()"), ...)

#' Functions that insist on a bare vector
#'
#' Base R's `is.vector()` is `FALSE` for anything with a class. Here it judges a card object by its
#' other attributes. `rle()`, `embed()` and `toeplitz()` make that test themselves, so they are
#' given a downloaded copy (see [fusemat-package]). So is `ts()`, whose result has another class.
#'
#' @param x,data A card object.
#' @param mode,dimension,... As in base R.
#' @return As in base R.
#' @examples
#' x <- gpuarray(c(1, 1, 2))
#' is.vector(x)
#' rle(x)
#' @name bare_vectors
#' @aliases toeplitz,numeric-method toeplitz,logical-method toeplitz,complex-method
#'   toeplitz,character-method
#' @importFrom stats embed toeplitz
NULL

setGeneric("is.vector")
setGeneric("rle")
setGeneric("embed")
setGeneric("toeplitz")

# The default that R gives this generic drops the arguments that toeplitz() has gained since R 4.2.
toeplitz_in_r <- function(x, ...) redispatch(stats::toeplitz, "toeplitz()", x, ...)
for (type in c("numeric", "logical", "complex", "character")) {
  setMethod("toeplitz", type, toeplitz_in_r)
}
rm(type)

#' @rdname bare_vectors
#' @export
setMethod("is.vector", "on_card", function(x, mode = "any") {
  x <- peek(x)
  bare <- all(names(attributes(x)) %in% c("names", "class")) && length(oldClass(x)) == 1
  bare && base::is.vector(vector(typeof(x)), mode)
})

#' @rdname bare_vectors
#' @export
setMethod("rle", "on_card", function(x) base::rle(fall_back(x, "rle()")))

#' @rdname bare_vectors
#' @export
setMethod("embed", "on_card", function(x, dimension = 1) {
  stats::embed(fall_back(x, "embed()"), dimension)
})

#' @rdname bare_vectors
#' @export
setMethod("toeplitz", "on_card", toeplitz_in_r)

# Base R would put the class "ts" on the card object itself. That ruins an R6 object, and on R 4.2
# leaves a value marked as S4, whose arithmetic ignores the times.
#' @rdname bare_vectors
#' @export
ts <- function(data = NA, ...) stats::ts(fall_back(data, "ts()"), ...)

# The same goes for the class "AsIs".
#' @rdname bare_vectors
#' @export
I <- function(x) {
  if (is_tall(x)) x <- fall_back(x, "I()")
  base::I(if (is_on_card(x)) asS4(as_value(x), FALSE, FALSE) else x)
}

#' @importFrom stats as.ts
#' @export
as.ts.gpuarray <- function(x, ...) as.ts(fall_back(x, "as.ts()"), ...)

# The default methods of these take an R6 object for something other than numbers, and say nothing.
#' @rawNamespace S3method(stats::na.omit, gpumat, omit_missing)
#' S3method(stats::na.omit, gpuvec, omit_missing)
#' S3method(stats::na.exclude, gpumat, exclude_missing)
#' S3method(stats::na.exclude, gpuvec, exclude_missing)
#' S3method(base::seq, gpuvec, sequence_from)
NULL

omit_missing <- function(object, ...) stats::na.omit(as_value(object), ...)
exclude_missing <- function(object, ...) stats::na.exclude(as_value(object), ...)
sequence_from <- function(...) do.call(seq, lapply(list(...), as_value))

#' @importFrom stats diffinv
#' @export
diffinv.gpuarray <- function(x, ...) diffinv(fall_back(x, "diffinv()"), ...)

# Calls `generic` on plain copies of `data`. Each goes by the text of the caller's expression for
# it, which titles and column names are made from.
call_by_label <- function(generic, data, expressions, ...) {
  labels <- vapply(expressions, deparse, "", width.cutoff = 500, nlines = 1)
  frame <- list2env(`names<-`(data, labels), parent = environment())
  eval(as.call(c(generic, lapply(labels, as.name), quote(...))), frame)
}

draw_copy <- function(generic, data, expressions, ...) {
  call_by_label(generic, lapply(data, fall_back, paste0(generic, "()")), expressions, ...)
}

#' @export
plot.gpuarray <- function(x, y, ...) {
  if (missing(y)) {
    draw_copy(quote(plot), list(x), list(substitute(x)), ...)
  } else {
    draw_copy(quote(plot), list(x, y), list(substitute(x), substitute(y)), ...)
  }
}

#' @importFrom graphics hist
#' @export
hist.gpuarray <- function(x, ...) draw_copy(quote(hist), list(x), list(substitute(x)), ...)

#' @importFrom graphics image
#' @export
image.gpuarray <- function(x, ...) draw_copy(quote(image), list(x), list(substitute(x)), ...)

#' @importFrom graphics boxplot
#' @export
boxplot.gpuarray <- function(x, ...) draw_copy(quote(boxplot), list(x), list(substitute(x)), ...)

#' @importFrom graphics barplot
#' @export
barplot.gpuarray <- function(height, ...) barplot(fall_back(height, "barplot()"), ...)
