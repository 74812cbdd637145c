# The functions in the table of a section of the help page.
listed_functions <- function(title) {
  source <- test_path("..", "..", "man", "fusemat-vocabulary.Rd")
  page <- if (file.exists(source)) {
    tools::parse_Rd(source)
  } else {
    tools::Rd_db("fusemat")[["fusemat-vocabulary.Rd"]]
  }
  tagged <- function(x, tag) Filter(function(part) identical(attr(part, "Rd_tag"), tag), x)
  section <- Find(function(part) unlist(part[[1]])[1] == title, tagged(page, "\\section"))
  cells <- tagged(section[[2]], "\\tabular")[[1]][[2]]
  vapply(c(tagged(cells, "\\code"), tagged(cells, "\\verb")), function(x) unlist(x)[1], "")
}

# The functions of other packages that fusemat has a method or a mask for.
implemented_functions <- function() {
  home <- asNamespace("fusemat")
  s3 <- getNamespaceInfo(home, "S3methods")
  others <- c("base", "stats", "utils", "graphics", "matrixStats")
  masks <- intersect(getNamespaceExports(home), unlist(lapply(others, getNamespaceExports)))
  generics <- c(unlist(s3[s3[, 2] == "gpuarray", 1]), getGenerics(home)@.Data, masks)
  setdiff(sub(".*::", "", generics), "$")
}

test_that("the help page lists every method and mask once, and nothing else", {
  skip_if_not_installed("matrixStats")
  listed <- c(listed_functions("On the card"), listed_functions("In R"))
  expect_setequal(listed, implemented_functions())
  expect_identical(listed[duplicated(listed)], character())
})

for_each_card(function(card) {
  test_that("every function listed as running on the card does so", {
    m <- crossprod(random_matrix(80, 40)) / 1000 + diag(40) / 2
    x <- gpuarray(m)
    v <- gpuarray(runif(1600))
    g <- gpuarray(rep_len(1:2, 1600))
    q <- qr(x)
    # The arguments of each function that does not simply take x.
    arguments <- list(
      "pmin pmax atan2 choose lchoose c cbind rbind crossprod %*% solve" = list(x, g[1:40]),
      "append" = list(0, v), "fft mvfft" = list(x[1:8, 1:8]), "convolve" = list(g[1:9], v[1:9]),
      "backsolve forwardsolve qr.solve kronecker %x% outer %o% diag<-" = list(x, v[1:40]),
      "beta lbeta dt pt dchisq pchisq dgamma pgamma ppois rep rep.int" = list(v, 2),
      "dbeta pbeta df pf" = list(v, 2, 3), "dbinom pbinom" = list(g, 2, v),
      "qnorm qlogis qexp summary" = list(v), "rep_len length<-" = list(v, 2000),
      "[[" = list(v, 2), "[<-" = list(v, g, value = 0), "[[<-" = list(v, 2, value = 0),
      "ifelse" = list(v, v, 0), "[" = list(v, g), "dpois" = list(g, v),
      "subset" = list(v, v > 0.5), "which" = list(v > 0.5), "tabulate" = list(g),
      "sweep" = list(x, 2, v[1:40]), "apply" = list(x, 1, sd), "rowsum" = list(v, g),
      "tapply" = list(v, g, mean), "Ops" = list(x, x), "qr.Q qr.R qr.X" = list(q),
      "qr.coef qr.fitted qr.resid qr.qy qr.qty" = list(q, x), "weighted.mean" = list(v, v),
      "mahalanobis" = list(x, v[1:40], x), "lm.fit glm.fit" = list(cbind(1, v), g),
      "lm.wfit" = list(cbind(1, v), g, v), "kmeans" = list(v, 2),
      "prcomp" = list(matrix(v, ncol = 4))
    )
    takers <- strsplit(names(arguments), " ")
    arguments <- `names<-`(rep(arguments, lengths(takers)), unlist(takers))
    members <- list(Ops = "+", Math = "exp", Summary = "max")
    for (name in c(listed_functions("On the card"), "det", "mad", "fivenum", "weighted.mean")) {
      f <- get(c(members[[name]], name)[1], mode = "function")
      given <- if (name %in% names(arguments)) arguments[[name]] else list(x)
      downloaded <- growth(card, "bytes_to_r", result <- outcome(withVisible(do.call(f, given))))
      expect(!result$failed && downloaded < 5000, paste(name, "failed or left the card"))
      expect(isTRUE(result$value$visible), paste(name, "does not print its result"))
    }
  })
})

test_that("margins and order work before and after Matrix and matrixStats", {
  others <- c("Matrix", "matrixStats")
  for (package in c(others, "callr")) skip_if_not_installed(package)
  run <- function(packages) {
    callr::r(args = list(packages), function(packages) {
      for (package in packages) library(package, character.only = TRUE, warn.conflicts = FALSE)
      results <- function(x) {
        halve <- function(v, by = 2) v / by
        lapply(FUN = as.vector, list(
          which(x > 1), apply(x, 1, mean), apply(x, 2, "halve"), sweep(x, 2, 1:2, "halve"),
          tapply(x, row(x), max), order(x), summary(x[, 1]), var(x), colVars(x), rowMedians(x)
        ))
      }
      m <- matrix(c(2, 1, 0, 1, 3, 1), 3)
      list(
        results(m), results(if ("fusemat" %in% packages) gpuarray(m) else m),
        which(Matrix(m, sparse = TRUE) > 1), apply(Matrix(m), 1, max), rowVars(m, rows = 1:2)
      )
    })
  }
  want <- run(others)
  expect_equal(run(c(others, "fusemat")), want)
  expect_equal(run(c("fusemat", others)), want)
})

test_that("the benchmarks' sweep has a case for every export and everything on the card", {
  bench <- system.file("bench", package = "fusemat", mustWork = TRUE)
  for (file in c("rows.R", "sweep/jobs.R")) source(file.path(bench, file), local = TRUE)
  cases <- source(file.path(bench, "sweep", "cases.R"), local = TRUE)$value
  swept <- unlist(lapply(names(cases), called_names, load_rows(bench)))
  exports <- grep("^[.]__", getNamespaceExports("fusemat"), value = TRUE, invert = TRUE)
  groups <- c("Ops", "Arith", "Compare", "Logic", "Math", "Summary")
  members <- unlist(lapply(groups, getGroupMembers, recursive = TRUE))
  # These compute nothing, or are transfers and users' kernels, which have suites of their own.
  exempt <- paste0(
    "^(SWEEP_|fml_|as_[cg]pu|[cg]pu(2cpu|mat|vec|kernel)|cpu2|card|opencl_|materialize|",
    "mpi_|local_rows|fusemat_status)"
  )
  wanted <- setdiff(c(listed_functions("On the card"), exports, members), groups)
  forgotten <- setdiff(wanted, c(swept, listed_functions("In R")))
  expect_identical(grep(exempt, forgotten, value = TRUE, invert = TRUE), character())
})
