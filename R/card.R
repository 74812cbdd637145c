host_id <- -1L

#' Cards
#'
#' A card is a device that holds data and computes on it: an NVIDIA GPU, or the host's CPU.
#' `card()` gives a handle on one, and `cards()` lists them.
#'
#' @section Methods:
#' * `$set(id)` points the handle at another card. Objects stay where they are.
#' * `$synch()` waits for all queued work.
#' * `$info()` and `$print()` show the card's name and memory.
#' * `$get_id()` is the GPU's number, or -1 for the host.
#' * `$valid_card()` says whether this process can use the card.
#' * `$data_ptr()` is an external pointer to the card.
#' * `$stats()` is a list of counts since the card was first used: `bytes_to_r`, `bytes_from_r`,
#'   `kernels`, `compiles`, `memory_used`, `memory_cached`, `memory_peak`, `memory_limit` (all in
#'   bytes), and the `collections` that the card asked of R with their `collection_seconds`.
#' * `$last_product()` says how the latest matrix product was computed: from how many
#'   `int8_products`, which is 0 for the native one, and the `reason`. See [products].
#' * `$reset_peak()` starts `memory_peak` again from `memory_used`.
#' * `$set_memory_limit(bytes)` caps `memory_used`. `Inf` removes the cap.
#' * `$trim()` collects garbage and gives cached memory back to the system.
#'
#' @param id A GPU's number, counted from 0, or `"host"`. The default is the option `fusemat.card`
#'   if that is set; otherwise GPU 0, or the host when no GPU is usable.
#' @return `card()` gives an R6 object. `cards()` gives a data frame with a row for each card: its
#'   `id` (-1 for the host), `name`, `memory` in bytes, `processors` and compute `capability`.
#' @seealso [fusemat_status()] for why a GPU is not in use.
#' @examples
#' cards()
#' cd <- card()
#' x <- gpuarray(c(1, 4, 9), card = cd)
#' sum(sqrt(x))
#' cd$stats()$bytes_to_r
#' @export
card <- function(id = NULL) card_class$new(id)

#' @rdname card
#' @export
cards <- function() card_table(cpp_cards())

card_table <- function(descriptions) {
  found <- do.call(rbind, lapply(descriptions, as.data.frame))
  found$capability <- ifelse(found$id == host_id, NA_real_, found$capability / 10)
  found[c("id", "name", "memory", "processors", "capability")]
}

is_card <- function(x) inherits(x, "card") && is.environment(x)

# The number of a card given as an object, a number or "host", or of the default card.
card_id <- function(card) {
  if (is_card(card)) {
    private_of(card)$id
  } else if (is.null(card)) {
    default_card_id()
  } else if (identical(card, "host")) {
    host_id
  } else if (is_whole_number(card) && card >= host_id && card <= .Machine$integer.max) {
    as.integer(card)
  } else {
    abort("card", "a card must be a card object, a GPU's number counted from 0, or \"host\"")
  }
}

default_card_id <- function() {
  chosen <- getOption("fusemat.card")
  if (!is.null(chosen)) {
    return(card_id(chosen))
  }
  if (is.null(state$default_card)) {
    problem <- card_problem(0L)
    if (inherits(problem, "fusemat_fork_error")) stop(problem)
    state$default_card <- if (is.null(problem)) 0L else host_id
    if (!is.null(problem)) {
      message(
        "fusemat is using the host card: ", conditionMessage(problem), ". See fusemat_status()."
      )
    }
  }
  state$default_card
}

# The error that says why a card cannot be used, or NULL if it can.
card_problem <- function(id) {
  opened <- tryCatch(cpp_card_open(id), fusemat_error = identity)
  if (inherits(opened, "error")) opened
}

card_name <- function(id) if (id == host_id) "the host" else paste("GPU", id)

cuda_version <- function(code) sprintf("%d.%d", code %/% 1000L, code %% 1000L %/% 10L)

card_set <- function(self, id) {
  private <- private_of(self)
  private$id <- cpp_card_open(card_id(id))$id
  invisible(self)
}

card_info <- function(self, ...) {
  id <- card_id(self)
  about <- cpp_card_open(id)
  used <- if (id == host_id) self$stats()$memory_used else about$memory - cpp_card_free_bytes(id)
  memory <- sprintf("%.0f/%.0f MB", used / 2^20, about$memory / 2^20)
  cat(if (id == host_id) {
    sprintf("## host (%s, %d threads) %s\n\n", about$name, about$processors, memory)
  } else {
    sprintf(
      "## GPU %d (%s) %s - CUDA %s (math mode: default)\n\n",
      id, about$name, memory, cuda_version(about$driver)
    )
  })
  invisible(self)
}

card_methods <- list(
  initialize = card_set,
  set = card_set,
  info = card_info,
  print = card_info,
  clone = function(self, deep = FALSE) card(self),
  get_id = function(self) card_id(self),
  data_ptr = function(self) cpp_card_pointer(card_id(self)),
  stats = function(self) cpp_card_stats(card_id(self)),
  last_product = function(self) cpp_card_last_product(card_id(self)),
  valid_card = function(self) is.null(card_problem(card_id(self))),
  synch = function(self) {
    cpp_card_synchronize(private_of(self)$id)
    invisible(self)
  },
  reset_peak = function(self) {
    cpp_card_reset_peak(card_id(self))
    invisible(self)
  },
  set_memory_limit = function(self, bytes) {
    if (!isTRUE(check_number(bytes) >= 0)) abort("argument", "`bytes` must not be negative or NA")
    cpp_card_set_limit(card_id(self), as.double(bytes))
    invisible(self)
  },
  trim = function(self) {
    gc()
    cpp_card_trim(card_id(self))
    invisible(self)
  }
)

card_class <- forwarding_class("card", names(card_methods), list(id = NULL))
