#' What runs on the card
#'
#' Every R function accepts a [gpuarray()] and gives base R's answer. Those listed here also do
#' their work on the card, for [gpumat()] and [gpuvec()] objects too. The rest work on a downloaded
#' copy; `options(fusemat.fallback = "error")` finds such calls (see [fusemat-package]).
#'
#' @section On the card:
#' | Topic | Functions |
#' |---|---|
#' | [Element-wise][elementwise] | `Ops`, `Math`, `is.na`, `is.nan`, `is.finite`, `is.infinite` |
#' | [Choices][selection] | `ifelse`, `pmin`, `pmax` |
#' | [Special functions][special_functions] | `atan2`, `beta`, `lbeta`, `choose`, `lchoose` |
#' | [Distributions][distributions] | `dnorm`, `pnorm`, `qnorm`, `dlogis`, `plogis`, `qlogis` |
#' | | `dexp`, `pexp`, `qexp`, `dt`, `pt`, `dchisq`, `pchisq`, `dgamma`, `pgamma` |
#' | | `dbeta`, `pbeta`, `df`, `pf`, `dbinom`, `pbinom`, `dpois`, `ppois` |
#' | [Reductions][reductions] | `Summary`, `mean`, `anyNA` |
#' | | `rowSums`, `colSums`, `rowMeans`, `colMeans` |
#' | [Quantiles and spread][quantiles] | `median`, `quantile`, `IQR`, `var`, `sd`, `summary` |
#' | [Margins][margins] | `sweep`, `scale`, `max.col`, `apply` |
#' | [Rows and columns][matrix_statistics] | `rowVars`, `colVars`, `rowSds`, `colSds` |
#' | | `rowMins`, `colMins`, `rowMaxs`, `colMaxs`, `rowRanges`, `colRanges` |
#' | | `rowMedians`, `colMedians`, `rowRanks`, `colRanks` |
#' | [Order][ordering] | `sort`, `order`, `rank`, `which`, `which.min`, `which.max` |
#' | [Groups][groups] | `tabulate`, `rowsum`, `tapply` |
#' | [Subscripts][subscripts] | `[`, `[[`, `[<-`, `[[<-`, `subset`, `head`, `tail` |
#' | [Joining][combine] | `c`, `append`, `cbind`, `rbind` |
#' | [Shape][shape] | `rep`, `rep.int`, `rep_len`, `rev`, `diff`, `matrix`, `drop`, `length<-` |
#' | [Outer products][outer] | `outer`, `%o%`, `row`, `col`, `upper.tri`, `lower.tri` |
#' | [Products][products] | `%*%`, `crossprod`, `tcrossprod`, `t` |
#' | [Diagonals][diag] | `diag`, `diag<-`, `kronecker`, `%x%` |
#' | [Linear systems][solve] | `solve`, `determinant`, `backsolve`, `forwardsolve` |
#' | [Cholesky][cholesky] | `chol`, `chol2inv` |
#' | [QR][qr] | `qr`, `qr.Q`, `qr.R`, `qr.X`, `qr.coef`, `qr.solve`, `qr.fitted`, `qr.resid` |
#' | | `qr.qy`, `qr.qty` |
#' | [Eigenvalues][eigen] | `eigen`, `isSymmetric` |
#' | [Singular values][svd] | `svd` |
#' | [Norms][norm] | `norm`, `rcond`, `kappa` |
#' | [Covariance][covariance] | `cov`, `cor`, `cov2cor`, `mahalanobis` |
#' | [Regression][least_squares] | `lm.fit`, `lm.wfit`, `glm.fit` |
#' | [Components][prcomp.gpuarray] and [clusters][kmeans] | `prcomp`, `kmeans` |
#' | [Distances][distances] | `dist` |
#' | [Fourier transforms][fourier] | `fft`, `mvfft`, `convolve` |
#'
#' [Ops], [Math] and [Summary] are R's groups: the operators; `exp`, `round`, `cumsum` and their
#' kin; and `sum`, `max`, `any` and theirs. Each topic's page names any argument that takes the
#' fallback. Extents and names are ordinary attributes, so reading or setting them moves no data.
#' Functions that R builds from those above, such as `det`, `mad`, `fivenum` and `weighted.mean`,
#' stay on the card too. See also the [generators], and [gputall-methods] for data in row blocks.
#'
#' @section In R:
#' These have methods only so that they treat a card object as a plain vector or matrix.
#'
#' | Topic | Functions |
#' |---|---|
#' | [Copies][as.matrix.gpuarray] | `as.matrix`, `as.array`, `as.vector`, `as.list` |
#' | | `as.double`, `as.integer`, `as.logical`, `as.character`, `as.complex`, `as.data.frame` |
#' | | `as.Date`, `as.POSIXct`, `as.POSIXlt`, `as.raster`, `relist` |
#' | Display | `print`, `show`, `format`, `str`, `edit`, `plot`, `hist`, `image`, `boxplot` |
#' | | `barplot` |
#' | Comparison | `all.equal`, `compare_proxy`, `unique`, `duplicated`, `anyDuplicated`, `mtfrm` |
#' | [Bare vectors][bare_vectors] | `is.vector`, `rle`, `embed`, `toeplitz`, `diffinv` |
#' | | `ts`, `as.ts`, `I` |
#'
#' @section Keeping work on the card:
#' R chooses a method from the first argument alone, and joins a list's elements itself. So
#' the code on the left gives the right answer from a download, and that on the right needs none.
#' Here `m` is a plain matrix and `v` is on a card.
#'
#' | Downloads `v` | Stays on the card |
#' |---|---|
#' | `m[, j] <- v` | `m <- gpuarray(m)` beforehand |
#' | `m[v, ]` | `gpuarray(m)[v, ]` |
#' | `sapply(1:3, function(k) v^k)` | `do.call(cbind, lapply(1:3, function(k) v^k))` |
#' | `max(0, v)`, `sum(1, v)` | `max(v, 0)`, `sum(v, 1)` |
#' | `as.vector(v)` | `c(v)` or `drop(v)` |
#'
#' Code inside another package calls base R's own functions, so there only S3 methods and operators
#' reach the card. Code that asks for a class by name, such as `inherits(x, "matrix")` or an S4
#' method for `"matrix"` or `"numeric"`, does not recognise a `gpuarray`: give it `as.matrix(x)` or
#' `as.vector(x)`. So too `dput()`, `writeBin()` and `stack()`.
#' @examples
#' old <- options(fusemat.fallback = "error")
#' x <- gpuarray(trees)
#' apply(scale(x), 2, median)
#' try(unique(x))
#' options(old)
#' @name fusemat-vocabulary
NULL
