# Turns the records of analyses.R into tables and a chart.

# The targets are set for these. The others were written later, as a check on the tuning.
first_ten <- c(
  "gblup", "gp", "kmeans", "logistic", "mlp", "nmf", "pca", "pricing", "ridge", "sinkhorn"
)

# One row for each analysis, the ten first.
compare_analyses <- function(records) {
  names <- unique(records$name)
  names <- names[order(!names %in% first_ten, names)]
  keys <- paste(records$name, records$by)
  of <- function(by, column) records[[column]][match(paste(names, by), keys)]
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

in_ms <- function(seconds) format_ms(1000 * seconds)

# The geometric means of the first ten and of the others, where there are any.
mean_ratios <- function(names, ratios) {
  labels <- c("**Geometric mean of the first ten**", "**Of the others**")
  groups <- split(ratios, factor(labels[2 - names %in% first_ten], labels), drop = TRUE)
  vapply(groups, function(group) format_ratio(exp(mean(log(group)))), "")
}

gpu_table <- function(x, machine) {
  gb <- function(mb) sprintf("%.2f", mb / 1024)
  compute_ratio <- x$eager_compute / x$compute
  means <- mean_ratios(x$name, x$ratio)
  c(
    "", sprintf("Size large, in ms, on %s.", machine), "",
    table_rows(
      "Analysis", "End to end", "PyTorch eager, compiled", "Ratio", "Compute only", "Eager",
      "Ratio", "First run", "Peak GB", "PyTorch's"
    ),
    paste0("|---", strrep("|--:", 9), "|"),
    table_rows(
      x$name, in_ms(x$whole), paste0(in_ms(x$eager), ", ", in_ms(x$compiled)),
      format_ratio(x$ratio), in_ms(x$compute), in_ms(x$eager_compute), format_ratio(compute_ratio),
      in_ms(x$first), gb(x$peak), paste0(gb(x$eager_peak), ", ", gb(x$compiled_peak))
    ),
    table_rows(names(means), "", "", means, "", "", mean_ratios(x$name, compute_ratio), "", "", "")
  )
}

host_table <- function(x, machine) {
  means <- mean_ratios(x$name, x$base / x$host)
  c(
    "", sprintf("Size medium on the host card, one run each, in ms, on %s.", machine), "",
    table_rows("Analysis", "Host card", "Base R", "Ratio"), "|---|--:|--:|--:|",
    table_rows(x$name, in_ms(x$host), in_ms(x$base), format_ratio(x$base / x$host)),
    table_rows(names(means), "", "", means)
  )
}

# The tables that have records, named after their sections of the page.
analyses_tables <- function(records) {
  section <- function(table, by) {
    own <- records[records$by %in% by, ]
    if (nrow(own) > 0) table(compare_analyses(own), toString(unique(own$hardware)))
  }
  Filter(length, list(
    "gpu analyses" = section(gpu_table, c("fusemat", "eager", "compiled")),
    "host analyses" = section(host_table, c("base R", "host card"))
  ))
}

# Bars on a scale of logarithms, from the line where both are equally quick, as lines of SVG.
analyses_chart <- function(records) {
  x <- compare_analyses(records)
  x <- x[!is.na(x$ratio), ]
  x <- x[order(!x$name %in% first_ten, -x$ratio), ]
  ticks <- 2^(floor(log2(min(x$ratio, 0.5))):ceiling(log2(max(x$ratio))))
  at <- function(ratio) 150 + 440 * log(ratio / ticks[1]) / log(max(ticks) / ticks[1])
  y <- 56 + 22 * seq_len(nrow(x)) + 14 * !x$name %in% first_ten
  bottom <- max(y) + 16
  label <- function(x, y, anchor, text) {
    sprintf("<text x='%.0f' y='%.0f' text-anchor='%s'>%s</text>", x, y, anchor, text)
  }
  wins <- x$ratio >= 1
  ends <- at(x$ratio) + ifelse(wins, 5, -5)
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
    label(ends, y + 5, ifelse(wins, "start", "end"), format_ratio(x$ratio)),
    "</svg>"
  )
}
