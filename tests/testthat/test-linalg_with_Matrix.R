test_that("linear algebra shares its generics with Matrix, whichever is attached first", {
  skip_if_not_installed("Matrix")
  a <- positive_definite(4)
  b <- c(3, 1, 4, 1)
  # Each of these reaches a generic that both packages have methods for.
  use <- function(x, b) {
    diag(x) <- diag(x) + 1
    list(
      norm(x), norm(x, "F"), rcond(x), det(x), isSymmetric(x), chol(x), chol2inv(chol(x)), solve(x),
      solve(x, b), kronecker(x, x), qr.R(qr(x)), qr.coef(qr(x), b), svd(x)$d, eigen(x)$values
    )
  }
  want <- lapply(use(a, b), as.vector)
  for (packages in list(c("Matrix", "fusemat"), c("fusemat", "Matrix"))) {
    got <- callr::r(function(packages, use, a, b) {
      for (package in packages) library(package, character.only = TRUE)
      environment(use) <- globalenv()
      options(fusemat.card = "host", fusemat.fallback = "error")
      results <- list(use(a, b), use(Matrix(a), b), use(gpuarray(a), b), use(gpumat(a), b))
      options(fusemat.fallback = "silent")
      mixed <- list(solve(Matrix(a), gpuarray(b)), solve(gpuarray(a), Matrix(b)))
      lapply(c(results, list(mixed)), lapply, as.vector)
    }, list(packages, `environment<-`(use, baseenv()), a, b), timeout = 120)
    for (results in got[1:4]) expect_equal(results, want)
    expect_equal(got[[5]], rep(list(solve(a, b)), 2))
  }
})
