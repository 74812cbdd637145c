# One pass over this process's rows of some tall values. A span is the `count` rows after the
# `first` of the whole matrix, and the `card` that works on them.

# A streamed block that takes 10 ms to upload hides what each block costs in R.
most_block_bytes <- 2^29
# Room for the block, the next one, a weighted regression's three copies, and small values.
blocks_per_card <- 5.5

# Spans between the edges, of at most `most` rows and as even as that allows.
cut_rows <- function(edges, most) {
  cuts <- lapply(seq_along(edges)[-1], function(k) {
    rows <- edges[k] - edges[k - 1]
    pieces <- max(1, ceiling(rows / most))
    edges[k - 1] + floor(rows * seq_len(pieces) / pieces)
  })
  edges <- c(edges[1], unlist(cuts))
  Map(function(first, count) list(first = first, count = count), edges[-length(edges)], diff(edges))
}

# The values that `operands` are computed from, themselves included. Each store comes once, after
# those that it needs.
ancestry <- function(operands, found = list()) {
  for (x in Filter(Negate(is.null), operands)) {
    if (is.na(place_among(x@store, lapply(found, slot, "store")))) {
      found <- ancestry(x@store$recipe$operands, found)
      found <- c(found, list(x))
    }
  }
  found
}

place_among <- function(environment, others) Position(function(e) identical(e, environment), others)

is_stored <- function(x) is.null(x@store$recipe)

# Each span lies within one part of every stored value.
spans_of <- function(values, layout, most) {
  stored <- Filter(is_stored, values)
  range <- layout$first + c(0, layout$count)
  edges <- unlist(lapply(stored, function(x) x@store$edges))
  edges <- sort(unique(c(range, edges[edges > range[1] & edges < range[2]])))
  # Work goes to the cards of the operand that has the most blocks on them.
  resident <- vapply(stored, function(x) sum(vapply(x@store$parts, cpp_is_resident, NA)), 0L)
  lead <- if (!layout$stream && max(resident) > 0) stored[[which.max(resident)]]@store
  lapply(cut_rows(edges, most), function(span) {
    span$card <- if (is.null(lead)) layout$card else part_card(lead, span$first)
    span
  })
}

part_card <- function(store, skipped) cpp_card_id(store$parts[[part_at(store, skipped)]])

streamed_block_rows <- function(values, layout) {
  widths <- vapply(values, function(x) max(1, x@outline$cols), 0)
  row_bytes <- 8 * max(widths, sum(widths[vapply(values, is_stored, NA)]))
  bytes <- min(most_block_bytes, cpp_card_stats(layout$card)$memory_limit / blocks_per_card)
  max(1, min(layout$block_rows, layout$count, bytes %/% row_bytes))
}

# The span's elements as a gpuarray vector, or a ticket for them if they must be uploaded.
request_rows <- function(store, type, span) {
  k <- part_at(store, span$first)
  part <- store$parts[[k]]
  skipped <- span$first - store$edges[k]
  if (!cpp_is_resident(part)) {
    return(cpp_send_rows(part, skipped, span$count, type, span$card))
  }
  if (span$count < NROW(part)) {
    part <- cpp_window(part, steps(span$count, NCOL(part), skipped, across = NROW(part)))
  }
  cpp_gpuarray(shaped(part), type, span$card)
}

is_ticket <- function(request) typeof(request) == "externalptr"

arrived <- function(request) if (is_ticket(request)) cpp_receive_rows(request) else request

# `count` rows of a tall value with this outline, from their elements.
as_block <- function(elements, count, outline) {
  if (is.null(outline$cols)) {
    return(shaped(elements))
  }
  shaped(elements, c(count, outline$cols), if (!is.null(outline$labels)) list(NULL, outline$labels))
}

# The same `count` rows of each operand. `fetch` gives a stored value's. A recipe runs once,
# however many values come from it.
blocks_of <- function(operands, count, card, fetch, values = ancestry(operands)) {
  source_of <- function(x) if (is_stored(x)) x@store else x@store$recipe
  sources <- lapply(values, source_of)
  results <- vector("list", length(values))
  block_of <- function(x) {
    if (is.null(x)) {
      return(NULL)
    }
    result <- results[[place_among(source_of(x), sources)]]
    as_block(if (is.list(result)) result[[x@store$name]] else result, count, x@outline)
  }
  for (k in which(!duplicated(sources))) {
    recipe <- values[[k]]@store$recipe
    results[[k]] <- if (is.null(recipe)) {
      fetch(values[[k]])
    } else {
      run_block(recipe$f, lapply(recipe$operands, block_of), recipe$shared, card)
    }
  }
  lapply(operands, block_of)
}

run_block <- function(f, blocks, shared, card) {
  # Values that f makes from plain data belong beside its blocks.
  before <- options(fusemat.card = card)
  on.exit(options(before))
  call_by_name(f, c(blocks, moved(shared, card)))
}

# x, with every gpuarray in it on that card.
moved <- function(x, card) {
  move <- function(v) if (cpp_card_id(v) == card) as_value(v) else gpuarray(v, card = card)
  rapply(list(x), move, card_classes, how = "replace")[[1]]
}

# Folds `step(so_far, blocks, span)` over the spans, from an empty list.
each_block <- function(operands, layout, step) {
  values <- ancestry(operands)
  if (!layout$stream) {
    return(walk_spans(operands, values, spans_of(values, layout, Inf), step, identity))
  }
  most <- streamed_block_rows(values, layout)
  for (smaller in unique(ceiling(most / 2^(1:4)))) {
    result <- tryCatch(
      stream_spans(operands, values, spans_of(values, layout, most), step),
      fusemat_memory_error = function(error) NULL
    )
    if (!is.null(result)) {
      return(result)
    }
    most <- smaller
  }
  stream_spans(operands, values, spans_of(values, layout, most), step)
}

stream_spans <- function(operands, values, spans, step) {
  cpp_open_scope()
  finished <- FALSE
  on.exit({
    if (!finished) cpp_sweep_scope(NULL)
    cpp_close_scope()
  })
  result <- walk_spans(operands, values, spans, step, cpp_sweep_scope)
  finished <- TRUE
  result
}

# The next span is requested before this one is waited for, so that uploads never pause.
walk_spans <- function(operands, values, spans, step, free_all_but) {
  stored <- Filter(is_stored, values)
  stores <- lapply(stored, slot, "store")
  current <- coming <- so_far <- list()
  on.exit(lapply(Filter(is_ticket, c(current, coming)), cpp_abandon_rows))
  request <- function(span) {
    for (x in stored) coming <<- c(coming, list(request_rows(x@store, type_of(x), span)))
  }
  if (length(spans) > 0) request(spans[[1]])
  for (k in seq_along(spans)) {
    current <- coming
    coming <- list()
    if (k < length(spans)) request(spans[[k + 1]])
    current <- lapply(current, arrived)
    fetch <- function(x) current[[place_among(x@store, stores)]]
    blocks <- blocks_of(operands, spans[[k]]$count, spans[[k]]$card, fetch, values)
    so_far <- step(so_far, blocks, spans[[k]])
    free_all_but(list(so_far, coming))
  }
  so_far
}

# The rows at the positions `i`, which this process holds, without a pass over the others.
pick_rows <- function(x, i, card) {
  if (length(i) == 0) no_rows(x, card) else pick_blocks(list(x), i, card)[[1]]
}

no_rows <- function(x, card) as_block(cpp_constant(0, 0, type_of(x), card), 0, x@outline)

pick_blocks <- function(operands, i, card) {
  blocks_of(operands, length(i), card, function(x) {
    if (length(i) == 0) {
      return(no_rows(x, card))
    }
    store <- x@store
    groups <- split(seq_along(i), part_at(store, i - 1))
    pieces <- Map(groups, as.integer(names(groups)), f = function(places, k) {
      piece <- gpuarray(rows_of(store$parts[[k]], i[places] - store$edges[k]), type_of(x), card)
      shaped(piece, c(length(places), NCOL(piece)))
    })
    in_order(pieces, groups)
  })
}

# Joins pieces whose rows belong at `places`.
in_order <- function(pieces, places) {
  rows_of(joined_rows(unname(pieces)), order(unlist(places, use.names = FALSE)))
}

joined_rows <- function(pieces) {
  if (length(pieces) == 1) {
    return(pieces[[1]])
  }
  stack <- do.call(if (is.matrix(pieces[[1]])) rbind else c, pieces)
  # rbind() gives a matrix without columns a list of no names.
  if (identical(dimnames(stack), list(NULL, NULL))) dimnames(stack) <- NULL
  stack
}

# This process's blocks of x in R's memory.
downloaded_parts <- function(x) {
  layout <- layout_of(x)
  each_block(list(x), layout, function(parts, blocks, span) c(parts, list(plain(blocks[[1]]))))
}

#' @rdname mpi_rank
#' @export
local_rows <- function(x) {
  if (!is_tall(x)) abort("type", "`x` must be a gputall object")
  parts <- downloaded_parts(x)
  if (length(parts) > 0) joined_rows(parts) else plain(pick_rows(x, NULL, home_card(x)))
}

# All the rows as a plain R object, on every rank.
gather_rows <- function(x) {
  join <- function(a, b) joined_rows(list(a, b))
  on_all_ranks(x@layout$mpi, list("gather", shape_text(x)), local_rows(x), join)
}

# Turns a recipe into parts in R's memory.
store_rows <- function(x) {
  if (is_stored(x)) {
    return(lapply(x@store$parts, materialize))
  }
  stored <- NULL
  on_all_ranks(x@layout$mpi, list("store", shape_text(x)), {
    stored <- new_store(downloaded_parts(x), x@layout$first)
    NULL
  })
  list2env(c(as.list(stored), list(recipe = NULL)), x@store)
}
