#' Principal components
#'
#' [stats::prcomp()] on the card. It takes the singular value decomposition of the centred data's
#' triangular factor, so small components are as accurate as those of stats. Components agree with
#' those of stats up to sign, and the largest loading of each is positive.
#'
#' `predict()` stays on the card when `newdata` is there.
#'
#' @param x A matrix on a card, or a tall one.
#' @param retx,center,scale.,tol,rank.,... As in stats.
#' @return An object of class `"prcomp"`. The scores `x` are a [gpuarray()], or tall, and the other
#'   components are plain.
#' @examples
#' fit <- prcomp(gpuarray(USArrests), scale. = TRUE, rank. = 2)
#' summary(fit)
#' head(fit$x)
#' @importFrom stats prcomp
#' @export
prcomp.gpuarray <- function(x, retx = TRUE, center = TRUE, scale. = FALSE, tol = NULL,
                            rank. = NULL, ...) {
  chkDots(...)
  x <- as_row_data(square_if_dist(x))
  extents <- c(count_rows(x), count_columns(x))
  if (any(extents == 0)) abort("shape", "a dimension is zero")
  most <- min(extents, if (!is.null(rank.)) check_count(rank., 1, Inf))
  centred <- centred_factor(x, check_column_values(center, x))
  scale <- column_scales(centred$r, check_column_values(scale., x, "scale"), x)
  divisors <- if (isFALSE(scale)) 1 else unname(scale)
  parts <- svd(t(t(centred$r) / divisors), nu = 0, nv = most)
  sdev <- elements(parts$d)[seq_len(min(extents))] / sqrt(max(1, extents[1] - 1))
  if (!is.null(tol)) most <- min(most, sum(sdev > sdev[1] * check_number(tol)))
  rotation <- with_positive_peaks(plain(parts$v)[, seq_len(most), drop = FALSE])
  dimnames(rotation) <- list(column_names(x), sprintf("PC%d", seq_len(most)))
  fit <- list(sdev = sdev, rotation = rotation, center = centred$center, scale = scale)
  if (check_flag(retx)) {
    shared <- list(center = unname(fit$center), loadings = rotation / divisors)
    fit$x <- with_row_names(block_map(list(x = x), component_scores, shared), row_names(x))
  }
  structure(fit, class = "prcomp")
}

# A flag, or a plain number for each column of x.
check_column_values <- function(values, x, name = deparse(substitute(values))) {
  force(name)
  values <- plain(values)
  if (is.logical(values)) {
    return(check_flag(values, name))
  }
  if (!is.numeric(values) || length(values) != count_columns(x)) {
    abort("shape", "length of '", name, "' must equal the number of columns of 'x'")
  }
  values
}

# The triangular factor `r` of x less its `center`, in one pass.
centred_factor <- function(x, center) {
  if (!isTRUE(center)) {
    less_center <- function(x, center) less_by_column(bare_matrix(x), center)
    r <- triangular_factor(list(x = x), less_center, list(center = as.double(center)))
    return(list(r = r, center = center))
  }
  whole <- block_reduce(list(x = x), block_centred_factor, combine = join_centred_factors)
  list(r = finish_factor(whole$r), center = `names<-`(whole$shift + whole$offset, column_names(x)))
}

# Means are held as in moments.R.
block_centred_factor <- function(x) {
  x <- bare_matrix(x)
  shift <- sampled_shift(x)
  offset <- column_totals(less_by_column(x, shift), "mean")
  r <- cpp_triangular_factor(less_by_column(less_by_column(x, shift), offset))
  list(count = as.double(nrow(x)), shift = shift, offset = offset, r = r)
}

# The gap between two blocks' means adds one row.
join_centred_factors <- function(a, b) {
  share <- b$count / (a$count + b$count)
  means <- join_means(a, b, a$count, share)
  r <- stack_factors(a$r, b$r, cpp_beside(sqrt(a$count * share) * means$gap, a$r))
  list(count = a$count + b$count, shift = means$shift, offset = means$offset, r = r)
}

column_scales <- function(r, scale, x) {
  if (isTRUE(scale)) {
    scale <- sqrt(column_totals(cast(r, "double")^2) / max(1, count_rows(x) - 1))
    names(scale) <- column_names(x)
  }
  if (!isFALSE(scale) && any(scale == 0, na.rm = TRUE)) {
    abort("argument", "cannot rescale a constant/zero column to unit variance")
  }
  scale
}

# Signs that do not depend on the card or on how the rows were cut.
with_positive_peaks <- function(vectors) {
  peaks <- vectors[cbind(base::max.col(t(abs(vectors)), "first"), seq_len(ncol(vectors)))]
  vectors * rep(sign(peaks), each = nrow(vectors))
}

component_scores <- function(x, center, loadings) {
  less_by_column(bare_matrix(x), center) %*% loadings
}
