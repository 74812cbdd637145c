# "Per block, then combine": how an algorithm is written once for a gpuarray, which is a single
# block, and for a tall matrix wherever its blocks live.
#
# `rows` is a named list of row-aligned operands: gpuarrays, tall values, plain vectors or matrices,
# and NULLs. `f` is called by name with one block of each, as a gpuarray, and with `shared`, whose
# gpuarrays are moved to that block's card.
#
# `f` may run later, or more than once, and every gpuarray that it makes but does not return may be
# released when it ends. So it takes all its data as arguments, and changes nothing outside itself.
# A block can have a single row. It has none only if the whole has none.

# Recipes for streamed values nest no deeper than this. Loops would grow them without end.
deepest_recipe <- 32

is_tall <- function(x) typeof(x) == "S4" && inherits(x, "gputall")

is_in_blocks <- function(x) is_on_card(x) || is_tall(x)

# f gives a value with a row for each of the block's, or a named list of them. So does the result.
block_map <- function(rows, f, shared = list()) {
  layout <- common_layout(rows)
  if (is.null(layout)) {
    return(on_single_block(rows, f, shared))
  }
  for (x in Filter(is_tall, rows)) if (recipe_depth(x) >= deepest_recipe) store_rows(x)
  make_store <- NULL
  outlines <- on_row_holders(layout, rows, f, shared, function(a, b) if (is.null(a)) b else a, {
    operands <- aligned(rows, layout)
    mapped <- (if (layout$stream) map_later else map_now)(operands, f, shared, layout)
    make_store <- mapped$make_store
    mapped$outlines
  })
  if (is.null(names(outlines))) {
    return(new_tall(make_store(NULL), layout, outlines[[1]]))
  }
  Map(outlines, names(outlines), f = function(outline, name) {
    if (!is.null(outline)) new_tall(make_store(name), layout, outline)
  })
}

# f gives a small value or list. `combine` joins two of them, the earlier rows' first.
block_reduce <- function(rows, f, shared = list(), combine = add_parts) {
  layout <- common_layout(rows)
  if (is.null(layout)) {
    return(on_single_block(rows, f, shared))
  }
  # Each of these lists is empty, or holds the result for the rows so far.
  join <- function(a, b) {
    if (length(a) == 0 || length(b) == 0) {
      return(c(a, b))
    }
    list(run_block(combine_two, list(), list(f = combine, a = a[[1]], b = b[[1]]), layout$card))
  }
  total <- on_row_holders(layout, rows, f, shared, join, {
    # Resident blocks are all started before any is waited for, so that their cards work at once.
    parts <- over_blocks(aligned(rows, layout), layout, function(parts, blocks, span) {
      part <- list(run_block(f, blocks, shared, span$card))
      if (layout$stream) join(parts, part) else c(parts, part)
    })
    moved(Reduce(join, lapply(parts, list), list()), layout$card)
  })
  total[[1]]
}

combine_two <- function(f, a, b) f(a, b)

# The rows of x at the positions `i`, in that order, as a gpuarray on home_card(x).
block_rows <- function(x, i) {
  if (!is_tall(x)) {
    return(rows_of(as_value(x), i))
  }
  layout <- layout_of(x)
  i <- as.double(i)
  join <- function(a, b) Map(c, a, b)
  found <- on_all_ranks(layout$mpi, list("rows", i), combine = join, card = layout$card, code = {
    if (!isTRUE(all(i >= 1 & i <= row_count(x)))) abort("index", "subscript out of bounds")
    own <- which(i > layout$first & i <= layout$first + layout$count)
    list(pieces = list(pick_rows(x, i[own], layout$card)), places = own)
  })
  in_order(found$pieces, found$places)
}

# The first rank's `value`, on every rank that holds part of `like`. For random choices.
agreed <- function(value, like) {
  if (!is_tall(like)) {
    return(value)
  }
  on_all_ranks(like@layout$mpi, "agree", value, card = home_card(like))
}

# The number of the card that combined results are on. A saved matrix may name one that is not here.
home_card <- function(x) if (is_tall(x)) cpp_card_or_default(x@layout$card) else cpp_card_id(x)

# Adds two values, or two lists element by element.
add_parts <- function(a, b) {
  if (is.list(a)) Map(add_parts, a, b) else if (!is.null(a)) a + b
}

rows_of <- function(x, i) if (is.matrix(x)) x[i, , drop = FALSE] else x[i]

on_single_block <- function(rows, f, shared) {
  beside <- Find(is_on_card, rows)
  on_card <- function(x) {
    if (is.null(x) || is_on_card(x)) as_value(x) else cpp_beside(as_operand(x), beside)
  }
  call_by_name(f, c(lapply(rows, on_card), shared))
}

# do.call() would put the values themselves in the call, which an error or a traceback then prints.
call_by_name <- function(f, arguments) {
  eval(passing_on(f, as.character(names(arguments))), arguments, emptyenv())
}

layout_of <- function(x) {
  layout <- x@layout
  layout$card <- home_card(x)
  layout
}

# Where work on these operands happens, or NULL if none is tall.
common_layout <- function(rows) {
  talls <- Filter(is_tall, rows)
  if (length(talls) == 0) {
    return(NULL)
  }
  lead <- Find(function(x) x@layout$mpi, talls, nomatch = talls[[1]])
  layout <- layout_of(lead)
  layout$stream <- any(vapply(talls, function(x) x@layout$stream, NA))
  layout$block_rows <- min(vapply(talls, function(x) x@layout$block_rows, 0))
  layout
}

# on_all_ranks(), where the ranks must agree on the function and on the shapes of its arguments.
on_row_holders <- function(layout, rows, f, shared, combine, code) {
  if (!layout$mpi) {
    return(code)
  }
  sketch <- function(x) if (is.character(x)) x else shape_text(x)
  shapes <- unlist(lapply(Filter(Negate(is.null), rows), shape_text))
  task <- list(deparse(body(f)), rapply(shared, sketch, how = "list"))
  on_all_ranks(TRUE, task, code, combine, layout$card, paste(" on", toString(shapes)))
}

# Every operand as a tall value that has this process's rows.
aligned <- function(rows, layout) {
  count <- sum(layout$counts)
  lapply(rows, function(x) {
    if (is.null(x)) {
      return(NULL)
    }
    if (NROW(x) != count) {
      abort("shape", "an operand has ", in_full(NROW(x)), " rows, beside one of ", in_full(count))
    }
    if (is_tall(x)) check_share(x, layout) else as_single_part(x, layout)
  })
}

check_share <- function(x, layout) {
  own <- x@layout
  if (own$mpi && (own$rank != mpi_rank() || length(own$counts) != mpi_size())) {
    abort("mpi", "these are the rows of rank ", own$rank, " in a job of ", length(own$counts))
  }
  if (own$mpi && !identical(own$counts, layout$counts)) {
    abort("shape", "the operands' rows are shared differently among the ranks")
  }
  x
}

# All the rows, left where they are until a pass needs them.
as_single_part <- function(x, beside) {
  parts <- as_parts(list(x))
  layout <- new_layout(part_rows(parts), FALSE, beside$stream, beside$card)
  new_tall(new_store(parts, 0), layout, outline_of(parts[[1]]))
}

# Operands of one of R's own functions, whose plain doubles turn float beside float data.
narrowed <- function(rows) {
  if (!"float" %in% unlist(lapply(Filter(is_in_blocks, rows), type_of))) {
    return(rows)
  }
  lapply(rows, function(x) {
    if (is.null(x) || is_in_blocks(x)) {
      return(x)
    }
    x <- as_single_part(x, common_layout(rows))
    if (type_of(x) == "double") x@outline$type <- "float"
    x
  })
}

# each_block(), except that a matrix with no rows at all has one empty block.
over_blocks <- function(operands, layout, step) {
  if (sum(layout$counts) > 0) {
    return(each_block(operands, layout, step))
  }
  step(list(), pick_blocks(operands, NULL, layout$card), list(count = 0, card = layout$card))
}

# An unnamed list for a single value.
outlines_of <- function(result, count) {
  lapply(if (is.list(result)) result else list(result), function(x) {
    if (!is.null(x) && NROW(x) != count) abort("shape", "the result must keep the operands' rows")
    if (!is.null(x)) outline_of(x)
  })
}

map_now <- function(operands, f, shared, layout) {
  outlines <- NULL
  results <- over_blocks(operands, layout, function(results, blocks, span) {
    result <- run_block(f, blocks, shared, span$card)
    outlines <<- outlines_of(result, span$count)
    c(results, list(result))
  })
  list(outlines = outlines, make_store = function(name) {
    new_store(if (is.null(name)) results else lapply(results, `[[`, name), layout$first)
  })
}

# A trial on two rows finds the result's shape, and any error in the arguments.
map_later <- function(operands, f, shared, layout) {
  shared <- moved(shared, layout$card)
  trial <- layout$first + seq_len(min(2, layout$count))
  outlines <- if (length(trial) > 0 || sum(layout$counts) == 0) {
    blocks <- pick_blocks(operands, trial, layout$card)
    outlines_of(run_block(f, blocks, shared, layout$card), length(trial))
  }
  depth <- 1 + max(vapply(Filter(is_tall, operands), recipe_depth, 0))
  recipe <- as.environment(list(f = f, operands = operands, shared = shared, depth = depth))
  list(outlines = outlines, make_store = function(name) {
    as.environment(list(recipe = recipe, name = name))
  })
}

recipe_depth <- function(x) if (is_stored(x)) 0 else x@store$recipe$depth
