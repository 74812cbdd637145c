#' Densities, distribution functions and quantiles
#'
#' These mask the functions of the stats package and run on the card, fused with other element-wise
#' work, when the first argument or any parameter is there. With ordinary arguments they call stats.
#' A call written `stats::pnorm(x)`, or made inside another package, works on a downloaded copy.
#'
#' Both tails keep their relative accuracy however small they are, and `log` and `log.p` give finite
#' values where the plain ones underflow. Large shapes and counts cost no more time than moderate
#' ones. Where base R itself loses digits, as in `dpois()` near a mean of 1e8 or in logarithms of
#' `pbeta()` past underflow, the two differ by that much.
#'
#' With float data the normal, logistic and exponential functions may compute in float. The others
#' compute in double and round the result.
#'
#' @param x,q,p Values, quantiles and probabilities: card objects, or plain vectors and matrices.
#' @param mean,sd,location,scale,rate,shape,shape1,shape2,df,df1,df2,size,prob,lambda Parameters, as
#'   in stats. They are recycled, and may be on the card too.
#' @param ncp The non-centrality parameter. Giving one takes the fallback (see [fusemat-package]).
#' @param log,log.p,lower.tail As in stats.
#' @return A [gpuarray()] if an argument is on a card, and otherwise the result from stats.
#' @seealso [stats::Distributions]
#' @examples
#' z <- gpuarray(c(-1.96, 0, 5, 50))
#' 2 * pnorm(-abs(z))
#' pchisq(z^2, df = 1, lower.tail = FALSE, log.p = TRUE)
#' sum(dbinom(c(0, 1, 1, 1), 1, plogis(z), log = TRUE))
#' @name distributions
NULL

# The last operand of a distribution's row in the operation table: a Form in special/probability.h.
# As in stats, a flag is true unless it starts with a zero.
form_code <- function(logged, lower_tail = TRUE) {
  is_set <- function(flag) {
    if (is.recursive(flag)) abort("argument", "`log`, `log.p` and `lower.tail` must be logical")
    !identical(as.integer(flag)[1], 0L)
  }
  2L * is_set(logged) + !is_set(lower_tail)
}

# With one df, what depends on it alone is worked out here.
student_density <- function(x, df, form) {
  if (is.object(df) || length(df) != 1 || !isTRUE(df >= 1 && df <= 1e15)) {
    return(map_numbers("dt", x, df, form))
  }
  map_numbers("dt.from.peak", x, df, stats::dt(0, df, log = TRUE), form)
}

# `operands` is a call to list(), for a row that does not take the function's own arguments.
distribution_mask <- function(name, operands = NULL, row = name) {
  original <- call("::", quote(stats), as.name(name))
  arguments <- names(formals(eval(original)))
  has_both_scales <- all(c("rate", "scale") %in% arguments)
  data <- setdiff(arguments, c("ncp", "log", "log.p", "lower.tail", if (has_both_scales) "rate"))
  operands <- if (is.null(operands)) lapply(data, as.name) else as.list(operands[-1])
  form <- if ("log" %in% arguments) quote(form_code(log)) else quote(form_code(log.p, lower.tail))
  on_card <- as.call(c(quote(map_numbers), row, operands, form))
  if (grepl("norm|logis", name)) {
    standard <- call("map", paste0(row, ".standard"), operands[[1]])
    on_card <- bquote(if (nargs() == 1) .(standard) else .(on_card))
  }
  if (has_both_scales) {
    on_card <- bquote({
      # Whether the pair earns a warning or an error is for stats to say.
      if (!missing(rate) && !missing(scale)) .(original)(0, 1, plain(rate), plain(scale))
      .(on_card)
    })
  }
  mask(original, data, on_card)
}

#' @rdname distributions
#' @export
dnorm <- distribution_mask("dnorm")

#' @rdname distributions
#' @export
pnorm <- distribution_mask("pnorm")

#' @rdname distributions
#' @export
qnorm <- distribution_mask("qnorm")

#' @rdname distributions
#' @export
dlogis <- distribution_mask("dlogis")

#' @rdname distributions
#' @export
plogis <- distribution_mask("plogis")

#' @rdname distributions
#' @export
qlogis <- distribution_mask("qlogis")

#' @rdname distributions
#' @export
dexp <- distribution_mask("dexp", quote(list(x, 1 / rate)))

#' @rdname distributions
#' @export
pexp <- distribution_mask("pexp", quote(list(q, 1 / rate)))

#' @rdname distributions
#' @export
qexp <- distribution_mask("qexp", quote(list(p, 1 / rate)))

#' @rdname distributions
#' @export
dt <- mask(quote(stats::dt), c("x", "df"), quote(student_density(x, df, form_code(log))))

#' @rdname distributions
#' @export
pt <- distribution_mask("pt")

#' @rdname distributions
#' @export
dchisq <- distribution_mask("dchisq", quote(list(x, df / 2, 2L)), "dgamma")

#' @rdname distributions
#' @export
pchisq <- distribution_mask("pchisq", quote(list(q, df / 2, 2L)), "pgamma")

#' @rdname distributions
#' @export
dgamma <- distribution_mask("dgamma")

#' @rdname distributions
#' @export
pgamma <- distribution_mask("pgamma")

#' @rdname distributions
#' @export
dbeta <- distribution_mask("dbeta")

#' @rdname distributions
#' @export
pbeta <- distribution_mask("pbeta")

#' @rdname distributions
#' @export
df <- distribution_mask("df")

#' @rdname distributions
#' @export
pf <- distribution_mask("pf")

#' @rdname distributions
#' @export
dbinom <- distribution_mask("dbinom")

#' @rdname distributions
#' @export
pbinom <- distribution_mask("pbinom")

#' @rdname distributions
#' @export
dpois <- distribution_mask("dpois")

#' @rdname distributions
#' @export
ppois <- distribution_mask("ppois")
