# Distances, neighbours and Fourier transforms, in double unless a row says otherwise.

points <- function(n, d, type = "double") function() list(normal(n, d, type))

list(
  bench_row(
    "dist", "`dist`, 30000 x 64 (peer: `cdist`)", points(30000, 64), \(x) dist(x), c(best = 2)
  ),
  bench_row("dist_float", "`dist`, 30000 x 64, float", points(30000, 64, "float"), \(x) dist(x)),
  bench_row("dist_thin", "`dist`, 30000 x 3", points(30000, 3), \(x) dist(x)),
  bench_row("dist_wide", "`dist`, 10000 x 2000", points(10000, 2000), \(x) dist(x)),
  bench_row("dist_small", "`dist`, 501 x 13", points(501, 13), \(x) dist(x)),
  bench_row(
    "dist_manhattan", "`dist`, Manhattan, 10000 x 64",
    points(10000, 64), \(x) dist(x, "manhattan")
  ),
  bench_row(
    "neighbours", "10 neighbours among 200000 x 64, from and to R",
    function() list(as.matrix(normal(200000, 64))),
    function(x) lapply(fusemat::nearest_neighbours(x, 10), as.matrix), c(best = 2)
  ),
  bench_row(
    "neighbours_thin", "10 neighbours among 100000 x 3",
    points(100000, 3), \(x) fusemat::nearest_neighbours(x, 10)
  ),
  bench_row(
    "neighbours_wide", "10 neighbours among 20000 x 2000",
    points(20000, 2000), \(x) fusemat::nearest_neighbours(x, 10)
  ),
  bench_row(
    "nearest_centre", "Nearest of 128 centres, 1000000 x 96",
    function() list(normal(1000000, 96), normal(128, 96)),
    function(x, centres) fusemat::nearest_neighbours(centres, 1, x)
  ),
  bench_row("fft", "`fft`, 4096 x 4096, result in R", points(4096, 4096), \(x) fft(x)),
  bench_row("mvfft", "`mvfft`, 1009 x 10000, result in R", points(1009, 10000), \(x) mvfft(x)),
  bench_row(
    "convolve", "`convolve`, circular, 4096 x 4096",
    function() list(normal(4096, 4096), normal(4096, 4096)), \(x, y) convolve(x, y)
  )
)
