#' Copy a card object to R
#'
#' These return ordinary R objects, with the attributes that base R's methods keep.
#'
#' Your own call is an explicit download, which is always allowed. Many functions of R and of other
#' packages begin with such a call; there it counts as the fallback (see [fusemat-package]), unless
#' the package imports fusemat.
#'
#' @param x A [gpuarray()], [gpumat()] or [gpuvec()].
#' @param mode,row.names,optional,... As in base R.
#' @return A plain vector, matrix, array, list or data frame. Float data becomes double.
#' @examples
#' x <- gpuarray(matrix(1:6, 2))
#' as.matrix(x / 2)
#' as.vector(x)
#' @export
as.matrix.gpuarray <- function(x, ...) {
  converting(x, "as.matrix", sys.parent())
  as.matrix(plain(square_if_dist(x)), ...)
}

#' @rdname as.matrix.gpuarray
#' @export
as.array.gpuarray <- function(x, ...) as.array(plain(converting(x, "as.array")), ...)

#' @rdname as.matrix.gpuarray
#' @export
as.vector.gpuarray <- function(x, mode = "any") {
  refuse_flattening_by_matrix(x, sys.parent())
  converting(x, "as.vector", sys.parent(2))
  if (mode == "any") elements(x) else as.vector(plain(x), mode)
}

#' @rdname as.matrix.gpuarray
#' @export
as.double.gpuarray <- function(x, ...) {
  as.double(elements(converting(x, c("as.double", "as.numeric"))))
}

#' @rdname as.matrix.gpuarray
#' @export
as.integer.gpuarray <- function(x, ...) as.integer(elements(converting(x, "as.integer")))

#' @rdname as.matrix.gpuarray
#' @export
as.logical.gpuarray <- function(x, ...) as.logical(elements(converting(x, "as.logical")))

#' @rdname as.matrix.gpuarray
#' @export
as.list.gpuarray <- function(x, ...) {
  # lapply() converts its `X`, but applying as.list() to the elements is the user's doing.
  if (!identical(substitute(x), quote(X[[i]]))) converting(x, "as.list")
  as.list(plain(x), ...)
}

#' @rdname as.matrix.gpuarray
#' @export
as.data.frame.gpuarray <- function(x, row.names = NULL, optional = FALSE, ...) {
  call_by_label(
    quote(as.data.frame), list(plain(x)), list(substitute(x)),
    row.names = row.names, optional = optional, ...
  )
}

#' @export
as.character.gpuarray <- function(x, ...) as.character(elements(converting(x, "as.character")))

#' @export
as.complex.gpuarray <- function(x, ...) as.complex(elements(converting(x, "as.complex")))

elements <- function(x) {
  x <- peek(x)
  if (cpp_is_resident(x)) cpp_download(x) else as.vector(plain(x))
}

# On R 4.2 a gpuarray is marked as S4, and Matrix() takes any such object for a vector.
refuse_flattening_by_matrix <- function(x, caller) {
  if (!isS4(x) || !is.matrix(x) || !isNamespaceLoaded("Matrix")) {
    return()
  }
  constructor <- getExportedValue("Matrix", "Matrix")
  for (frame in seq(max(1, caller - 1), sys.nframe())) {
    if (identical(sys.function(frame), constructor)) {
      abort("type", "on R 4.2 Matrix() cannot read a gpuarray's shape; use Matrix(as.matrix(x))")
    }
  }
}
