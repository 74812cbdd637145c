// Bindings that repeat, resize and number elements. Their results stay pending where they can.
#include <cmath>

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

// A plain whole number from 1 up that could be an extent, or else 0.
Index plain_count(SEXP x) {
  if ((TYPEOF(x) != INTSXP && TYPEOF(x) != REALSXP) || Rf_isObject(x) != FALSE || XLENGTH(x) != 1) {
    return 0;
  }
  const double count = Rf_asReal(x);
  return count >= 1 && count <= max_int && count == std::trunc(count) ? static_cast<Index>(count)
                                                                      : 0;
}

// Whether x is a vector or matrix with some elements and no labels.
bool is_unlabelled(SEXP x) {
  return is_operand(x) && XLENGTH(x) > 0 && Rf_getAttrib(x, R_NamesSymbol) == R_NilValue &&
         Rf_getAttrib(x, R_DimNamesSymbol) == R_NilValue &&
         (Rf_isArray(x) == FALSE || Rf_isMatrix(x) != FALSE);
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

// The usual calls of rep(), matrix(), diff() and outer(), whose checks would take longer in R than
// a GPU takes for the work. Each gives NULL for any other call.

// [[Rcpp::export(rng = false)]]
SEXP cpp_usual_rep(SEXP x, SEXP times, SEXP each) {
  x = unwrap(x);
  if (!is_unlabelled(x) || plain_count(times) == 0 || plain_count(each) == 0) return R_NilValue;
  const double size = static_cast<double>(XLENGTH(x)) * Rf_asReal(times) * Rf_asReal(each);
  return cpp_repeat(x, Rf_asReal(each), size, x);
}

// An extent that was not given is NULL.
// [[Rcpp::export(rng = false)]]
SEXP cpp_usual_matrix(SEXP x, SEXP nrow, SEXP ncol, SEXP byrow) {
  x = unwrap(x);
  if (!is_operand(x) || TYPEOF(byrow) != LGLSXP || XLENGTH(byrow) != 1) return R_NilValue;
  Shape shape{plain_count(nrow), plain_count(ncol)};
  if (nrow == R_NilValue && shape.cols > 0) shape.rows = XLENGTH(x) / shape.cols;
  if (ncol == R_NilValue && shape.rows > 0) shape.cols = XLENGTH(x) / shape.rows;
  const int across = LOGICAL_ELT(byrow, 0);
  if (shape.size() == 0 || shape.size() != XLENGTH(x) || is_missing(across)) return R_NilValue;
  const Array values = as_array(x);
  return to_matrix(across != FALSE ? transpose(values.reshaped({shape.cols, shape.rows}))
                                   : values.reshaped(shape));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_usual_diff(SEXP x, SEXP lag, SEXP differences) {
  x = unwrap(x);
  const Index skipped = plain_count(lag);
  if (!is_unlabelled(x) || skipped == 0 || plain_count(differences) != 1) return R_NilValue;
  const Array values = as_array(x);
  const Shape shape{values.rows() - skipped, values.cols()};
  if (shape.rows < 2) return R_NilValue;
  const Array result = block(values, skipped, 0, shape) - block(values, 0, 0, shape);
  return Rf_isMatrix(x) != FALSE ? to_matrix(result) : to_vector(result);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_usual_outer(SEXP x, SEXP y, SEXP name) {
  x = unwrap(x);
  y = unwrap(y);
  const auto is_vector = [](SEXP v) { return is_unlabelled(v) && Rf_isArray(v) == FALSE; };
  if (!is_vector(x) || !is_vector(y) || TYPEOF(name) != STRSXP || XLENGTH(name) != 1) {
    return R_NilValue;
  }
  for (const Op op : {Op::Add, Op::Subtract, Op::Multiply, Op::Divide}) {
    if (info(op).name != CHAR(STRING_ELT(name, 0))) continue;
    std::vector<Array> sides = as_arrays({x, y});
    if (op == Op::Multiply && !is_real(sides[1].type())) sides[0] = as_real(sides[0]);
    const Shape shape =
        checked_shape(static_cast<double>(XLENGTH(x)), static_cast<double>(XLENGTH(y)));
    return to_matrix(apply(op, {recycle(sides[0], shape), repeat_as_rows(sides[1], shape.rows)}));
  }
  return R_NilValue;
}
