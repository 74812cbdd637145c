# Streaming through a card whose memory is limited to a quarter of the data. There are no peers: a
# pass is measured against the slower of uploading the data and working on it on the card.

design <- function() normal(2^22, 256)
response <- function() drop(normal(2^22, 1))

# Runs f on streamed operands, under the limit.
streamed <- function(f) {
  function(x, ...) {
    device <- fusemat::card()
    device$set_memory_limit(device$stats()$memory_used + 8 * length(x) / 4)
    on.exit(device$set_memory_limit(Inf))
    f(fusemat::gputall(x, stream = TRUE), ...)
  }
}

gram <- function(x) crossprod(x)
fit <- function(x, y) lm.fit(x, y)$coefficients

list(
  bench_row("upload", "Upload, 2^22 x 256", \() list(as.matrix(design())), \(x) gpuarray(x)),
  bench_row("crossprod", "`crossprod` on the card, 2^22 x 256", \() list(design()), gram),
  bench_row("lm_fit", "`lm.fit` on the card, 2^22 x 256", \() list(design(), response()), fit),
  bench_row(
    "streamed_crossprod", "`crossprod` streamed in a quarter of the memory, 2^22 x 256",
    \() list(as.matrix(design())), streamed(gram), c(slower = 0.7),
    slower_of = c("tall/upload", "tall/crossprod")
  ),
  bench_row(
    "streamed_lm_fit", "`lm.fit` streamed in a quarter of the memory, 2^22 x 256",
    \() list(as.matrix(design()), as.vector(response())), streamed(fit), c(slower = 0.7),
    slower_of = c("tall/upload", "tall/lm_fit")
  )
)
