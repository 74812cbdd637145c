# The method tables of gpumat and gpuvec. Each takes the object first, and counts indices from 0.
# This file sorts after those that define the longer methods.

# These also work on a gpuarray.
reading_methods <- c(
  "dim", "nrows", "ncols", "size", "dupe", "info", "print", "sum", "min", "max", "diag", "antidiag",
  "get", "get_row", "get_col", "to_robj", "get_card", "get_type", "get_type_str", "get_class"
)

write_element <- function(self, offset, v) {
  cpp_write_window(peek(self), steps(1, offset = offset), check_number(v))
  invisible(self)
}

read_element <- function(self, offset) as.double(cpp_window(self, steps(1, offset = offset)))

cell_offset <- function(self, i, j) {
  extents <- dim(peek(self))
  check_offset(i, extents[1]) + check_offset(j, extents[2]) * extents[1]
}

copy_line <- function(self, selection, v) {
  check_alike(self, check_reference(v, "gpuvec"))
  set_value(v, cpp_window(self, selection), fresh = TRUE)
  invisible(self)
}

# Reverses along one extent, names included.
reverse <- function(self, axis) {
  extents <- c(if (is.null(dim(self))) length(self) else dim(self), 1)
  strides <- c(1, extents[1])
  first <- (extents[axis] - 1) * strides[axis]
  strides[axis] <- -strides[axis]
  labels <- dimnames(self)
  if (!is.null(labels)) labels[axis] <- list(rev(labels[[axis]]))
  values <- cpp_window(self, steps(extents[1], extents[2], first, strides[1], strides[2]))
  set_value(self, shaped(values, dim(self), labels, rev(names(self))), fresh = TRUE)
}

common_methods <- list(
  initialize = reference_initialize,
  info = reference_info,
  print = reference_print,
  dupe = function(self) new_reference(peek(self), self),
  clone = function(self, deep = FALSE) new_reference(peek(self), self),
  fill_zero = function(self) fill_val(self, 0),
  fill_val = fill_val,
  fill_linspace = fill_linspace,
  fill_runif = fill_runif,
  fill_rnorm = fill_rnorm,
  scale = function(self, s) set_value(self, map("*", self, check_number(s)), fresh = TRUE),
  to_robj = function(self) plain(shaped(self, unname(dim(self)))),
  from_robj = from_robj,
  inherit = function(self, data) from_robj(self, data),
  free = function(self) {
    resize(self, 0, if (inherits(self, "gpumat")) c(0L, 0L))
    gc(full = FALSE) # Dead temporaries may still share the value.
    invisible(self)
  },
  get_card = function(self) card(cpp_card_id(self)),
  get_type = function(self) match(type_of(self), element_types),
  get_type_str = function(self) type_of(self),
  data_ptr = function(self) cpp_pointer(peek(self))
)

matrix_methods <- c(common_methods, list(
  get_class = function(self) 1L,
  dim = function(self) unname(dim(self)),
  nrows = function(self) nrow(self),
  ncols = function(self) ncol(self),
  resize = function(self, nrows, ncols) {
    resize(self, check_extent(nrows) * check_extent(ncols), c(nrows, ncols))
  },
  fill_eye = function(self) fill_diag(self, 1),
  fill_diag = fill_diag,
  rev_rows = function(self) reverse(self, 1),
  rev_cols = function(self) reverse(self, 2),
  get = function(self, i, j) read_element(self, cell_offset(self, i, j)),
  set = function(self, i, j, v) write_element(self, cell_offset(self, i, j), v),
  diag = function(self, v) copy_line(self, diagonal_steps(self), v),
  antidiag = function(self, v) {
    copy_line(self, steps(min(dim(self)), offset = nrow(self) - 1, down = nrow(self) - 1), v)
  },
  get_row = function(self, i, v) {
    copy_line(self, steps(ncol(self), offset = check_offset(i, nrow(self)), down = nrow(self)), v)
  },
  get_col = function(self, j, v) {
    copy_line(self, steps(nrow(self), offset = check_offset(j, ncol(self)) * nrow(self)), v)
  }
))

vector_methods <- c(common_methods, list(
  get_class = function(self) 2L,
  size = function(self) length(self),
  resize = function(self, size) resize(self, check_extent(size, longest_vector)),
  pow = function(self, p) set_value(self, map("^", self, check_number(p)), fresh = TRUE),
  rev = function(self) reverse(self, 1),
  sum = function(self) as.double(sum(self)),
  min = function(self) as.double(min(self)),
  max = function(self) as.double(max(self)),
  get = function(self, i) read_element(self, check_offset(i, length(self))),
  set = function(self, i, v) write_element(self, check_offset(i, length(self)), v)
))

reference_fields <- list(value = NULL, label = NULL, type = NULL, card = NULL)
gpumat_class <- forwarding_class("gpumat", names(matrix_methods), reference_fields)
gpuvec_class <- forwarding_class("gpuvec", names(vector_methods), reference_fields)
