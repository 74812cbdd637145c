#' fusemat: GPU matrices that run ordinary R code
#'
#' Wrap data in [gpuarray()] and ordinary R code runs on a [card()] with base R's answers.
#' [gpumat()] and [gpuvec()] make references that change in place. [fusemat-vocabulary] lists what
#' runs on the card, and `vignette("fusemat")` is a short tour.
#'
#' @section Options:
#' * `fusemat.card`: the card that `card()` gives: a GPU's number, `"host"` or a card.
#' * `fusemat.emulate`: `FALSE` keeps all matrix [products] off the int8 tensor cores.
#' * `fusemat.fallback`: what happens when a function has no card implementation and gets a
#'   downloaded copy. `"announce"`, the default, says so the first time the copy passes 16 MB;
#'   `"silent"` never does; `"error"` refuses.
#' * `fusemat.lazy`: `FALSE` computes every value at once, so that a warning such as
#'   "NaNs produced" comes from the call that caused it, not from the next read-back.
#' * `fusemat.mpi_timeout`: how many seconds a [rank][mpi_rank] waits for the others. The default
#'   is 1800.
#' * `fusemat.progress`: whether [glm.fit()], [kmeans()] and [gpu_nmf()] show their progress. By
#'   default they do in an interactive session, after two seconds.
#'
#' @section Errors:
#' Every error has class `fusemat_error`, and one for its cause: `fusemat_<cause>_error`.
#'
#' | Cause | When |
#' |---|---|
#' | `argument`, `shape`, `type`, `index` | An argument is wrong. |
#' | `singular`, `indefinite`, `not_finite` | A matrix cannot be solved or factorised. |
#' | `convergence` | An iteration failed. |
#' | `card` | There is no such card, or operands are on different cards. |
#' | `memory` | The card is full. Every object is intact. |
#' | `fallback` | The option `fusemat.fallback` forbids a download. |
#' | `fork`, `mpi` | A forked process cannot go on, or another rank failed. |
#' | `compile`, `opencl` | A [gpukernel()] did not compile, or did not run on the host card. |
#' | `device` | CUDA failed. Only after this can a GPU be unusable. |
#'
#' @section What attaching changes:
#' `colSums()`, `solve()`, `svd()` and others become S4 generics, as they do with Matrix, so that
#' both packages' methods work. Results for ordinary objects stay the same, except that an argument
#' that chooses the method, such as `b` of `solve()`, is always evaluated, so a function cannot pass
#' on a missing one there. If Matrix is attached after fusemat, its generics take over those names.
#' An error in an argument of one, as in `colSums(x + t(x))`, then keeps its text but not its class.
#'
#' @section R6 objects in other code:
#' A [gpumat()] or [gpuvec()] is an environment, so outside the [vocabulary][fusemat-vocabulary]
#' give functions `gpuarray(a)`, which copies nothing. Most refuse an environment, but `unlist()`
#' and `sapply()` leave it in a list, and `attr<-`, `class<-` and `structure()` alter the object.
#'
#' @section Saving and parallel workers:
#' [saveRDS()], [save()] and PSOCK clusters carry all three classes. An object returns to its own
#' card if the machine has it, and otherwise to `card()`. CUDA does not survive a fork, so in
#' [parallel::mclapply()] only the host card works once the parent has used a GPU.
#' @examples
#' x <- gpuarray(mtcars)
#' z <- scale(x)
#' eigen(crossprod(z) / (nrow(z) - 1))$values
#'
#' tryCatch(x %*% x, fusemat_shape_error = conditionMessage)
"_PACKAGE"

state <- new.env(parent = emptyenv())

# Where run-time compilation finds its headers, where it keeps its results, and the OpenCL worker.
kernel_folders <- function() {
  c(
    system.file("include", package = "fusemat", mustWork = TRUE),
    path.expand(file.path(tools::R_user_dir("fusemat", "cache"), "kernels")),
    system.file("bin", "fusemat-opencl", package = "fusemat")
  )
}

# Every S3 method for gpuarray serves gpumat and gpuvec too, unless they have their own.
share_methods_with_references <- function(package) {
  declared <- getNamespaceInfo(package, "S3methods")
  shared <- declared[, 2] == "gpuarray" & is.na(declared[, 4]) & declared[, 1] != "$"
  generics <- unlist(declared[shared, 1])
  for (class in c("gpumat", "gpuvec")) {
    for (generic in setdiff(generics, declared[declared[, 2] == class, 1])) {
      registerS3method(generic, class, paste0(generic, ".gpuarray"), package)
    }
  }
}

# Generics that R dispatches by S3 only from some version on.
register_recent_methods <- function() {
  recent <- list(
    "4.3.0" = list(
      chooseOpsMethod = function(x, y, mx, my, cl, reverse) TRUE, "%*%" = matrix_product
    ),
    "4.4.0" = list(crossprod = cross_product, tcrossprod = transposed_cross_product)
  )
  methods <- do.call(c, unname(recent[getRversion() >= names(recent)]))
  for (generic in names(methods)) {
    for (class in card_classes) {
      registerS3method(generic, class, methods[[generic]], baseenv())
    }
  }
}

# S4 dispatch replaces an error in an argument with a plain one, which handlers for its class then
# miss. So each generic first evaluates the arguments that dispatch would. It keeps the environment
# that holds the methods, which is that of Matrix's generic if Matrix came first.
keep_argument_errors <- function(package) {
  for (name in intersect(getGenerics(package), names(package))) {
    generic <- getGeneric(name, package = package[[name]]@package)
    chosen <- environment(generic)$.SigArgs[seq_len(environment(generic)$.SigLength)]
    forcing <- lapply(chosen, function(given) bquote(if (!missing(.(given))) .(given)))
    body <- as.call(c(quote(`{`), forcing, body(generic)))
    generic@.Data <- as.function(c(formals(generic), body), environment(generic))
    assign(name, generic, package)
  }
}
setLoadAction(keep_argument_errors)

.onLoad <- function(libname, pkgname) {
  share_methods_with_references(topenv())
  register_recent_methods()
  # The finalizer may come after R has unloaded the compiled code.
  reg.finalizer(state, function(state) try(cpp_shut_down(), silent = TRUE), onexit = TRUE)
}

.onUnload <- function(libpath) cpp_shut_down()
