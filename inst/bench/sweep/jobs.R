# Turns each case into jobs, one for each variant that makes sense for its inputs.

# What each variable holds; README.md describes them. Capitals are R6 objects of the same data.
makers <- list(
  a = function(job) signed(job$rows * job$cols, job$type),
  u = function(job) gpu_runif(job$rows * job$cols, type = job$type),
  g = function(job) gpu_sample(100, job$rows * job$cols, replace = TRUE),
  i = function(job) gpu_sample(job$rows * job$cols, replace = TRUE),
  n = function(job) job$rows * job$cols,
  x = function(job) signed(c(job$rows, job$cols), job$type),
  r = function(job) signed(job$rows, job$type),
  v = function(job) signed(job$cols, job$type),
  e = function(job) gpu_sample(min(100, job$rows), job$rows, replace = TRUE),
  j = function(job) gpu_sample(job$rows, replace = TRUE),
  o = function(job) signed(rep(floor(sqrt(job$rows * job$cols)), 2), job$type),
  d = function(job) signed(floor(sqrt(job$rows * job$cols)), job$type),
  l = function(job) signed(c(observations(job), 20), job$type),
  q = function(job) gpuarray(gpu_runif(observations(job)) < 0.5, job$type),
  h = function(job) signed(c(job$rows, job$rows), job$type),
  s = function(job) crossprod(makers$h(job)) / job$rows + gpu_identity(job$rows, job$type),
  f = function(job) chol(makers$s(job))
)
makers[c("b", "w", "y", "z", "k")] <- makers[c("a", "u", "x", "x", "x")]

observations <- function(job) max(100, (job$rows * job$cols) %/% 100)

signed <- function(dim, type) {
  values <- gpu_rnorm(dim)
  gpuarray(switch(type, int = 10 * values, logical = values > 0, values), type)
}

# The variables whose cases have each variant. With none, all cases have it.
variants <- list(
  large = "", tiny = "", odd = "xrzkhsf", thin = "xrzk", wide = "xrz", float = "auxrolzkhsf",
  int = "axr", logical = "axr", r6 = "auxrgolzkhsf", tenfold = ""
)

# Factorisations take n^3 steps, so their matrices are smaller.
dense_variables <- c("z", "k", "h", "s", "f")

extents_for <- function(variant, dense, scale) {
  size <- scale * (if (dense) 2e6 else 1e8) * if (variant == "tenfold") 10 else 1
  if (variant == "tiny") size <- 1e3
  side <- max(24, round(sqrt(size)))
  narrow <- if (dense) 16 else 4
  long <- function(short) max(24, round(size / short))
  switch(variant,
    odd = side %/% 2 * 2 + c(7, -5),
    thin = c(long(narrow), narrow),
    wide = c(narrow, long(narrow)),
    if (dense || variant == "tiny") c(side, side) else c(long(100), 100)
  )
}

# The name of the first row of the suites whose id is `id`, or starts with it as a word.
suite_row <- function(rows, id) grep(sprintf("^%s(_|$)", id), names(rows), value = TRUE)[1]

reused_id <- function(code) if (startsWith(code, "suite(")) strsplit(code, "'")[[1]][2] else ""

inputs_of <- function(code) {
  names <- unique(all.names(str2lang(code)))
  names[tolower(names) %in% names(makers) | grepl("^[MV][12]$", names)]
}

jobs_of <- function(code, peer, rows, scale) {
  used <- inputs_of(code)
  applies <- vapply(strsplit(unlist(variants), ""), function(takers) {
    length(takers) == 0 || any(tolower(used) %in% takers)
  }, NA)
  chosen <- setdiff(names(variants)[applies], if (any(used != tolower(used))) "r6")
  dense <- any(tolower(used) %in% dense_variables)
  extents <- vapply(chosen, extents_for, c(0, 0), dense, scale)
  pilot <- vapply(chosen, extents_for, c(0, 0), dense, scale / 32)
  data.frame(
    code, peer, dense,
    row = if (peer == "same") suite_row(rows, reused_id(code)) else "",
    variant = chosen, type = ifelse(chosen %in% c("float", "int", "logical"), chosen, "double"),
    rows = extents[1, ], cols = extents[2, ], pilot_rows = pilot[1, ], pilot_cols = pilot[2, ],
    row.names = NULL
  )
}

# Every name that a case calls, itself or through a suite's row.
called_names <- function(code, rows) {
  id <- reused_id(code)
  c(all.names(str2lang(code)), if (nzchar(id)) all.names(body(rows[[suite_row(rows, id)]]$run)))
}
