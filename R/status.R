#' What was built, and which card is in use
#'
#' `fusemat_status()` says what this installation was built with, which NVIDIA driver and cards the
#' machine has and, if a GPU is not in use, why not and what to do about it. It is the thing to
#' paste into a bug report.
#'
#' @param x The result of `fusemat_status()`.
#' @param ... Ignored.
#' @return A list that prints as a report. What is unknown or absent is `NA`.
#'
#' | Element | Content |
#' |---|---|
#' | `version` | fusemat's version. |
#' | `cuda`, `architectures` | The toolkit's version, and the compute capabilities built for. |
#' | `float_blas`, `opencl` | Whether the host card has single-precision BLAS, and OpenCL support. |
#' | `driver`, `driver_cuda` | The driver's version, and the latest CUDA that it runs. |
#' | `cards` | As from [cards()]. |
#' | `in_use` | The `id` of the default card. |
#' | `kernel_cache` | The folder of compiled kernels, which may be deleted at any time. |
#' | `environment` | The variables set that hide GPUs or change the precision of products. |
#' | `problem`, `advice` | Why no GPU is in use, and what to do. |
#' @examples
#' fusemat_status()
#' @export
fusemat_status <- function() {
  fields <- c("cuda", "architectures", "float_blas", "no_cuda")
  built <- read.dcf(system.file("build.dcf", package = "fusemat", mustWork = TRUE), fields)[1, ]
  # In a forked child, or after a fault, CUDA does not answer.
  unless_refused <- function(value, otherwise) tryCatch(value, fusemat_error = \(error) otherwise)
  found <- unless_refused(cpp_cards(), list(cpp_card_open(host_id)))
  in_use <- unless_refused(suppressMessages(default_card_id()), NA_integer_)
  variables <- Sys.getenv(telling_variables, NA)
  problem <- why_no_gpu(built[["no_cuda"]])
  structure(class = "fusemat_status", list(
    version = getNamespaceVersion("fusemat")[[1]],
    cuda = built[["cuda"]],
    architectures = built[["architectures"]],
    float_blas = !is.na(built[["float_blas"]]),
    opencl = nzchar(kernel_folders()[3]),
    driver = driver_version(),
    driver_cuda = if (length(found) > 1) cuda_version(found[[1]]$driver) else NA_character_,
    cards = card_table(found),
    in_use = in_use,
    kernel_cache = kernel_folders()[2],
    environment = variables[!is.na(variables)],
    problem = problem,
    advice = advice_on(problem)
  ))
}

telling_variables <- c(
  "CUDA_VISIBLE_DEVICES", "NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
  "CUBLAS_EMULATE_DOUBLE_PRECISION"
)

driver_version <- function(file = "/proc/driver/nvidia/version") {
  line <- if (file.exists(file)) readLines(file, 1) else character()
  regmatches(line, regexpr("[0-9]{3,}([.][0-9]+)+", line))[1]
}

why_no_gpu <- function(no_cuda) {
  if (!is.na(no_cuda)) {
    return(paste("fusemat was built without CUDA, as", no_cuda))
  }
  id <- tryCatch(card_id(getOption("fusemat.card", 0L)), fusemat_card_error = identity)
  problem <- if (inherits(id, "error")) id else card_problem(max(id, 0L))
  if (!is.null(problem)) {
    conditionMessage(problem)
  } else if (id == host_id) {
    "the option fusemat.card chooses the host"
  } else if (is.null(getOption("fusemat.card")) && identical(state$default_card, host_id)) {
    "GPU 0 works now, but did not when the default card was chosen"
  } else {
    NA_character_
  }
}

# The first row whose pattern the problem matches applies.
remedies <- c(
  "built without CUDA" =
    "Install the CUDA toolkit, 12.0 or later, and reinstall fusemat with --with-cuda among the
    configure arguments. CUDA_HOME names a toolkit in an unusual place.",
  "no NVIDIA driver" =
    "Install NVIDIA's driver, so that nvidia-smi lists the GPU. A container must be given the GPU,
    as by docker run --gpus all.",
  "driver is too old" = "Update the driver, or reinstall fusemat with a toolkit that it supports.",
  "not built for GPU" = "Reinstall fusemat on this machine. GPUs before Turing need CUDA 12.",
  "no CUDA-capable device" =
    "Check that nvidia-smi lists a GPU, that CUDA_VISIBLE_DEVICES does not hide it and, on a
    cluster, that the job asked for one.",
  "forked" = "Use parallel::makeCluster() in place of mclapply().",
  "out of memory|busy" = "Another process holds the GPU; nvidia-smi says which.",
  "has faulted" = "Restart R. If a kernel of your own ran last, check its indices.",
  "the last is GPU|a card must be|chooses the host|works now" =
    "Set options(fusemat.card = 0), or to another GPU that cards() lists.",
  "." = "Check that nvidia-smi runs. After a driver update, restart the machine."
)

advice_on <- function(problem) {
  applies <- vapply(names(remedies), grepl, NA, problem)
  gsub("\\s+", " ", unname(remedies[applies][1]))
}

#' @rdname fusemat_status
#' @export
print.fusemat_status <- function(x, ...) {
  yes_no <- function(flag) if (flag) "yes" else "no"
  driver <- c(x$driver, if (!is.na(x$driver_cuda)) paste("for CUDA up to", x$driver_cuda))
  cards <- sprintf(
    "%s: %s, %.1f GB%s%s", vapply(x$cards$id, card_name, ""), x$cards$name, x$cards$memory / 2^30,
    ifelse(x$cards$id == host_id, "", sprintf(", capability %.1f", x$cards$capability)),
    ifelse(x$cards$id %in% x$in_use, " (in use)", "")
  )
  lines <- c(
    Version = sprintf("fusemat %s on R %s", x$version, getRversion()),
    CUDA = if (is.na(x$cuda)) "no" else paste0(x$cuda, ", for architectures ", x$architectures),
    `Float BLAS` = yes_no(x$float_blas),
    OpenCL = yes_no(x$opencl),
    Driver = if (all(is.na(driver))) "none found" else toString(driver[!is.na(driver)]),
    `names<-`(cards, rep("Card", length(cards))),
    `Kernel cache` = x$kernel_cache,
    Environment = if (length(x$environment) > 0) {
      toString(sprintf("%s=\"%s\"", names(x$environment), x$environment))
    },
    if (!is.na(x$problem)) c(`No GPU in use` = x$problem, `What to do` = x$advice)
  )
  writeLines(formatDL(names(lines), lines, indent = 17, width = max(60, getOption("width"))))
  invisible(x)
}
