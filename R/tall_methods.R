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
#'   var,gputall-method sd,gputall-method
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
  for (x in arguments[!whole]) {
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
  rowwise(.Generic, list(x, ...))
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

#' @export
Summary.gputall <- function(..., na.rm = FALSE) summarise_parts(.Generic, list(...), na.rm)

summarise_blocks <- function(x, name, na_rm, finite) {
  shared <- list(name = name, na_rm = na_rm, finite = finite)
  found <- block_reduce(list(x = x), summarise, shared, c)
  if (name != "sum" || type_of(x) %in% c("double", "float")) {
    return(found)
  }
  # A block's sum may be beyond the integers when the whole is not.
  total <- sum(found)
  if (isTRUE(abs(total) > .Machine$integer.max)) total else as.integer(total)
}

#' @export
mean.gputall <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!identical(as.double(trim), 0)) refuse_tall("mean(trim = )")
  means_of_blocks(x, isTRUE(na.rm), whole = TRUE)
}

# Plain doubles.
means_of_blocks <- function(x, na_rm, whole = FALSE) {
  shared <- list(na_rm = na_rm, whole = whole)
  if (type_of(x) %in% c("double", "float")) {
    means <- block_reduce(list(x = x), block_average, c(shared, of = "mean"), join_block_means)
    return(plain(means$mean))
  }
  # Sums of whole numbers are exact.
  totals <- block_reduce(list(x = x), block_average, c(shared, of = "sum"))
  plain(totals$sum / totals$count)
}

block_average <- function(x, na_rm, whole, of) {
  if (whole) x <- shaped(x, c(length(x), 1))
  count <- if (na_rm) colSums(!is.na(x)) else rep(as.double(nrow(x)), ncol(x))
  `names<-`(list(reduce_margin(x, 2, of, na_rm, type = "double"), count), c(of, "count"))
}

# Means are joined, and not sums, which can overflow and would not keep a constant column exact.
join_block_means <- function(a, b) {
  a <- lapply(a, plain)
  b <- lapply(b, plain)
  count <- a$count + b$count
  mean <- a$mean * (a$count / count) + b$mean * (b$count / count)
  from_a <- which(b$count == 0 | a$mean == b$mean)
  mean[from_a] <- a$mean[from_a]
  mean[a$count == 0] <- b$mean[a$count == 0]
  list(mean = mean, count = count)
}

block_sums <- function(x, na_rm) reduce_margin(x, 2, "sum", na_rm, type = "double")

margin_flag <- function(x, na_rm, dims) {
  if (!is.matrix(x)) abort("shape", "'x' must be an array of at least two dimensions")
  if (!identical(as.double(dims), 1)) abort("argument", "invalid 'dims'")
  check_flag(na_rm, "na.rm")
}

setMethod("colSums", "gputall", function(x, na.rm = FALSE, dims = 1, ...) {
  sums <- block_reduce(list(x = x), block_sums, list(na_rm = margin_flag(x, na.rm, dims)))
  cast(sums, real_type_of(x))
})

setMethod("colMeans", "gputall", function(x, na.rm = FALSE, dims = 1, ...) {
  gpuarray(means_of_blocks(x, margin_flag(x, na.rm, dims)), real_type_of(x), home_card(x))
})

setMethod("rowSums", "gputall", function(x, na.rm = FALSE, dims = 1, ...) {
  rowwise("rowSums", list(x, margin_flag(x, na.rm, dims)))
})

setMethod("rowMeans", "gputall", function(x, na.rm = FALSE, dims = 1, ...) {
  rowwise("rowMeans", list(x, margin_flag(x, na.rm, dims)))
})

setMethod("var", "gputall", function(x, y = NULL, na.rm = FALSE, use) {
  variance_matrix(x, y, na.rm, use)
})

setMethod("sd", "gputall", function(x, na.rm = FALSE) {
  if (is.matrix(x)) refuse_tall("sd() of a matrix", "var(x) has its columns' variances")
  sqrt(var(x, na.rm = na.rm))
})

#' @export
prcomp.gputall <- prcomp.gpuarray

tall_columns <- function(x) if (is.matrix(x)) x else rowwise("as_columns", list(x))

#' @export
scale.gputall <- function(x, center = TRUE, scale = TRUE) {
  x <- tall_columns(x)
  if (is.logical(center) && check_flag(center)) center <- colMeans(x, na.rm = TRUE)
  if (is.logical(scale) && check_flag(scale)) {
    totals <- block_reduce(list(x = x), block_squares, list(center = center))
    scale <- cast(sqrt(totals$squares / pmax(totals$count - 1, 1)), real_type_of(x))
  }
  x <- block_map(list(x = x), scale.gpuarray, list(center = center, scale = scale))
  if (!is.logical(center)) x <- `attr<-`(x, "scaled:center", as_value(center))
  if (is.logical(scale)) x else `attr<-`(x, "scaled:scale", as_value(scale))
}

block_squares <- function(x, center) {
  x <- cast(scale.gpuarray(x, center, FALSE), "double")
  list(squares = colSums(x^2, na.rm = TRUE), count = colSums(!is.na(x)))
}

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
    block_map(list(x = tall_columns(x)), matrix_product, list(y = y))
  }
}

tall_transposed_product <- function(x, y = NULL, ...) {
  if (is.null(y) || is_tall(y)) refuse_tall("tcrossprod() without a small `y`")
  block_map(list(x = tall_columns(x)), transposed_cross_product, list(y = y))
}

set_tall_method("%*%", tall_product)
set_tall_method("crossprod", tall_cross_product)
setMethod("tcrossprod", c("gputall", "ANY"), tall_transposed_product)
setMethod("tcrossprod", c("gputall", "on_card"), tall_transposed_product)
