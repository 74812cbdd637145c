# Turns the records of analyses.R into tables and a chart.

# The targets are set for these. The others were written later, as a check on the tuning.
first_ten <- c(
  "gblup", "gp", "kmeans", "logistic", "mlp", "nmf", "pca", "pricing", "ridge", "sinkhorn"
)

# One row for each analysis, the ten first.
compare_analyses <- function(records) {
  names <- unique(records$name)
  names <- names[order(!names %in% first_ten, names)]
  of <- function(by, column) records[[column]][match(paste(names, by), paste(records$name, records$by))]
  data.frame(
    name = names, first = of("fusemat", "first"), whole = of("fusemat", "whole"),
    eager = of("eager", "whole"), compiled = of("compiled", "whole"),
    ratio = pmin(of("eager", "whole"), of("compiled", "whole")) / of("fusemat", "whole"),
    compute = of("fusemat", "compute"), eager_compute = of("eager", "compute"),
    peak = of("fusemat", "peak_mb"), eager_peak = of("eager", "peak_mb"),
    compiled_peak = of("compiled", "peak_mb"),
    base = of("base R", "whole"), host = of("host card", "whole")
  )
}

analyses_tables <- function(records) {
  x <- compare_analyses(records)
  ms <- function(seconds) format_ms(1000 * seconds)
  gb <- function(mb) sprintf("%.1f", mb / 1024)
  rows <- function(...) sprintf("| %s |", paste(..., sep = " | "))
  means <- function(ratios) {
    groups <- split(ratios, factor(x$name %in% first_ten, c(TRUE, FALSE)))
    format_ratio(vapply(groups, function(group) exp(mean(log(group))), 0))
  }
  mean_labels <- c("**Geometric mean, the first ten**", "**The other four**")
  machine <- function(by) toString(unique(records$hardware[records$by %in% by]))
  compute_ratio <- x$eager_compute / x$compute
  c(
    "", sprintf("Size large, in ms, on %s.", machine(c("fusemat", "eager"))), "",
    rows(
      "Analysis", "End to end", "PyTorch eager, compiled", "Ratio", "Compute only", "Eager",
      "Ratio", "First run", "Peak GB", "PyTorch's"
    ),
    paste0("|---", strrep("|--:", 9), "|"),
    rows(
      x$name, ms(x$whole), paste0(ms(x$eager), ", ", ms(x$compiled)), format_ratio(x$ratio),
      ms(x$compute), ms(x$eager_compute), format_ratio(compute_ratio), ms(x$first), gb(x$peak),
      paste0(gb(x$eager_peak), ", ", gb(x$compiled_peak))
    ),
    rows(mean_labels, "", "", means(x$ratio), "", "", means(compute_ratio), "", "", ""),
    "", sprintf("Size medium on the host card, in ms, on %s.", machine("base R")), "",
    rows("Analysis", "Host card", "Base R", "Ratio"), "|---|--:|--:|--:|",
    rows(x$name, ms(x$host), ms(x$base), format_ratio(x$base / x$host)),
    rows(mean_labels, "", "", means(x$base / x$host))
  )
}

# Bars on a scale of logarithms, from the line where both are equally quick, as lines of SVG.
analyses_chart <- function(records) {
  x <- compare_analyses(records)
  x <- x[order(!x$name %in% first_ten, -x$ratio), ]
  ticks <- 2^(floor(log2(min(x$ratio, 0.5))):ceiling(log2(max(x$ratio))))
  at <- function(ratio) 150 + 440 * log(ratio / ticks[1]) / log(max(ticks) / ticks[1])
  y <- 56 + 22 * seq_len(nrow(x)) + 14 * !x$name %in% first_ten
  bottom <- max(y) + 16
  label <- function(x, y, anchor, text) {
    sprintf("<text x='%.0f' y='%.0f' text-anchor='%s'>%s</text>", x, y, anchor, text)
  }
  wins <- x$ratio >= 1
  c(
    sprintf("<svg xmlns='http://www.w3.org/2000/svg' width='650' height='%d'", bottom + 30),
    "font-family='sans-serif' font-size='13'>", "<rect width='100%' height='100%' fill='white'/>",
    label(325, 24, "middle", "Whole analyses, end to end: fusemat's speed over PyTorch's"),
    label(325, 42, "middle", "(the quicker of eager and compiled)"),
    sprintf(
      "<path d='M%.0f 60V%d' stroke='%s'/>", at(ticks), bottom, ifelse(ticks == 1, "#000", "#ddd")
    ),
    label(at(ticks), bottom + 18, "middle", paste0(ticks, "x")),
    label(90, y + 5, "end", x$name),
    sprintf(
      "<path d='M%.0f %dH%.0f' stroke-width='15' stroke='%s'/>", at(1), y, at(x$ratio),
      ifelse(wins, "#2a6f97", "#c8553d")
    ),
    label(at(x$ratio) + ifelse(wins, 5, -5), y + 5, ifelse(wins, "start", "end"), format_ratio(x$ratio)),
    "</svg>"
  )
}
