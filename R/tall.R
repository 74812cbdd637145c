#' Matrices larger than one card
#'
#' `gputall()` cuts a tall matrix or vector into row blocks. They can live on several cards, stay
#' in R's memory and stream through a card, or be spread over the ranks of an MPI job. The same
#' code then runs on all three; [gputall-methods] lists what it can use, and
#' `vignette("big-data")` shows whole jobs.
#'
#' Blocks may be uneven or empty. Column names are kept, and row names are not. Blocks of different
#' types take the highest.
#'
#' @section Streaming:
#' With `stream = TRUE` the data are not copied. Each operation that needs them uploads one block
#' while it works on the one before, and frees each block as it finishes. A block takes at most
#' 512 MB and under a fifth of the card's memory limit, and is halved if the card still runs short.
#'
#' Row-wise results such as `scale(x)` or `x %*% b` take no memory: they are computed again
#' whenever they are used. [materialize()] computes one once, into R's memory.
#'
#' @section MPI:
#' With `mpi = TRUE` every rank gives its own rows, and the matrix is those of rank 0, then those of
#' rank 1, and so on. Every rank must then make the same calls on it, and gets the same results. See
#' [mpi_rank()].
#'
#' @section Saving:
#' [saveRDS()] and [save()] keep the blocks and where they live. Each MPI rank saves its own rows,
#' and must read them back as the same rank of a job of the same size.
#'
#' @param x A numeric or logical matrix, vector or data frame, an object on a card, or a list of
#'   such blocks. `NULL` is a block without rows.
#' @param cards A [card()], or a vector or list of cards, which take the blocks in turn. A single
#'   `x` is shared evenly among them. The default is `card()`, except that blocks which are on a
#'   card stay there. Streaming uses one card.
#' @param type `"double"`, `"float"`, `"int"` or `"logical"`. The default is the type of `x`.
#' @param stream Whether the rows stay in R's memory.
#' @param mpi Whether `x` is this rank's share of the rows.
#' @param block_rows The most rows that a block may have.
#' @return A `gputall` object.
#' @examples
#' x <- gputall(as.matrix(quakes), stream = TRUE, block_rows = 300)
#' x
#' crossprod(scale(x)) / (nrow(x) - 1)
#'
#' halves <- gputall(list(trees[1:20, ], trees[21:31, ]), cards = "host")
#' colMeans(halves)
#' @aliases gputall-class show,gputall-method
#' @exportClass gputall
#' @export
gputall <- function(x, cards = NULL, type = NULL, stream = FALSE, mpi = FALSE, block_rows = NULL) {
  mpi <- check_flag(mpi)
  if (mpi) mpi_job()
  # Two steps, so that every rank hears of a failure in either.
  parts <- NULL
  whole <- on_all_ranks(mpi, list("describe", stream), combine = join_outlines, code = {
    stream <- check_flag(stream)
    parts <- as_parts(x)
    if (!is.null(type)) type <- check_type(type)
    outline_of_parts(parts, type)
  })
  if (is.null(whole$type)) abort("shape", "`x` must have at least one block that is not NULL")
  store <- layout <- NULL
  on_all_ranks(mpi, "place", {
    layout <- new_layout(whole$counts, mpi, stream, card_ids(cards), block_rows)
    store <- new_store(placed_parts(parts, whole$type, layout, cards), layout$first)
    NULL
  })
  new_tall(store, layout, whole)
}

card_ids <- function(cards) {
  if (is.null(cards) || is_card(cards)) cards <- list(cards)
  if (length(cards) == 0) abort("card", "`cards` must name at least one card")
  vapply(cards, card_id, 0L, USE.NAMES = FALSE)
}

as_parts <- function(x) {
  blocks <- if (is.list(x) && !is.data.frame(x)) x else list(x)
  lapply(Filter(Negate(is.null), unname(blocks)), function(block) {
    if (is_tall(block)) abort("type", "`x` is already cut into blocks")
    block <- if (inherits(block, "float32")) gpuarray(block) else as_operand(as_value(block))
    if (length(dim(block)) > 2) abort("shape", "a block must be a matrix or a vector")
    block
  })
}

# What every block of a tall value has in common. A vector has no `cols`.
outline_of <- function(x) {
  if (is_tall(x)) {
    return(x@outline)
  }
  list(cols = if (is.matrix(x)) ncol(x), labels = if (is.matrix(x)) colnames(x), type = type_of(x))
}

# With `counts`, the rows of each process.
outline_of_parts <- function(parts, type) {
  whole <- Reduce(join_outlines, lapply(parts, outline_of), list())
  if (!is.null(type) && length(parts) > 0) whole$type <- type
  whole$counts <- sum(part_rows(parts))
  whole
}

join_outlines <- function(a, b) {
  counts <- c(a$counts, b$counts)
  if (is.null(a$type)) {
    a <- b
  } else if (!is.null(b$type)) {
    width <- function(x) if (is.null(x$cols)) "a vector" else paste(x$cols, "columns")
    if (!identical(a$cols, b$cols)) {
      abort("shape", "the blocks disagree on their shape: ", width(a), " and ", width(b))
    }
    if (is.null(a$labels)) a$labels <- b$labels
    if (!is.null(b$labels) && !identical(a$labels, b$labels)) {
      abort("shape", "the blocks disagree on the names of their columns")
    }
    a$type <- element_types[min(match(c(a$type, b$type), element_types))]
  }
  a$counts <- counts
  a
}

part_rows <- function(parts) vapply(parts, function(part) as.double(NROW(part)), 0)

# Where the rows are. This process holds `count` of them, after the `first`.
new_layout <- function(counts, mpi, stream, cards, block_rows = NULL) {
  if (stream && length(cards) > 1) abort("card", "a streamed matrix goes through one card")
  rank <- if (mpi) mpi_rank() else 0L
  list(
    counts = counts, mpi = mpi, rank = rank, first = sum(counts[seq_len(rank)]),
    count = counts[rank + 1], stream = stream, card = cards[1],
    block_rows = if (is.null(block_rows)) Inf else check_count(block_rows, 1, longest_vector)
  )
}

placed_parts <- function(parts, type, layout, cards) {
  if (layout$stream) {
    return(lapply(parts, plain))
  }
  ids <- card_ids(cards)
  most <- layout$block_rows
  if (length(parts) == 1) most <- min(most, ceiling(layout$count / length(ids)))
  store <- new_store(parts, 0)
  spans <- cut_rows(store$edges, most)
  Map(spans, rep_len(ids, length(spans)), f = function(span, id) {
    part <- store$parts[[part_at(store, span$first)]]
    span$card <- if (is.null(cards) && is_on_card(part)) cpp_card_id(part) else id
    block <- arrived(request_rows(store, type, span))
    if (is.matrix(part)) shaped(block, c(span$count, ncol(part))) else block
  })
}

# A store holds `parts`, which are gpuarrays or plain data and end at `edges[-1]`; or else a
# `recipe` for computing any rows. Only materialize() changes one, from the second to the first.
new_store <- function(parts, first) {
  parts <- parts[part_rows(parts) > 0]
  as.environment(list(parts = parts, edges = first + cumsum(c(0, part_rows(parts)))))
}

# The number of the part that holds the row after the first `skipped`.
part_at <- function(store, skipped) findInterval(skipped, store$edges)

new_tall <- function(store, layout, outline) {
  outline <- list(cols = outline$cols, labels = outline$labels, type = outline$type)
  new("gputall", store = store, layout = layout, outline = outline)
}

row_count <- function(x) sum(x@layout$counts)

#' @export
dim.gputall <- function(x) if (is.matrix(x)) as_extents(c(row_count(x), x@outline$cols))

#' @export
length.gputall <- function(x) as_extents(prod(row_count(x), x@outline$cols))

#' @export
is.matrix.gputall <- function(x) !is.null(x@outline$cols)

#' @export
is.numeric.gputall <- function(x) x@outline$type != "logical"

#' @export
dimnames.gputall <- function(x) if (!is.null(x@outline$labels)) list(NULL, x@outline$labels)

#' @export
`dimnames<-.gputall` <- function(x, value) {
  if (!is.matrix(x)) abort("shape", "'dimnames' applied to non-array")
  model <- matrix(NA, 0, ncol(x), dimnames = list(NULL, if (length(value) > 1) value[[2]]))
  x@outline["labels"] <- list(colnames(model))
  x
}

#' @export
`names<-.gputall` <- function(x, value) x

#' @export
as.matrix.gputall <- as.matrix.gpuarray

#' @export
as.vector.gputall <- as.vector.gpuarray

#' @export
as.double.gputall <- as.double.gpuarray

#' @export
as.integer.gputall <- as.integer.gpuarray

#' @export
as.logical.gputall <- as.logical.gpuarray

#' @export
as.data.frame.gputall <- as.data.frame.gpuarray

#' @export
as.ts.gputall <- as.ts.gpuarray

#' @export
format.gputall <- format.gpuarray

# Printing never waits for another rank, so one rank can do it alone.
#' @export
print.gputall <- function(x, ...) {
  cat("<gputall ", describe_tall(x), ">\n", sep = "")
  layout <- x@layout
  shown <- pick_rows(x, layout$first + seq_len(min(layout$count, 6)), home_card(x))
  shown <- plain(if (is.matrix(x)) shown[, seq_len(min(ncol(x), 8)), drop = FALSE] else shown)
  print(shown, ...)
  if (layout$first == 0) {
    note_corner(shown, x)
  } else {
    cat("# showing ", shape_text(shown), " from row ", in_full(layout$first + 1), "\n", sep = "")
  }
  invisible(x)
}

setMethod("show", "gputall", function(object) invisible(print(object)))

#' @export
str.gputall <- function(object, ...) cat(" gputall [", describe_tall(object), "]\n", sep = "")

in_full <- function(count) format(count, scientific = FALSE)

describe_tall <- function(x) {
  layout <- x@layout
  where <- if (layout$stream) {
    paste("streamed through", card_name(home_card(x)))
  } else {
    ids <- vapply(x@store$parts, cpp_card_id, 0L)
    places <- vapply(unique(if (length(ids) > 0) ids else home_card(x)), card_name, "")
    paste(length(ids), ngettext(length(ids), "block", "blocks"), "on", toString(places))
  }
  share <- if (layout$mpi) {
    paste(in_full(layout$count), "rows on rank", layout$rank, "of", length(layout$counts))
  }
  toString(c(shape_text(x), type_of(x), share, where))
}
