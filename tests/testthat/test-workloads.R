for_each_card(function(card) {
  test_that("the workloads give base R's results without leaving the card", {
    skip_if_not_installed("callr")
    script <- system.file("bench", "workloads", "run.R", package = "fusemat", mustWork = TRUE)
    profile <- withr::local_tempfile(lines = sprintf("options(fusemat.card = %d)", card$get_id()))
    run <- callr::rscript(
      script, c("--size", "small"),
      user_profile = TRUE, env = c(callr::rcmd_safe_env(), R_PROFILE_USER = profile),
      show = FALSE, fail_on_status = FALSE, stderr = "2>&1", timeout = 300
    )
    expect_match(run$stdout, "14 passed, 0 failed")
  })
})
