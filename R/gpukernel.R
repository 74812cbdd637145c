#' Your own kernels, in CUDA C++ or OpenCL C
#'
#' `gpukernel()` compiles a kernel and returns a function that launches it. CUDA C++ runs on a GPU.
#' OpenCL C runs there too, and on the host card through any device in `opencl_devices()`. Compiled
#' kernels are cached. `vignette("kernels", "fusemat")` has worked examples.
#'
#' @section Arguments of a launch:
#' The function has the kernel's own parameters, and returns its first written argument invisibly.
#'
#' | Parameter | Takes |
#' |---|---|
#' | `const` pointer | An object of that type on the kernel's card; or R data, which are converted |
#' | Other pointer | A [gpumat()] or [gpuvec()] of that type on that card, which changes in place |
#' | `__local` pointer | The number of elements for each group |
#' | Scalar | A single number that fits the type |
#'
#' Pointers are to `int`, `unsigned int`, `float` or `double`, and matrices are column-major. A
#' launch changes no other object, and a `const` pointer sees the value from before the launch even
#' if the same object is written. Kernels see `NA` as NaN, or as the least `int`.
#'
#' @section Size of a launch:
#' * `.global`: the number of work items, in one to three dimensions. The default is the length of
#'   the first written argument, or its rows and columns if the kernel uses two dimensions.
#' * `.local`: the work items in a group (CUDA's block). The default has up to 256.
#' * `.groups`: the number of groups (CUDA's grid), instead of `.global`.
#' * `.shared`: the bytes of CUDA's `extern __shared__` memory.
#'
#' OpenCL C runs exactly `.global` work items. If the kernel uses groups, `.local` must divide that,
#' and a default `.global` is rounded up. CUDA C++ runs whole blocks, so a kernel must test its
#' bounds; for one with no integer parameter the default `.local` divides `.global`.
#'
#' @section OpenCL C on each card:
#' A GPU runs OpenCL C 1.2 with scalar types, local memory, barriers, atomics and the common
#' mathematical functions. It refuses vector types, images, `half`, asynchronous copies, sub-groups
#' and pipes. The host card runs whatever its device does, in a separate process and on copies of
#' the arguments, so give each launch plenty to do. Both accept `sign()` of an integer, and
#' `__local` arrays in inner blocks.
#'
#' @section When a kernel fails:
#' A `fusemat_compile_error` carries the compiler's log, with the source's own line numbers.
#'
#' Indices are not checked. On the host card a kernel that faults, or writes just outside an
#' argument, gives a `fusemat_device_error` and changes nothing; one that never ends can be
#' interrupted. On a GPU a stray write may change other objects there. A fault is reported when the
#' card is next waited for, and that GPU is then lost until R restarts. R and the host's objects
#' survive either.
#'
#' @param source Source text as a string or as lines, the path of a file, or a connection, such as
#'   `file(path, encoding = "UTF-16")`. At most 16 MB. It may not `#include` files of your own; join
#'   their lines instead.
#' @param name The kernel, if there are several. A CUDA template needs its arguments, as in
#'   `"scale<float>"`.
#' @param card A [card()], a GPU's number or `"host"`. The default is `card()`, or the host if
#'   `device` is given.
#' @param defines A named list of macros, as a compiler's `-D` gives: numbers, or text such as a
#'   type's name. Whole numbers become integer constants.
#' @param device On the host card, an `id` from `opencl_devices()`. The default is the first GPU
#'   there, or else the first device.
#' @return `gpukernel()` gives a function. `opencl_devices()` gives a data frame with a row for each
#'   device of each platform, with `clock` in MHz and memory in bytes; without a runtime it has no
#'   rows, and a message says what to install.
#' @seealso [fuse()] for element-wise functions written in R.
#' @examples
#' opencl_devices()[c("id", "name", "type")]
#'
#' if (fml_gpu() || nrow(opencl_devices()) > 0) {
#'   add <- gpukernel("
#'     __kernel void add(__global const float* a, __global const float* b, __global float* sum) {
#'       size_t i = get_global_id(0);
#'       sum[i] = a[i] + b[i];
#'     }")
#'   total <- gpuvec(card(), 3, type = "float")
#'   add(1:3, c(10, 20, 30), total)
#'   total
#' }
#' @export
gpukernel <- function(source, name = NULL, card = NULL, defines = list(), device = NULL) {
  text <- kernel_text(source, defines)
  if (!is.null(name) && !is_string(name)) abort("argument", "`name` must be a single string")
  id <- if (is.null(card) && !is.null(device)) host_id else card_id(card)
  if (!is.null(device) && id != host_id) {
    abort("card", "`device` is an OpenCL device, which only the host card uses")
  }
  cpp_card_open(id)
  device <- if (is.null(device)) -1L else check_offset(device, .Machine$integer.max)
  launcher(cpp_kernel(list(text, paste0("", name), id, as.integer(device))))
}

# Everything that a launch checks is checked in compiled code, to keep it quick.
launcher <- function(pointer) {
  parameters <- cpp_kernel_signature(pointer)$name
  body <- bquote(splice = TRUE, invisible(.Call(
    `_fusemat_cpp_kernel_launch`, .kernel, list(..(lapply(parameters, as.name))), ...length(),
    .global, .local, .groups, .shared
  )))
  arguments <- c(
    sapply(parameters, function(name) NULL, simplify = FALSE),
    formals(function(..., .global = NULL, .local = NULL, .groups = NULL, .shared = 0) NULL)
  )
  home <- list2env(list(.kernel = pointer), parent = topenv())
  structure(as.function(c(arguments, body), home), class = c("gpukernel", "function"))
}

#' @export
print.gpukernel <- function(x, ...) {
  about <- cpp_kernel_signature(environment(x)$.kernel)
  forms <- c(scalar = "%s %s", read = "const %s* %s", written = "%s* %s", local = "local %s* %s")
  parameters <- sprintf(forms[about$use], about$type, about$name)
  cat("# gpukernel ", about$kernel, "(", toString(parameters), ")\n", sep = "")
  invisible(x)
}

# Compiled code calls this for data that are not a plain vector or matrix. They come in a list.
kernel_input <- function(boxed, name) {
  x <- boxed[[1]]
  tryCatch(
    if (inherits(x, "float32")) from_float32(x) else as_operand(x),
    fusemat_type_error = function(error) {
      abort("type", "`", name, "` must hold numbers: ", sub("^`x`", "it", conditionMessage(error)))
    }
  )
}

#' @rdname gpukernel
#' @export
opencl_devices <- function() {
  found <- tryCatch(cpp_opencl_devices(), fusemat_opencl_error = function(error) {
    message(conditionMessage(error))
  })
  if (is.null(found)) {
    return(data.frame(id = integer(), name = character(), type = character()))
  }
  cbind(id = seq_along(found) - 1L, do.call(rbind, lapply(found, as.data.frame)))
}
