# CRAN allows two cores. The limit is read when the package is loaded.
Sys.setenv(OMP_NUM_THREADS = 2)

library(testthat)
library(fusemat)

test_check("fusemat")
