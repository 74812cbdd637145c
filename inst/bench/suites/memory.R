# R cannot see card memory, so the card must ask for collections, and seldom. This has no peers.

card_bytes <- function() {
  cards <- fusemat::cards()
  cards$memory[cards$id == fusemat::card()$get_id()]
}

list(bench_row(
  "churn", "Ten times the card's memory through a loop, 1 GiB a step, without `gc()`",
  function() list(normal(16384, 8192), ceiling(10 * card_bytes() / 2^30)),
  function(a, steps) {
    for (step in seq_len(steps)) a <- fusemat::materialize(a * 0.5 + 1)
    a
  },
  max_collecting = 0.05
))
