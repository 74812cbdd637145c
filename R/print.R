# Showing card objects. A large one shows a corner, and only that is downloaded.

most_printed_whole <- 1000

shape_text <- function(x, by = " x ") {
  extents <- if (is.null(dim(x))) length(x) else dim(x)
  paste(format(extents, scientific = FALSE, trim = TRUE), collapse = by)
}

# The first rows and columns of a matrix, or the first elements of anything else, as plain data.
corner <- function(x, rows = 10, cols = 8, count = 40) {
  if (length(x) <= most_printed_whole && all(dim(x) <= most_printed_whole)) {
    return(plain(x))
  }
  if (length(dim(x)) != 2) {
    count <- min(count, length(x))
    return(plain(shaped(cpp_window(x, steps(count)), names = names(x)[seq_len(count)])))
  }
  extents <- base::pmin(dim(x), c(rows, cols))
  labels <- if (!is.null(dimnames(x))) Map(utils::head, dimnames(x), extents)
  plain(shaped(cpp_window(x, steps(extents[1], extents[2], across = nrow(x))), extents, labels))
}

note_corner <- function(shown, x) {
  if (shape_text(shown) != shape_text(x)) {
    cat("# showing the first ", shape_text(shown), " of ", shape_text(x), "\n", sep = "")
  }
}

describe <- function(x) paste0(shape_text(x), ", ", type_of(x), ", on ", card_name(cpp_card_id(x)))

#' @export
print.gpuarray <- function(x, ...) {
  if (!cpp_is_resident(x)) {
    print(plain(x), ...)
    return(invisible(x))
  }
  cat("<gpuarray ", describe(x), ">\n", sep = "")
  if (inherits(x, "dist")) {
    return(print_distances(x, ...))
  }
  shown <- corner(x)
  print(shown, ...)
  note_corner(shown, x)
  invisible(x)
}

#' @export
print.gpumat <- function(x, ...) if (is_reference(x)) x$print(...) else print(peek(x), ...)

#' @export
print.gpuvec <- print.gpumat

# R 4.2 shows a gpuarray through S4.
for (class in card_classes) {
  setMethod("show", class, function(object) invisible(print(object)))
}
rm(class)

#' @export
format.gpuarray <- function(x, ...) format(fall_back(x, "format()"), ...)

#' @importFrom utils str
#' @export
str.gpuarray <- function(object, ...) {
  if (!cpp_is_resident(peek(object))) {
    return(str(plain(object), ...))
  }
  count <- min(length(object), 6)
  first <- format(elements(cpp_window(object, steps(count))), digits = 3, trim = TRUE)
  more <- if (count < length(object)) "..."
  cat("", class(object)[1], paste0("[", describe(object), "]"), first, more)
  cat("\n")
}

# The two methods below follow fmlr's formats, trailing spaces included.
reference_info <- function(self) {
  label <- if (is_reference(self)) private_of(self)$label else "gpuarray"
  cat(sprintf(
    "# %s %s type=%s%s\n",
    label, shape_text(self, "x"), substr(type_of(self), 1, 1),
    if (startsWith(label, "gpu")) " " else ""
  ))
  invisible(self)
}

reference_print <- function(self, ndigits = 4, ...) {
  ndigits <- min(check_extent(ndigits), 15)
  reference_info(self)
  shown <- corner(self)
  cells <- if (is.double(shown)) sprintf("%.*f ", ndigits, shown) else sprintf("%s ", shown)
  cells <- matrix(cells, if (is.matrix(shown)) nrow(shown) else 1)
  for (row in seq_len(nrow(cells))) cat(cells[row, ], "\n", sep = "")
  note_corner(shown, self)
  cat("\n")
  invisible(self)
}
