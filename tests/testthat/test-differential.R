# FUSEMAT_PROGRAMS asks for a longer search.
programs <- as.integer(Sys.getenv("FUSEMAT_PROGRAMS", "150"))

expect_same_programs <- function(wrap, tolerance) {
  for (seed in sample.int(1e6, programs)) {
    problem <- withr::with_seed(seed, run_random_program(wrap, tolerance))
    expect(is.null(problem), paste0("The program of seed ", seed, " differs:\n", problem))
  }
}

for_each_card(function(card) {
  test_that("random programs give base R's results", {
    expect_same_programs(gpuarray, 1e-12)
  })

  test_that("so they do in float", {
    set.seed(2)
    expect_same_programs(as_float, 1e-5)
  })

  test_that("so they do on the paths of large data", {
    set.seed(3)
    local_paths(undo_records = TRUE, index_on_host = FALSE, store_shared = TRUE)
    local_paths(places_in_cells = TRUE)
    expect_same_programs(gpuarray, 1e-12)
  })
})
