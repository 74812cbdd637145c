#' The singular value decomposition
#'
#' `svd()` of a tall, square or wide matrix, with base R's `nu` and `nv`. Vectors agree with base
#' R's up to sign. Missing or infinite values are a `fusemat_not_finite_error`. For a few triplets
#' of a large matrix, [svds()] is faster.
#'
#' @section Memory:
#' A tall or wide matrix takes at most one copy beside the result, and about eight of the square on
#' its shorter side. A square one takes three copies, four on a GPU, and the library's workspace,
#' which is three more on the host. A nearly singular one takes up to six on a GPU, and the
#' workspace of [eigen()].
#'
#' @param x A matrix on a card.
#' @param nu,nv How many left and right vectors to return.
#' @param ... Ignored.
#' @return A list of [gpuarray()] values: `d`, and `u` and `v` unless none is wanted.
#' @examples
#' x <- gpuarray(as.matrix(USArrests))
#' svd(x, nu = 0)
#' @name svd
NULL

setGeneric("svd")

#' @rdname svd
#' @export
setMethod("svd", "on_card", function(x, nu = min(extents), nv = min(extents), ...) {
  if (!cpp_is_operand(x)) {
    return(call_with_copies(quote(base::svd)))
  }
  x <- square_if_dist(x)
  extents <- extents_of(x)
  if (length(x) == 0) abort("shape", "a dimension is zero")
  counts <- pmin(c(check_count(nu), check_count(nv)), extents)
  cpp_svd(x, counts[1], counts[2])[c("d", c("u", "v")[counts > 0])]
})
