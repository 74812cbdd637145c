# Prints the number of elements from which each card is at least level with base R: with the data
# on the card, and with the upload and download counted. The data are square matrices of doubles.
script <- grep("^--file=", commandArgs(), value = TRUE)
source(file.path(dirname(gsub("~+~", " ", substring(script, 8), fixed = TRUE)), "rows.R"))

base_scope <- parent.env(globalenv())
suppressPackageStartupMessages(library(fusemat))
options(fusemat.fallback = "error")

operations <- alist(
  x + 1, exp(-0.5 * x^2) * sign(x), sum(x), colSums(x), sort(x), x %*% x, solve(x),
  svd(x, 0, 0)$d
)
# Each has about twice the elements of the one before.
orders <- round(2^seq(2, 11, by = 0.5))
# Larger matrices are not tried once base R takes this long.
most_seconds <- 0.05
# How long each is timed for.
budget <- 0.01
# A card counts as level within this factor, since the host shares base R's BLAS.
margin <- 1.1

# The seconds that a card takes without and with transfers.
card_seconds <- function(code, values, device) {
  run <- function(x) compute(eval(code, list(x = x), globalenv()))
  resident <- materialize(gpuarray(values, card = device))
  c(
    median_seconds(function() list(run(resident), device$synch()), budget),
    median_seconds(function() as.vector(run(gpuarray(values, card = device))), budget)
  )
}

# The size from which `wins` holds at every size that was tried.
first_lasting_win <- function(wins) {
  size <- function(k) format(signif(orders[k]^2, 1), big.mark = ",", scientific = FALSE)
  losses <- max(0, which(!wins))
  if (losses == length(wins)) paste("over", size(losses)) else size(losses + 1)
}

break_even <- function(code, devices) {
  wins <- NULL
  for (n in orders) {
    values <- matrix(stats::runif(n^2, -1, 1), n)
    base <- median_seconds(function() eval(code, list(x = values), base_scope), budget)
    ours <- unlist(lapply(devices, card_seconds, code = code, values = values))
    wins <- rbind(wins, ours < margin * base)
    if (base > most_seconds) break
  }
  c(sprintf("`%s`", deparse(code)), apply(wins, 2, first_lasting_win))
}

devices <- c(if (fml_gpu()) list(GPU = card(0)), list(Host = card("host")))
# A loop would soon have its kernels from the background.
asNamespace("fusemat")$cpp_set_path("compile", TRUE)
print_row <- function(cells) writeLines(sprintf("| %s |", paste(cells, collapse = " | ")))
print_row(c("Operation", paste0(rep(names(devices), each = 2), c("", ", with transfers"))))
print_row(c("---", rep("--:", 2 * length(devices))))
for (code in operations) print_row(break_even(code, devices))
