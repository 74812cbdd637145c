# Subscripts, joining, repeats and outer products. Each result is computed into memory of its own,
# so the peers copy where they would return a view.

# The extents of a matrix of each size.
sizes <- lapply(powers(), \(power) if (power == 3) c(40, 25) else rep(round(10^(power / 2)), 2))
names(sizes) <- paste0("1e", powers())

# Positions in 1:extent, in no order.
picks <- function(count, extent) {
  uniform <- fusemat::gpuvec(fusemat::card(), count)
  uniform$fill_runif(sample.int(1e6, 1))
  fusemat::gpuarray(floor(uniform * extent) + 1, type = "int")
}

# What each row takes after the matrix, and what it does.
operations <- list(
  block = list("x[-1, 2:ncol(x)]"),
  row = list("x[2, ]"),
  element = list("x[2, 3]"),
  rows = list("x[i, ]", \(x) picks(nrow(x), nrow(x))),
  columns = list("x[, i]", \(x) picks(ncol(x), ncol(x))),
  gather = list("x[i]", \(x) picks(length(x), length(x))),
  mask = list("x[x > 0]"),
  assign_mask = list("x[x < 0] <- 0"),
  assign_scatter = list("x[i] <- 0", \(x) picks(length(x), length(x))),
  assign_rows = list("for (k in 1:20) x[k, ] <- i", \(x) x[1, ]),
  assign_elements = list("for (k in 1:20) x[k, k] <- 0"),
  c = list("c(x, x)"),
  cbind = list("cbind(1, x)"),
  rbind = list("rbind(x, x)"),
  rep = list("rep(x, each = 2)"),
  rev = list("rev(x)"),
  diff = list("diff(x)"),
  by_row = list("matrix(x, ncol(x), byrow = TRUE)"),
  triangle = list("x[upper.tri(x)]"),
  outer = list("outer(i, i, \"+\")", \(x) x[, 1])
)

subscript_row <- function(name, size) {
  code <- operations[[name]][[1]]
  second <- c(operations[[name]], function(x) NULL)[[2]]
  run <- function(x, i) NULL
  body(run) <- call("{", str2lang(code))
  if (startsWith(name, "assign")) body(run)[[3]] <- quote(x)
  inputs <- function() {
    x <- normal(sizes[[size]][1], sizes[[size]][2])
    list(x, second(x))
  }
  bench_row(paste0(name, "_", size), sprintf("`%s`, %s", code, size), inputs, run, c(best = 1))
}

unlist(lapply(names(operations), \(name) lapply(names(sizes), subscript_row, name = name)), FALSE)
