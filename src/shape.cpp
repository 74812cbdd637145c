// Bindings that repeat, resize and number elements. Their results stay pending where they can.
#include "convert.h"
#include "core/elementwise.h"
#include "core/stack.h"
#include "core/windows.h"

using namespace fusemat;

namespace {

// The number of each cell's row (margin 1) or column (2), from 1.
Array cell_numbers(int card, Shape shape, int margin) {
  const Array offsets = positions(Card::open(card), {margin == 1 ? shape.rows : shape.cols, 1});
  const Array numbers = cast(offsets + constant_like(offsets, 1), DType::int32);
  return margin == 1 ? recycle(numbers, shape) : repeat_as_rows(numbers, shape.rows);
}

}  // namespace

// x cut off, or filled up with NA.
// [[Rcpp::export(rng = false)]]
SEXP cpp_resize(SEXP x, double size) {
  return to_vector(resized(as_array(x), checked_shape(size, 1).rows));
}

// Each element of x `each` times in a row, recycled to `size`. An empty x gives NA. A plain x is
// taken as it would be beside `other`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_repeat(SEXP x, double each, double size, SEXP other) {
  const Array values = as_arrays({x, other})[0];
  const Shape spread = checked_shape(each, static_cast<double>(values.size()));
  const Shape shape = checked_shape(size, 1);
  return to_vector(spread.size() == 0 ? resized(values, shape.rows)
                                      : recycle(repeat_as_rows(values, spread.rows), shape));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_cell_numbers(int card, double rows, double cols, int margin) {
  return to_matrix(cell_numbers(card, checked_shape(rows, cols), margin));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_triangle_mask(int card, double rows, double cols, bool upper, bool diagonal) {
  const Shape shape = checked_shape(rows, cols);
  return to_matrix(
      apply(diagonal ? Op::LessEqual : Op::Less,
            {cell_numbers(card, shape, upper ? 1 : 2), cell_numbers(card, shape, upper ? 2 : 1)}));
}
