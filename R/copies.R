#' Copy between objects and cards
#'
#' Each copies its first argument into its second, which is resized and keeps its own type and
#' card. Both are matrices, or both vectors. Conversion to `"int"` truncates towards zero.
#'
#' @param cpu_in,gpu_in,cpu_out,gpu_out Objects made by [gpumat()], [gpuvec()] or their kin.
#' @return `NULL`, invisibly.
#' @examples
#' from <- as_cpumat(diag(2))
#' to <- gpumat(card(), type = "float")
#' cpu2gpu(from, to)
#' to
#' @export
cpu2gpu <- function(cpu_in, gpu_out) copy_object(check_reference(cpu_in), gpu_out, "gpu_out")

#' @rdname cpu2gpu
#' @export
gpu2cpu <- function(gpu_in, cpu_out) copy_object(check_reference(gpu_in), cpu_out, "cpu_out")

#' @rdname cpu2gpu
#' @export
cpu2cpu <- function(cpu_in, cpu_out) copy_object(check_reference(cpu_in), cpu_out, "cpu_out")

#' @rdname cpu2gpu
#' @export
gpu2gpu <- function(gpu_in, gpu_out) copy_object(check_reference(gpu_in), gpu_out, "gpu_out")

copy_object <- function(from, to, name) {
  set_value(check_reference(to, class(from)[1], name), from)
  invisible()
}

#' Which of fmlr's backends are available
#'
#' @return `fml_cpu()` is `TRUE`. `fml_gpu()` says whether a GPU is usable. `fml_mpi()` is `FALSE`,
#'   as fusemat has no `mpimat`.
#' @examples
#' if (fml_gpu()) card(0)
#' @export
fml_gpu <- function() is.null(card_problem(0L))

#' @rdname fml_gpu
#' @export
fml_cpu <- function() TRUE

#' @rdname fml_gpu
#' @export
fml_mpi <- function() FALSE
