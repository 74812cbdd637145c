for_each_card(function(card) {
  expect_glm <- function(x, y, family, ..., except = character(), tolerance = 1e-7) {
    want <- with_warnings(glm.fit(x, y, family = family, ...))
    got <- with_warnings(glm.fit(gpuarray(x), y, family = family, ...))
    info <- paste(family$family, family$link)
    expect_same_fit(got$value, want$value, tolerance, except, info)
    expect_setequal(setdiff(got$warnings, "NaNs produced"), setdiff(want$warnings, "NaNs produced"))
  }
  design <- function(n) cbind(one = 1, a = runif(n), b = runif(n))

  test_that("every family and link follows stats, with weights and an offset", {
    x <- design(60)
    mean <- c(x %*% c(2, 1, 0.5))
    positive <- rgamma(60, 20, 20 / mean)
    cases <- list(
      list(gaussian, positive, c("identity", "log", "inverse")),
      list(binomial, rbinom(60, 1, mean / 5), c("logit", "probit", "cauchit", "cloglog")),
      list(poisson, rpois(60, 3 * mean), c("log", "identity", "sqrt")),
      list(Gamma, positive, c("inverse", "log")), list(inverse.gaussian, positive, "1/mu^2"),
      list(quasibinomial, runif(60), "logit"), list(quasipoisson, positive, "log")
    )
    for (case in cases) {
      for (link in case[[3]]) {
        family <- case[[1]](link = link)
        expect_glm(x, case[[2]], family, weights = sample(3, 60, TRUE), offset = runif(60) / 100)
      }
    }
    expect_glm(x, positive, quasi(power(1 / 3), "mu^2"))
    expect_glm(x, positive, quasi())
    expect_glm(x[, -1], positive, Gamma("log"), intercept = FALSE, offset = x[, 2])
    skip_if_not_installed("MASS")
    expect_glm(x, rpois(60, mean), MASS::negative.binomial(2))
  })

  test_that("binomial responses are factors, flags, shares or counts", {
    x <- model.matrix(~ as.integer(agegp) + as.integer(alcgp), esoph)
    counts <- cbind(esoph$ncases, esoph$ncontrols)
    expect_glm(x, counts, binomial())
    expect_glm(x, counts[, 1] / rowSums(counts), binomial(), weights = rowSums(counts))
    expect_glm(x, counts[, 1] / rowSums(counts), binomial())
    expect_glm(x, esoph$tobgp, binomial())
    expect_glm(x, counts[, 1] > 2, binomial(), weights = rep_len(c(1, 0, 2), nrow(x)))
  })

  test_that("starting values and control follow stats", {
    x <- design(50)
    y <- rpois(50, 4)
    expect_glm(x, y, poisson(), start = c(1, 0, 0))
    expect_glm(x, y, poisson(), etastart = rep(1, 50), start = c(2, 0, 0))
    expect_glm(x, y, poisson(), mustart = y + 2, control = list(maxit = 2))
    trace <- function(x) {
      capture.output(invisible(glm.fit(x, y, family = poisson(), control = list(trace = TRUE))))
    }
    expect_identical(trace(gpuarray(x)), trace(x))
    expect_glm(x[, 0], y, poisson(), offset = x[, 2], except = "coefficients")
  })

  test_that("separation gives the estimates and warnings of stats", {
    x <- cbind(one = 1, dose = 1:20)
    expect_glm(x, rep(0:1, each = 10), binomial(), tolerance = 1e-4)
    x <- model.matrix(~ Sepal.Length + Petal.Width, iris)
    expect_glm(x, iris$Species == "setosa", binomial(), tolerance = 1e-4)
  })

  test_that("a step that leaves the valid region is halved as in stats", {
    x <- cbind(one = 1, dose = 0:9)
    y <- c(0, 0, 0, 0, 1, 0, 4, 9, 12, 20)
    expect_glm(x, y, poisson("identity"), start = c(3, 1), tolerance = 1e-6)
    expect_error(glm.fit(gpuarray(x), y, family = poisson("identity")), "supply starting values")
  })

  test_that("aliased and ill-conditioned designs follow stats on every path", {
    x <- design(80)
    aliased <- cbind(x[, 1:2], sum = x[, 1] + x[, 2], b = x[, 3])
    for (on in c(TRUE, FALSE)) {
      local_paths(cholesky_qr = on)
      expect_glm(aliased, rpois(80, 3), poisson(), except = c("qr", "R"))
      expect_glm(cbind(one = 1, as.matrix(longley[1:6])), longley$Employed, gaussian("log"))
    }
    expect_error(glm.fit(gpuarray(aliased), x[, 2], singular.ok = FALSE), "singular fit")
  })

  test_that("glm() on a data frame fits on the card, and its methods agree", {
    air <- transform(airquality, Month = factor(Month))
    fit <- function(method) {
      glm(Ozone ~ Wind + Month + offset(log(Temp)), poisson, air, na.action = na.exclude,
          method = method)
    }
    expect_gt(growth(card, "kernels", got <- fit(gpu_glm_fit)), 0)
    want <- fit("glm.fit")
    expect_same_fit(got, want, except = c("method", "control", "model", "terms", "formula"))
    uses <- function(model) {
      list(
        coef(summary(model)), anova(model, test = "Chisq"), residuals(model), hatvalues(model),
        predict(model, air[1:5, ], se.fit = TRUE), cooks.distance(model), drop1(model), AIC(model)
      )
    }
    expect_equal(uses(got), uses(want))
    withr::local_pdf(NULL)
    expect_silent(plot(got))
  })

  test_that("a large fit stays on the card, and can be summarised", {
    m <- cbind(1, random_matrix(20000, 10))
    colnames(m) <- letters[1:11]
    y <- rbinom(20000, 1, plogis(m %*% rnorm(11, sd = 0.3)))
    x <- gpuarray(m)
    expect_stays_on_card(card, m, got <- glm.fit(x, y, family = binomial()))
    expect_true(cpp_is_resident(got$fitted.values))
    want <- glm.fit(m, y, family = binomial())
    expect_same_fit(got, want, 1e-10)
    allow_fallback()
    table <- function(fit) back(coef(summary(structure(fit, class = c("glm", "lm")))))
    expect_equal(table(got), table(want))
  })

  test_that("bad input is named", {
    x <- gpuarray(design(10))
    y <- rep(0:1, 5)
    expect_error(glm.fit(x, y + 1, family = binomial()), "0 <= y <= 1")
    expect_error(glm.fit(x, y, family = "binomial"), "valid family object")
    expect_error(glm.fit(x, y, start = 1), "length of 'start'")
    expect_error(glm.fit(x, y, weights = -y), "negative weights")
    expect_error(glm.fit(x, y, weights = 0 * y), "no observations")
    expect_error(glm.fit(x, y, offset = 1:3), "'offset' must have 10 rows")
    expect_error(glm.fit(x, replace(y, 2, NA)), "in 'y'")
    expect_error(glm.fit(replace(x, 2, NA), y), "in 'x'")
    expect_error(glm.fit(replace(x, 2, NA), y, start = 1:3), class = "fusemat_not_finite_error")
    expect_error(glm.fit(x, y, offset = y / 0), "in 'offset'")
    expect_error(glm.fit(x, cbind(y, y)), "one column")
    expect_error(glm.fit(x, factor(y)), class = "fusemat_type_error")
  })
})
