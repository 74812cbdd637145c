# The rules that join blocks, on data that strains them. test-tall.R has the ordinary cases.
for_each_card(function(card) {
  for (kind in names(tall_kinds(card))) {
    tall <- tall_kinds(card)[[kind]]
    named_after <- function(text) paste0(text, ", ", kind)

    test_that(named_after("joining blocks costs no digits when the mean is large"), {
      x <- far_from_zero(90, 4)
      expect_close(cov(tall(x$far)), stats::cov(x$near), 1e-14)
      expect_close(prcomp(tall(x$far))$sdev, prcomp(x$near)$sdev, 1e-14)
      gaps <- c(1:3, sample(length(x$far), 40))
      x$far[gaps] <- x$near[gaps] <- NA
      for (use in c("complete", "pairwise", "everything")) {
        got <- cor(tall(x$far), x$far[, 2:3], use)
        expect_close(got, suppressWarnings(stats::cor(x$near, x$near[, 2:3], use)), 1e-14)
      }
      constant <- cbind(0.1, c(NA, 1:29))
      for (use in c("complete", "pairwise")) {
        expect_warning(expect_true(is.na(cor(tall(constant), use = use)[1, 2])), "is zero")
      }
      expect_error(cor(tall(constant), method = "spearman"), "not available for a tall")
    })

    test_that(named_after("regressions keep the accuracy and the rank of a QR"), {
      x <- cbind(one = 1, as.matrix(longley[1:3]), twice = 2 * longley$GNP, year = longley$Year)
      rownames(x) <- NULL
      y <- cbind(a = longley$Employed, b = longley$Population)
      weights <- c(0, 0, 0, 1:13)
      compact <- c("qr", "effects")
      expect_same_fit(lm.fit(tall(x), y), lm.fit(x, y), except = compact)
      expect_same_fit(lm.wfit(x, tall(y), weights), lm.wfit(x, y, weights), except = compact)
    })

    test_that(named_after("a GLM has the deviance, AIC, warnings and covariance of stats"), {
      x <- cbind(one = 1, a = runif(40), b = runif(40))
      y <- rgamma(40, 5)
      cases <- list(
        list(y, family = gaussian(), weights = runif(40)),
        list(y, family = Gamma("log"), weights = c(0, 0, 0, runif(37)), offset = x[, 2]^2),
        list(y, family = inverse.gaussian("log"), start = c(1, 0, 0)),
        list(cbind(round(y), 3.5), family = binomial()),
        list(factor(x[, 2] > 0.5), family = binomial())
      )
      for (case in cases) {
        got <- with_warnings(do.call(glm.fit, c(list(tall(x)), case)))
        want <- with_warnings(do.call(glm.fit, c(list(x), case)))
        expect_same_fit(got$value, want$value, 1e-5, c("qr", "effects", "R"))
        expect_identical(got$warnings, want$warnings)
        expect_close(chol2inv(got$value$R), chol2inv(want$value$R), 1e-4)
      }
    })

    test_that(named_after("starts and factors do not depend on the blocks"), {
      x <- base::matrix(runif(24), 8)[sample(8, 50, TRUE), ]
      fits <- function(wrap) {
        withr::with_seed(1, lapply(FUN = back, c(
          kmeans(wrap(x), 4, 30, nstart = 3), gpu_nmf(wrap(x), 2, 12, 0)
        )))
      }
      expect_equal(fits(tall), fits(gpuarray))
    })
  }

  test_that("streamed fits upload the data as often as the manual says", {
    m <- random_matrix(3000, 40)
    x <- gputall(m, card, stream = TRUE, block_rows = 1000)
    y <- rnorm(3000)
    passes <- function(code) floor(growth(card, "bytes_from_r", code) / (8 * length(m)))
    expect_identical(passes(cov(x)), 1)
    expect_identical(passes(prcomp(x)), 1)
    expect_identical(passes(lm.fit(x, y)), 1)
    expect_lte(passes(fit <- glm.fit(x, y)), fit$iter + 3)
    expect_identical(passes(fit <- suppressWarnings(kmeans(x, m[1:2, ], 3))), 5)
  })
})
