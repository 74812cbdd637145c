// Bindings for products, with base R's reading of vectors and its dimnames.
#include "linalg/product.h"

#include "convert.h"
#include "core/windows.h"

using namespace fusemat;

namespace {

// Copies one axis of a dimnames list, and its title if it has one, into a new list.
void pass_axis(SEXP from, int from_axis, SEXP to, int to_axis, SEXP titles) {
  SET_VECTOR_ELT(to, to_axis, VECTOR_ELT(from, from_axis));
  if (SEXP own_titles = Rf_getAttrib(from, R_NamesSymbol); own_titles != R_NilValue) {
    SET_STRING_ELT(titles, to_axis, STRING_ELT(own_titles, from_axis));
    Rf_setAttrib(to, R_NamesSymbol, titles);
  }
}

struct Side {
  SEXP object;
  bool transposed;
  Array factor;  // As it enters the product.
  bool is_matrix;

  Side(SEXP x, const Array& values, bool transposed)
      : object(x),
        transposed(transposed),
        factor(transposed ? transpose(values) : values),
        is_matrix(Rf_isMatrix(x) != FALSE) {}

  void turn() { factor = transpose(factor); }

  // Copies the names along the result's rows (axis 0) or columns. Returns whether it has any.
  bool pass_names(int axis, SEXP dimnames, SEXP titles) const {
    SEXP own = is_matrix ? Rf_getAttrib(object, R_DimNamesSymbol) : R_NilValue;
    if (own == R_NilValue) return false;
    pass_axis(own, transposed ? 1 - axis : axis, dimnames, axis, titles);
    return VECTOR_ELT(dimnames, axis) != R_NilValue;
  }
};

// Vectors arrive as columns, transposed or not. Base R turns some of them to fit.
void orient_vectors(Side& x, Side& y) {
  if (!x.is_matrix && !x.transposed) {
    const bool as_column = y.is_matrix ? y.factor.rows() == 1 : y.transposed;
    if (!as_column) x.turn();
  }
  if (y.is_matrix) return;
  if (y.transposed ? x.is_matrix && x.factor.rows() == 1 : x.factor.cols() == 1) y.turn();
}

}  // namespace

// alpha op(x) op(y). NULL if an operand is not for the card.
// [[Rcpp::export(rng = false)]]
SEXP cpp_product(SEXP x, SEXP y, bool transpose_x, bool transpose_y, double alpha) {
  x = unwrap(x);
  y = unwrap(y);
  if (!is_operand(x) || !is_operand(y)) return R_NilValue;
  const std::vector<Array> arrays = as_arrays({x, y});
  Side left(x, arrays[0], transpose_x);
  Side right(y, arrays[1], transpose_y);
  orient_vectors(left, right);
  const Array result = linalg::product(left.factor, right.factor, alpha, true);
  return to_gpuarray(result, [&](SEXP value) {
    set_dim(value, result.shape());
    SEXP dimnames = PROTECT(Rf_allocVector(VECSXP, 2));
    SEXP titles = PROTECT(Rf_allocVector(STRSXP, 2));
    const bool rows_named = left.pass_names(0, dimnames, titles);
    const bool cols_named = right.pass_names(1, dimnames, titles);
    if (rows_named || cols_named) Rf_setAttrib(value, R_DimNamesSymbol, dimnames);
    UNPROTECT(2);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_transpose(SEXP x) {
  x = unwrap(x);
  if (Rf_xlength(Rf_getAttrib(x, R_DimSymbol)) > 2) fail(Error::shape, "argument is not a matrix");
  const Array flipped = transpose(as_array(x));
  if (flipped.cols() > max_int)
    fail(Error::shape, "a matrix cannot have more than ", max_int, " columns");
  return to_gpuarray(flipped, [&](SEXP value) {
    Rf_copyMostAttrib(x, value);
    set_dim(value, flipped.shape());
    const bool is_array = Rf_isArray(x) != FALSE;
    SEXP own = Rf_getAttrib(x, is_array ? R_DimNamesSymbol : R_NamesSymbol);
    if (own == R_NilValue) return;
    SEXP dimnames = PROTECT(Rf_allocVector(VECSXP, 2));
    SEXP titles = PROTECT(Rf_allocVector(STRSXP, 2));
    if (!is_array) SET_VECTOR_ELT(dimnames, 1, own);
    for (int axis = 0; is_array && axis < XLENGTH(own); ++axis)
      pass_axis(own, axis, dimnames, 1 - axis, titles);
    Rf_setAttrib(value, R_DimNamesSymbol, dimnames);
    UNPROTECT(2);
  });
}
