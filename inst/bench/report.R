# Turns records (one for each row and implementation) into tables.

peers_in <- function(group, peers) {
  jit <- endsWith(peers, "jit")
  switch(group,
    best = peers,
    eager = peers[!jit],
    jit = peers[jit],
    intersect(peers, group)
  )
}

# Rounded down, so that a missed target never reads as reached.
format_ratio <- function(ratio) {
  ifelse(is.na(ratio), "-", sprintf("%.2fx", floor(100 * ratio) / 100))
}

format_ms <- function(ms) ifelse(is.na(ms), "failed", trimws(formatC(ms, 3, format = "fg")))

table_rows <- function(...) sprintf("| %s |", paste(..., sep = " | "))

# One line of the table. A target is undecided while a peer that it names has no time.
summarise_row <- function(id, row, all_records) {
  records <- all_records[all_records$id == id, ]
  ours <- records[records$by == "fusemat", ][1, ]
  others <- records[records$by != "fusemat", ]
  peers <- stats::setNames(others$ms, others$by)
  if (!is.null(row$slower_of)) {
    timed <- all_records[all_records$by == "fusemat", ]
    peers["slower"] <- max(timed$ms[match(row$slower_of, timed$id)])
  }

  groups <- if (is.null(row$targets)) "best" else names(row$targets)
  ratios <- vapply(groups, function(group) {
    times <- peers[peers_in(group, names(peers))]
    if (length(times) > 0) min(times) / ours$ms else NA_real_
  }, 0)
  suffix <- ifelse(groups == "best", "", paste0(" ", groups))
  reached <- c(ratios >= row$targets, ours$collecting < row$max_collecting, ours$ms <= row$max_ms)
  data.frame(
    fusemat = format_ms(ours$ms),
    mean = format_ms(ours$mean_ms),
    collecting = if (is.na(ours$collecting)) "-" else sprintf("%.1f%%", 100 * ours$collecting),
    peak = paste(round(c(ours$peak_mb, others$peak_mb[others$by == "torch"])), collapse = " / "),
    peers = toString(paste(names(peers), format_ms(peers))),
    ratio = toString(format_ratio(ratios)),
    target = toString(c(
      sprintf("%gx%s", row$targets, suffix),
      sprintf("collecting < %g%%", 100 * row$max_collecting),
      sprintf("at most %g ms", row$max_ms)
    )),
    met = if (length(reached) == 0) "" else c("yes", "no", "?")[match(all(reached), c(1, 0, NA))]
  )
}

summarise <- function(rows, records) {
  ids <- intersect(names(rows), records$id)
  lines <- lapply(ids, function(id) summarise_row(id, rows[[id]], records))
  cbind(id = ids, do.call(rbind, lines))
}

print_report <- function(rows, records) {
  table <- summarise(rows, records)
  table <- table[c(setdiff(names(table), "peers"), "peers")]
  columns <- lapply(names(table), function(name) format(c(name, table[[name]])))
  failed <- records[records$error != "", ]
  writeLines(c(
    paste0(records$hardware[1], "; times in ms"),
    trimws(do.call(paste, columns)),
    sprintf("! %s, %s: %s", failed$id, failed$by, substr(failed$error, 1, 200)),
    sprintf("%d of %d targets met", sum(table$met == "yes"), sum(table$met != ""))
  ))
}

markdown_table <- function(rows, records) {
  table <- summarise(rows, records)
  table$id <- vapply(rows[table$id], `[[`, "", "label")
  cells <- lapply(table, function(text) gsub("|", "\\|", text, fixed = TRUE))
  software <- toString(unique(records$software))
  c(
    "", sprintf("Measured on %s, with %s.", records$hardware[1], software), "",
    "| Operation | ms | Mean | Collecting | Peak MB | Peers (ms) | Ratio | Target | Met |",
    "|---|--:|--:|--:|--:|---|--:|---|---|",
    do.call(table_rows, cells)
  )
}

# Replaces what stands between a page's two markers of that name.
replace_section <- function(page, name, lines) {
  markers <- sprintf("<!-- %s: %s -->", name, c("start", "end"))
  text <- readLines(page)
  at <- match(markers, text)
  if (anyNA(at) || at[1] > at[2]) stop(page, " needs the lines ", toString(markers), call. = FALSE)
  writeLines(c(text[seq_len(at[1])], lines, "", text[at[2]:length(text)]), page)
}

# The command line's values for `defaults`, whether it has each of `switches`, and its `files`.
parse_options <- function(defaults, usage, switches = character()) {
  args <- commandArgs(trailingOnly = TRUE)
  valued <- which(args %in% paste0("--", names(defaults)))
  opts <- replace(defaults, substring(args[valued], 3), args[valued + 1])
  rest <- args[setdiff(seq_along(args), c(valued, valued + 1))]
  opts$files <- setdiff(rest, sprintf("--%s", switches))
  if (anyNA(unlist(opts)) || any(startsWith(opts$files, "-"))) stop(usage, call. = FALSE)
  replace(opts, switches, sprintf("--%s", switches) %in% rest)
}
