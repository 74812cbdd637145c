#' Fourier transforms and convolution
#'
#' The functions of stats, by cuFFT on a GPU and by stats itself on the host card. Every length
#' takes O(n log n) time on a GPU; products of 2, 3, 5 and 7 are quickest (see [stats::nextn()]).
#'
#' A card holds real numbers only, so `fft()` and `mvfft()` return R's own complex values. Complex
#' input is R's own too. It goes to stats unless `card` names a card, so the way back from a
#' transform is `fft(z, inverse = TRUE, card = card())`.
#'
#' `convolve()` of real data leaves its result on the card. With complex data, or arrays of more
#' than three extents, it takes the fallback.
#'
#' Float data is transformed in float on a GPU. A missing or infinite value spoils the whole result,
#' as in stats, but which elements become `NA`, `NaN` or infinite may differ.
#'
#' @param z A real or complex vector, matrix or array; for `mvfft()` a matrix, whose columns are
#'   transformed.
#' @param x,y Real vectors, at least one of them on a card. For a circular convolution they may be
#'   arrays.
#' @param inverse,conj,type As in [stats::fft()] and [stats::convolve()].
#' @param card A [card()], a GPU's number or `"host"`. The default is that of `z`, if it has one.
#' @return `fft()` and `mvfft()` give a plain complex object with the attributes of `z`, which is
#'   not normalised. `convolve()` gives a [gpuarray()].
#' @examples
#' x <- gpuarray(c(1, 2, 0, 0))
#' z <- fft(x)
#' Re(fft(z, inverse = TRUE, card = card())) / length(z)
#' convolve(x, c(1, 1, 1) / 3, type = "filter")
#' @name fourier
NULL

#' @rdname fourier
#' @export
fft <- function(z, inverse = FALSE, card = NULL) {
  transform_on_card(stats::fft, z, extents_or_length(z), inverse, card)
}

#' @rdname fourier
#' @export
mvfft <- function(z, inverse = FALSE, card = NULL) {
  if (length(dim(z)) != 2) abort("shape", "vector-valued (multivariate) series required")
  transform_on_card(stats::mvfft, z, nrow(z), inverse, card)
}

# `original` is the function of stats, which transforms runs of these extents.
transform_on_card <- function(original, z, extents, inverse, card) {
  if (is.null(card) && !is_on_card(z)) {
    return(original(z, inverse))
  }
  z <- if (is.complex(z)) z else as_operand(peek(z))
  inverse <- check_flag(inverse)
  id <- if (is.null(card)) cpp_card_id(z) else card_id(card)
  if (length(z) == 0 || !cpp_has_fourier(id)) {
    return(original(plain(z), inverse))
  }
  cpp_fft(if (is.complex(z)) z else gpuarray(z, card = id), extents, inverse, id)
}

#' @rdname fourier
#' @export
convolve <- mask(
  quote(stats::convolve), c("x", "y"), quote(convolve_on_card(x, y, conj, type)),
  elementwise = FALSE
)

convolve_on_card <- function(x, y, conj, type) {
  type <- check_choice(type, c("circular", "open", "filter"), "type")
  conj <- check_flag(conj)
  x <- as_value(x)
  y <- as_value(y)
  if (length(x) == 0 || length(y) == 0 || max(length(dim(x)), length(dim(y))) > 3) {
    return(stats::convolve(copy_for_r(x, "convolve()"), copy_for_r(y, "convolve()"), conj, type))
  }
  if (type == "circular") circular_convolution(x, y, conj) else open_convolution(x, y, conj, type)
}

circular_convolution <- function(x, y, conj) {
  if (length(x) != length(y)) abort("shape", "length mismatch in convolution")
  # Pending, so it costs nothing but says what type, card and attributes the result has.
  model <- x / y
  if (!identical(as.double(extents_or_length(x)), as.double(extents_or_length(y)))) {
    return(stats::convolve(fall_back(x, "convolve()"), fall_back(y, "convolve()"), conj))
  }
  id <- cpp_card_id(model)
  values <- if (cpp_has_fourier(id)) {
    cpp_convolve(x, y, extents_or_length(x), conj)
  } else {
    gpuarray(stats::convolve(plain(x), plain(y), conj), type_of(model), id)
  }
  shaped_like(values, model)
}

# Pads with zeros to a length that transforms quickly, at which nothing wraps around.
open_convolution <- function(x, y, conj, type) {
  lead <- length(y) - 1
  total <- length(x) + lead
  size <- stats::nextn(total)
  # Pending, as in circular_convolution().
  like <- map("/", x, y)
  padded <- function(v) {
    v <- shaped(gpuarray(v, type_of(like), cpp_card_id(like)))
    c(v, constant(0, size - length(v), like))
  }
  whole <- circular_convolution(padded(x), padded(if (conj) rev(y) else y), FALSE)
  # Without the conjugate, stats::convolve() starts with the last `lead` terms.
  values <- if (conj || lead == 0) {
    whole[seq_len(total)]
  } else {
    c(whole[seq(total - lead + 1, total)], whole[seq_len(total - lead)])
  }
  values <- shaped(values, names = padded_names(x, y))
  if (type == "open") {
    return(values)
  }
  # With one weight, stats::convolve() still drops an element at each end.
  margin <- max(lead, 1)
  values[if (total > 2 * margin) seq(margin + 1, total - margin) else 0]
}

padded_names <- function(x, y) {
  if (!is.null(names(x))) {
    c(character(length(y) - 1), names(x))
  } else if (!is.null(names(y))) {
    c(names(y), character(length(x) - 1))
  }
}
