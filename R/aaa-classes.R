# This file sorts first because the others use its classes while the package is built.

#' @useDynLib fusemat, .registration = TRUE
#' @import methods
#' @importFrom Rcpp sourceCpp
#' @importFrom R6 R6Class
NULL

reference_classes <- c("gpumat", "gpuvec")
card_classes <- c("gpuarray", reference_classes)

# S4 generics share their methods with Matrix's, so neither package hides the other.
setOldClass("gpuarray")
setOldClass(c("gpumat", "R6"))
setOldClass(c("gpuvec", "R6"))
setClassUnion("on_card", card_classes)

# A store of this process's rows, where all the rows are, and what their blocks have in common.
setClass("gputall", representation(store = "environment", layout = "list", outline = "list"))
setClassUnion("in_blocks", c(card_classes, "gputall"))

# Sets a method for calls in which either of the first two arguments is on a card.
set_binary_method <- function(generic, method) {
  for (signature in list(c("on_card", "ANY"), c("ANY", "on_card"), c("on_card", "on_card"))) {
    setMethod(generic, signature, method, where = topenv())
  }
}

# An R6 class whose methods all forward to call_method(). A saved object carries its methods'
# bodies, so this keeps it working with whatever release opens it.
forwarding_class <- function(name, methods, fields) {
  forwarder <- function(method) {
    eval(bquote(function(...) call_method(self, .(method), ...)), topenv())
  }
  generator <- R6Class(
    name,
    public = sapply(setdiff(methods, "clone"), forwarder),
    private = fields,
    cloneable = FALSE,
    parent_env = topenv()
  )
  # R6 reserves the name for its own shallow copy.
  generator$public_methods$clone <- forwarder("clone")
  generator
}
