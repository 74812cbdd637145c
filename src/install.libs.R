# Installs the shared library, the notes of configure, and the OpenCL worker if it was built.
install_files <- function(files, folder) {
  folder <- file.path(R_PACKAGE_DIR, folder)
  for (file in files[file.exists(files)]) {
    dir.create(folder, recursive = TRUE, showWarnings = FALSE)
    # A running process may be using the old file.
    unlink(file.path(folder, file))
    stopifnot(file.copy(file, folder))
  }
}

install_files(c(paste0("fusemat", SHLIB_EXT), "symbols.rds"), paste0("libs", R_ARCH))
install_files("build.dcf", ".")
install_files("fusemat-opencl", "bin")
