# Products at default settings beside the native ones: their accuracy, their speed on random shapes,
# and the cost of input that the guard refuses. Prints Markdown.
suppressPackageStartupMessages(library(fusemat))
source(system.file("bench", "exact-product.R", package = "fusemat"))
set.seed(1)

natively <- function(code) {
  options(fusemat.emulate = FALSE)
  on.exit(options(fusemat.emulate = NULL))
  code
}

random <- function(rows, cols, fill = "fill_rnorm") gpuarray(gpumat(card(), rows, cols)[[fill]]())

# Accuracy, on a sample of the result's elements.
n <- 8192
student <- function() random(n, n) / sqrt((random(n, n)^2 + random(n, n)^2 + random(n, n)^2) / 3)
ramp <- 2^seq(-20, 20, length.out = n)
pair <- function(make) function() list(make(), make())
kinds <- list(
  normal = pair(function() random(n, n)),
  uniform = pair(function() random(n, n, "fill_runif")),
  "heavy-tailed (t, 3 df)" = pair(student),
  lognormal = pair(function() exp(random(n, n))),
  "graded rows and columns" = function() list(random(n, n) * ramp, t(random(n, n) * ramp)),
  "graded inner dimension" = function() list(t(random(n, n) * ramp), random(n, n) / ramp),
  triangular = pair(function() random(n, n) * upper.tri(random(n, n), TRUE)),
  "sparse (5%)" = pair(function() random(n, n) * (random(n, n, "fill_runif") < 0.05))
)
cat("| Data | Type | int8 products | Worst error | Native | rms error | Native |\n")
cat("|---|---|--:|--:|--:|--:|--:|\n")
for (kind in names(kinds)) {
  for (type in c("double", "float")) {
    x <- lapply(kinds[[kind]](), function(operand) materialize(gpuarray(operand, type)))
    i <- sample(n, 24)
    j <- sample(n, 24)
    errors <- function() {
      product_error(
        as.matrix((x[[1]] %*% x[[2]])[i, j]), as.matrix(x[[1]][i, ]), as.matrix(x[[2]][, j]),
        if (type == "float") 2^-24 else 2^-53
      )
    }
    native <- natively(errors())
    ours <- errors()
    cat(sprintf(
      "| %s | %s | %d | %.2f | %.2f | %.3f | %.3f |\n", kind, type,
      card()$last_product()$int8_products, max(ours), max(native), sqrt(mean(ours^2)),
      sqrt(mean(native^2))
    ))
  }
}

# The two take turns, so that both meet the same clock speeds.
time_ratio <- function(product) {
  device <- card()
  seconds <- function() {
    start <- unclass(Sys.time())
    product()
    device$synch()
    unclass(Sys.time()) - start
  }
  first <- natively(seconds()) + seconds()
  times <- replicate(min(25, max(3, 0.03 %/% first)), {
    gc(full = FALSE)
    c(natively(seconds()), seconds())
  })
  median(times[2, ]) / median(times[1, ])
}

operand <- function(rows, cols, type) {
  stored <- function(x) materialize(gpuarray(x, type))
  if (runif(1) < 0.5) stored(random(rows, cols)) else t(stored(random(cols, rows)))
}

# Half the extents are even on a log scale, and half on a linear one.
shapes <- do.call(rbind, lapply(1:80, function(trial) {
  extents <- round(ifelse(runif(3) < 0.5, 64 * (20000 / 64)^runif(3), runif(3, 64, 20000)))
  type <- sample(c("double", "float"), 1)
  a <- operand(extents[1], extents[2], type)
  b <- operand(extents[2], extents[3], type)
  ratio <- time_ratio(function() a %*% b)
  data.frame(
    shape = paste(extents, collapse = " x "), type, ratio,
    emulated = card()$last_product()$int8_products > 0
  )
}))
worst <- shapes[which.max(shapes$ratio), ]
cat(sprintf(
  paste(
    "\nOf %d random shapes %d were emulated, in %.2f to %.2f of the native time.",
    "The worst of all took %.2f (%s, %s).\n"
  ),
  nrow(shapes), sum(shapes$emulated), min(1, shapes$ratio[shapes$emulated]),
  max(0, shapes$ratio[shapes$emulated]), worst$ratio, worst$shape, worst$type
))

for (type in c("double", "float")) {
  ratios <- vapply(c(3072, 4096, 8192), function(order) {
    a <- materialize(gpuarray(random(order, order) * upper.tri(random(order, order)), type))
    time_ratio(function() a %*% a)
  }, 0)
  cat(sprintf(
    "A refused %s product of order 3072, 4096 and 8192 took %s of the native time.\n",
    type, toString(sprintf("%.2f", ratios))
  ))
}
