client_source <- "
#include <fusemat.h>

SEXP describe(SEXP x) {
  fusemat_buffer b;
  PROTECT(fusemat_read(x, &b));
  SEXP about = Rf_allocVector(REALSXP, 6);
  double facts[] = {b.type, b.rows, b.cols, b.card, b.data != NULL, b.stream != NULL};
  for (int i = 0; i < 6; ++i) REAL(about)[i] = facts[i];
  UNPROTECT(1);
  return about;
}

SEXP add_to(SEXP y, SEXP x) {
  fusemat_buffer to, from;
  fusemat_write(y, &to);
  PROTECT(fusemat_read(x, &from));
  for (long long i = 0; i < to.rows * to.cols; ++i)
    ((double*)to.data)[i] += ((double*)from.data)[i];
  UNPROTECT(1);
  return R_NilValue;
}"

test_that("another package reaches buffers through the C header", {
  skip_if_not_installed("callr")
  compiler <- sub(" .*", "", callr::rcmd("config", "CC")$stdout)
  skip_if_not(all(nzchar(Sys.which(c("make", trimws(compiler))))), "there is no C compiler")
  library <- withr::local_tempdir()
  package <- file.path(withr::local_tempdir(), "client")
  dir.create(file.path(package, "src"), recursive = TRUE)
  fields <- list(Package = "client", Version = "1.0", Imports = "fusemat", LinkingTo = "fusemat")
  write.dcf(fields, file.path(package, "DESCRIPTION"))
  writeLines("useDynLib(client)", file.path(package, "NAMESPACE"))
  writeLines(client_source, file.path(package, "src", "client.c"))
  # The library alone needs none of R's tools for help pages.
  flags <- c("--libs-only", "--no-staged-install", "--no-test-load")
  built <- callr::rcmd("INSTALL", c(flags, "-l", library, package), stderr = "2>&1")
  lacks_tool <- grepl("not found|cannot find -l", built$stdout)
  skip_if(built$status != 0 && lacks_tool, paste("a build tool is missing:", built$stdout))
  expect(built$status == 0, built$stdout)
  dyn.load(file.path(library, "client", "libs", "client.so"))
  client <- function(name, ...) .Call(name, ..., PACKAGE = "client")

  for (card in test_cards()) {
    id <- card$get_id()
    pending <- gpuarray(matrix(1:6, 2), "float", card) * 2
    expect_identical(client("describe", pending), c(2, 2, 3, id, 1, id >= 0))
  }
  withr::local_options(fusemat.card = "host")
  y <- gpuvec(c(1, 2))
  earlier <- y * 10
  client("add_to", y, c(5, 5))
  client("add_to", y, y)
  expect_identical(y$to_robj(), c(12, 14))
  expect_identical(back(earlier), c(10, 20))
  expect_error(client("add_to", earlier, y), class = "fusemat_type_error")
})
