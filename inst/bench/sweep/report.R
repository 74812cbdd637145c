# What the sweep found, worst first, with one line for each case.

least_ratio <- 0.9
# Sorting's logarithm and the caches' size allow for this much.
most_growth <- 1.5
# Below this, a call's fixed cost is most of its time.
least_ms <- 0.1

# Some functions refuse logicals or ints, as their originals do.
excuses <- "out of time|cannot be logical|must be numeric|must have type"

label_of <- function(code) substr(sub("^suite[(]'(.*)'[)].*", "\\1", code), 1, 44)

# The cases that have a `bad` job, in rising order of their least `score`.
print_section <- function(title, jobs, bad, score, text, most = Inf) {
  chosen <- which(bad)[order(score[which(bad)])]
  cases <- factor(jobs$code[chosen], unique(jobs$code[chosen]))
  lines <- vapply(split(paste(jobs$variant, text)[chosen], cases), toString, "")
  cat(sprintf("\n%s: %d of %d cases\n", title, length(lines), length(unique(jobs$code))))
  writeLines(utils::head(paste0(label_of(names(lines)), rep(": ", length(lines)), lines), most))
}

print_findings <- function(jobs) {
  large <- jobs[jobs$variant == "large", ]
  large <- large[match(jobs$code, large$code), ]
  ms <- paste0(ifelse(jobs$note == "estimated", "~", ""), signif(jobs$ms, 2))
  ratio <- jobs$peer_ms / jobs$ms
  beside <- sprintf("%.2fx (%s)", ratio, ms)
  tenfold <- jobs$variant == "tenfold"
  work <- ifelse(tenfold, ifelse(jobs$dense, 10^1.5, 10), 1)
  time <- jobs$ms / pmax(large$ms, least_ms) / work
  memory <- jobs$peak / pmax(large$peak, 2^26) / 10

  print_section("Failed", jobs, is.na(jobs$ms) & !grepl(excuses, jobs$note), seq_along(ms),
                substr(jobs$note, 1, 60))
  print_section("Time grows faster than the job (factor, ms)", jobs,
                time > ifelse(tenfold, most_growth, 4), -time, sprintf("%.1f (%s)", time, ms))
  print_section("Memory grows faster than the job (factor)", jobs, tenfold & memory > most_growth,
                -memory, signif(memory, 2))
  print_section(sprintf("Large, and under %gx of the peer (ms)", least_ratio), jobs,
                jobs$variant != "tiny" & jobs$ms > least_ms & ratio < least_ratio, ratio, beside)
  print_section("Slowest on tiny input (ms)", jobs, jobs$variant == "tiny" & jobs$ms > least_ms &
                  ratio < least_ratio, ratio, beside, 15)
  cat(sprintf(
    "\n%d jobs, %d out of time, %d with a peer's time; geometric mean of the large ones %.2fx\n",
    nrow(jobs), sum(jobs$note == "out of time"), sum(!is.na(ratio)),
    exp(mean(log(ratio[jobs$variant != "tiny"]), na.rm = TRUE))
  ))
}
