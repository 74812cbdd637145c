// Bindings for statistics of slices. R/slices.R makes the list that describes them.
#include "core/slices.h"

#include "convert.h"
#include "core/elementwise.h"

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

// "real" is float for a float x and otherwise double; "number" makes int of logical.
DType result_type(const std::string& name, const Array& x) {
  if (name == "real") return is_real(x.type()) ? x.type() : DType::float64;
  return name == "number" ? std::max(x.type(), DType::int32) : type_named(name);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_reduce_slices(SEXP x, SEXP slices, const std::string& reducer, bool na_rm,
                       const std::string& type) {
  const Array values = as_array(x);
  return to_vector(
      as_slices(slices).reduce(values, {reducer_named(reducer), na_rm}, result_type(type, values)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_slice_sizes(SEXP x, SEXP slices, bool na_rm) {
  return to_vector(as_slices(slices).sizes(as_array(x), na_rm));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_spread(SEXP v, SEXP slices) { return to_vector(as_slices(slices).spread(as_array(v))); }

// With `root`, standard deviations. `center` may be NULL.
// [[Rcpp::export(rng = false)]]
SEXP cpp_variances(SEXP x, SEXP slices, bool na_rm, SEXP center, bool root,
                   const std::string& type) {
  const Array values = as_array(x);
  const Array result =
      variances(values, as_slices(slices), na_rm,
                center == R_NilValue ? std::nullopt : std::optional(as_array(center)));
  return to_vector(cast(root ? apply(Op::Sqrt, {result}) : result, result_type(type, values)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_medians(SEXP x, SEXP slices, bool na_rm) {
  const Array values = as_array(x);
  return to_vector(cast(medians(values, as_slices(slices), na_rm), result_type("real", values)));
}
