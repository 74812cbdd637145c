// Bindings for statistics of slices. R/slices.R makes the list that describes them.
#include "core/slices.h"

#include "convert.h"
#include "core/elementwise.h"
#include "core/windows.h"

using namespace fusemat;

namespace {

Slices as_slices(SEXP description) {
  const auto part = [&](int i) {
    return TYPEOF(description) == VECSXP && i < XLENGTH(description) ? VECTOR_ELT(description, i)
                                                                     : R_NilValue;
  };
  if (part(2) != R_NilValue) return {as_array(part(2)), as_array(part(0))};
  return Slices(checked_shape(Rcpp::as<double>(part(0)), Rcpp::as<double>(part(1))));
}

DType real_type_of(const Array& x) { return is_real(x.type()) ? x.type() : DType::float64; }

// Totals of logicals are ints, as are extremes. An int total may overflow, and is then NA.
Array statistic(const Array& x, const Slices& slices, const std::string& name, bool na_rm) {
  if (name == "median") return cast(medians(x, slices, na_rm), real_type_of(x));
  if (name == "var" || name == "sd") {
    const Array values = variances(x, slices, na_rm, std::nullopt);
    return cast(name == "sd" ? apply(Op::Sqrt, {values}) : values, real_type_of(x));
  }
  const bool widens = name == "mean" || name == "prod";
  return slices.reduce(x, {reducer_named(name), na_rm},
                       widens ? real_type_of(x) : std::max(x.type(), DType::int32));
}

// 1 or 2 if `margin` is just that and x is a matrix of numbers with elements. Otherwise 0.
int simple_margin(SEXP x, SEXP margin) {
  const bool simple = is_resident(x) && is_operand(x) && Rf_isMatrix(x) != FALSE &&
                      XLENGTH(x) > 0 && Rf_isObject(margin) == FALSE &&
                      (TYPEOF(margin) == REALSXP || TYPEOF(margin) == INTSXP) &&
                      XLENGTH(margin) == 1;
  const double value = simple ? Rf_asReal(margin) : 0;
  return value == 1 || value == 2 ? static_cast<int>(value) : 0;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_reduce_slices(SEXP x, SEXP slices, const std::string& reducer, bool na_rm,
                       const std::string& type) {
  return to_vector(
      as_slices(slices).reduce(as_array(x), {reducer_named(reducer), na_rm}, type_named(type)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_slice_statistic(SEXP x, SEXP slices, const std::string& name, bool na_rm) {
  return to_vector(statistic(as_array(x), as_slices(slices), name, na_rm));
}

// The commonest case in one call: a real matrix's rows or columns, with their names. Else NULL.
// [[Rcpp::export(rng = false)]]
SEXP cpp_margin_statistic(SEXP x, SEXP margin, const std::string& name) {
  const int side = simple_margin(x, margin);
  if (side == 0 || TYPEOF(x) != REALSXP) return R_NilValue;
  const Array columns = side == 1 ? transpose(as_array(x)) : as_array(x);
  return to_gpuarray(statistic(columns, Slices(columns.shape()), name, false), [&](SEXP result) {
    SEXP labels = Rf_getAttrib(x, R_DimNamesSymbol);
    if (labels != R_NilValue) Rf_setAttrib(result, R_NamesSymbol, VECTOR_ELT(labels, side - 1));
  });
}

// A matrix of x's shape from a vector with one value for each of its rows or columns. Else NULL.
// [[Rcpp::export(rng = false)]]
SEXP cpp_spread_over_margin(SEXP v, SEXP x, SEXP margin) {
  const int side = simple_margin(x, margin);
  if (side == 0 || !is_operand(v) || Rf_isArray(v) != FALSE ||
      XLENGTH(v) != (side == 1 ? Rf_nrows(x) : Rf_ncols(x))) {
    return R_NilValue;
  }
  const std::vector<Array> arrays = as_arrays({v, x});
  const Shape shape = arrays[1].shape();
  return to_matrix(side == 1 ? recycle(arrays[0], shape) : repeat_as_rows(arrays[0], shape.rows));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_slice_sizes(SEXP x, SEXP slices, bool na_rm) {
  return to_vector(as_slices(slices).sizes(as_array(x), na_rm));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_spread(SEXP v, SEXP slices) { return to_vector(as_slices(slices).spread(as_array(v))); }

// Doubles. `center` may be NULL.
// [[Rcpp::export(rng = false)]]
SEXP cpp_variances(SEXP x, SEXP slices, bool na_rm, SEXP center) {
  return to_vector(
      variances(as_array(x), as_slices(slices), na_rm,
                center == R_NilValue ? std::nullopt : std::optional(as_array(center))));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_root_mean_squares(SEXP x, SEXP slices) {
  const Array values = as_array(x);
  return to_vector(cast(root_mean_squares(values, as_slices(slices)), real_type_of(values)));
}
