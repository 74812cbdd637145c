#' What works on a tall matrix
#'
#' These give base R's answers for a [gputall()] object. A result with a row for each of its rows is
#' another one, with the same blocks. A small result is a [gpuarray()], or a plain value where a
#' `gpuarray`'s would be.
#'
#' | Topic | Functions |
#' |---|---|
#' | Element-wise | `Ops`, `Math` less the running totals, `ifelse`, `pmin`, `pmax` |
#' | | `is.na`, `is.nan`, `is.finite`, `is.infinite`, the [distributions] |
#' | Whole reductions | `Summary`, `mean`, `anyNA` |
#' | Rows and columns | `colSums`, `colMeans`, `rowSums`, `rowMeans`, `scale`, `sweep` |
#' | | `colVars`, `colSds`, `colMins`, `colMaxs`, `colRanges` |
#' | | The same for rows, `rowMedians` and `rowRanks`. These take only `na.rm` |
#' | Selecting and joining | `x[, j]`, `x[i, ]`, `head`, `tail`, `drop`, `cbind` |
#' | Products | `%*%` and `tcrossprod` with a small matrix, `crossprod` |
#' | [Decompositions][gputall-qr] | `qr`, `svd` |
#' | Statistics | `var`, `sd`, `cov`, `cor`, `mahalanobis`, `prcomp`, `kmeans`, [gpu_nmf()] |
#' | Regression | `lm.fit`, `lm.wfit`, `glm.fit` |
#' | Description | `dim`, `length`, `colnames`, `print`, `str` |
#' | Copies of all rows | `as.matrix`, `as.vector`, `as.data.frame`, `gpuarray` |
#'
#' Beside a tall operand can stand a single number, another tall one, or a plain or card vector or
#' matrix with all the rows, on every MPI rank. Shorter vectors are not recycled: use `sweep()`.
#' `x[i, ]` fetches those rows as a `gpuarray`. Other functions refuse a tall matrix, or call
#' `as.matrix()` on it, which counts as the fallback (see [fusemat-package]).
#'
#' @examples
#' x <- gputall(trees, block_rows = 10)
#' colMeans(log(x))
#' sum(x[, "Height"] > 80)
#' head(x %*% c(1, 0, -1), 3)
#' @name gputall-methods
#' @aliases Ops,gputall,ANY-method Ops,ANY,gputall-method Ops,gputall,gputall-method
#'   Ops,gputall,on_card-method Ops,on_card,gputall-method
#'   %*%,gputall,ANY-method %*%,ANY,gputall-method %*%,gputall,gputall-method
#'   %*%,gputall,on_card-method %*%,on_card,gputall-method
#'   crossprod,gputall,ANY-method crossprod,ANY,gputall-method crossprod,gputall,gputall-method
#'   crossprod,gputall,on_card-method crossprod,on_card,gputall-method
#'   tcrossprod,gputall,ANY-method tcrossprod,gputall,on_card-method
#'   colSums,gputall-method colMeans,gputall-method rowSums,gputall-method rowMeans,gputall-method
#'   sweep,gputall,ANY,ANY-method sweep,gputall,ANY,on_card-method drop,gputall-method
#'   var,gputall,ANY-method sd,gputall-method
NULL

# Functions of blocks are defined here, and not inside the methods, so that a saved recipe does not
# carry a method's variables with it.

set_tall_method <- function(generic, method) {
  others <- c("ANY", "on_card")
  for (signature in c(Map(c, "gputall", c(others, "gputall")), Map(c, others, "gputall"))) {
    setMethod(generic, unname(signature), method, where = topenv())
  }
}

# Calls the function `name` on each block of the arguments. Single values go to every block whole.
rowwise <- function(name, arguments) {
  tags <- names(arguments)
  names(arguments) <- paste0("x", seq_along(arguments))
  whole <- vapply(arguments, function(x) !is_tall(x) && length(x) <= 1, NA)
  for (x in c(arguments[!whole], Filter(is.object, arguments[whole]))) {
    if (!is_tall(x) && !is.data.frame(x) && !cpp_is_operand(x)) {
      abort("type", "a gputall object cannot be combined with ", class(x)[1], " values")
    }
  }
  shared <- list(name = name, single = arguments[whole], order = names(arguments), tags = tags)
  block_map(narrowed(arguments[!whole]), call_on_block, shared)
}

call_on_block <- function(name, single, order, tags, ...) {
  values <- c(list(...), single)
  symbols <- `names<-`(lapply(order, as.name), tags)
  eval(as.call(c(as.name(name), symbols)), values, topenv())
}

set_tall_method("Ops", function(e1, e2) {
  rowwise(as.vector(.Generic), if (missing(e2)) list(e1) else list(e1, e2))
})

#' @export
`!.gputall` <- function(x) rowwise("!", list(x))

#' @export
Math.gputall <- function(x, ...) {
  if (startsWith(.Generic, "cum")) refuse_tall(paste0(.Generic, "()"))
  if (.Generic != "log") {
    return(rowwise(.Generic, list(x, ...)))
  }
  logarithm(x, ..., written = names(sys.call()), compute = function(...) rowwise("map", list(...)))
}

# Calls a mask on each block of the arguments that it was given.
rowwise_mask <- function(name) {
  frame <- parent.frame()
  rowwise(name, mget(given_names(names(formals(get(name, topenv()))), frame), frame))
}

# Both branches count towards the type, since a block cannot know which ones the others take.
select_in_block <- function(test, yes, no) map("select", map("as.logical", test), yes, no)

refuse_tall <- function(what, instead = "gpuarray(x) puts all its rows on one card") {
  abort("type", what, " does not work on a gputall object; ", instead)
}

#' @export
is.na.gputall <- function(x) rowwise("is.na", list(x))

#' @export
is.nan.gputall <- function(x) rowwise("is.nan", list(x))

#' @export
is.finite.gputall <- function(x) rowwise("is.finite", list(x))

#' @export
is.infinite.gputall <- function(x) rowwise("is.infinite", list(x))

#' @export
anyNA.gputall <- function(x, recursive = FALSE) any(is.na(x))

sweep_tall <- function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  if (!is.matrix(x) || !is_whole_number(MARGIN) || !MARGIN %in% 1:2) {
    abort("argument", "a gputall matrix is swept along `MARGIN` 1 or 2")
  }
  shared <- list(margin = MARGIN, f = match.fun(FUN), checks = check.margin, extra = list(...))
  if (MARGIN == 1 && length(STATS) != 1) {
    block_map(narrowed(list(x = x, stats = STATS)), sweep_block, shared)
  } else {
    block_map(list(x = x), sweep_block, c(shared, list(stats = STATS)))
  }
}

sweep_block <- function(x, margin, stats, f, checks, extra) {
  do.call(sweep_on_card, c(list(x, margin, stats, f, checks), extra))
}

setMethod("sweep", c(x = "gputall"), sweep_tall)
setMethod("sweep", c(x = "gputall", STATS = "on_card"), sweep_tall)

#' @export
`[.gputall` <- function(x, i, j, ..., drop = TRUE) {
  indices <- nargs() - 1 - !missing(drop)
  if (indices != 1 + is.matrix(x)) {
    abort("index", "a gputall matrix takes two subscripts, and a vector one")
  }
  if (!missing(j)) x <- block_map(list(x = x), block_columns, list(j = j))
  if (missing(i)) {
    return(if (drop) drop_tall(x) else x)
  }
  rows <- block_rows(x, seq_len(NROW(x))[plain(i)])
  if (is.matrix(x)) rows[, , drop = drop] else rows[seq_along(rows)]
}

block_columns <- function(x, j) x[, j, drop = FALSE]

drop_tall <- function(x) if (identical(ncol(x), 1L)) rowwise("shaped", list(x)) else x

setMethod("drop", "gputall", drop_tall)

#' @export
head.gputall <- function(x, n = 6L, ...) block_rows(x, utils::head(seq_len(NROW(x)), n))

#' @export
tail.gputall <- function(x, n = 6L, ...) block_rows(x, utils::tail(seq_len(NROW(x)), n))

#' @export
cbind.gputall <- cbind.gpuarray

bind_tall_columns <- function(labels, arguments) {
  names(arguments) <- labels
  rowwise("cbind", c(arguments, deparse.level = 0))
}

#' @export
rbind.gputall <- rbind.gpuarray

#' @export
`[<-.gputall` <- function(x, ..., value) refuse_tall("Assignment", "use ifelse()")

#' @export
xtfrm.gputall <- function(x) refuse_tall("Sorting")

# The default method reaches xtfrm() inside as.vector(), whose S4 dispatch hides the error's class.
#' @export
sort.gputall <- function(x, decreasing = FALSE, ...) xtfrm(x)

#' @export
t.gputall <- function(x) refuse_tall("t()", "crossprod(x, y) gives t(x) %*% y")

tall_cross_product <- function(x, y = NULL, ...) {
  if (!is.null(y) && NROW(x) != NROW(y)) abort("shape", "non-conformable arguments")
  block_reduce(narrowed(list(x = x, y = y)), cross_product)
}

tall_product <- function(x, y) {
  if (!is_tall(x) && is.matrix(x)) {
    tall_cross_product(t(x), y)
  } else if (!is.matrix(x) && (is_tall(y) || NROW(y) == length(x))) {
    tall_cross_product(x, y)
  } else if (is_tall(y)) {
    abort("shape", "a gputall matrix can be multiplied only by a small one")
  } else {
    block_map(list(x = tall_columns(x)), matrix_product, list(y = as_operand(y)))
  }
}

tall_transposed_product <- function(x, y = NULL, ...) {
  if (is.null(y) || is_tall(y)) refuse_tall("tcrossprod() without a small `y`")
  block_map(list(x = tall_columns(x)), transposed_cross_product, list(y = as_operand(y)))
}

set_tall_method("%*%", tall_product)
set_tall_method("crossprod", tall_cross_product)
setMethod("tcrossprod", c("gputall", "ANY"), tall_transposed_product)
setMethod("tcrossprod", c("gputall", "on_card"), tall_transposed_product)
