# A check may use two cores. OpenMP and the BLAS read their limits as R starts, so the tests need a
# new process.
Sys.setenv(OMP_NUM_THREADS = 2, OPENBLAS_NUM_THREADS = 2)
tests <- "library(testthat); library(fusemat); test_check('fusemat')"
quit(status = system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(tests))))
