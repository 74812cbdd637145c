// Bindings for gathering, scattering, sorting and grouping. Results have no attributes, except
// that a scatter keeps its target's.
#include "convert.h"
#include "core/elementwise.h"
#include "core/indexing.h"

using namespace fusemat;

namespace {

// Positions beside float data must not be rounded to float.
Array positions_beside(const Array& x, SEXP index) {
  index = unwrap(index);
  if (is_resident(index) || !is_operand(index)) return as_array(index);
  return upload_vector(index, x.card(), TYPEOF(index) == REALSXP ? DType::float64 : DType::int32);
}

// x, which is uploaded to the other's card if it is plain.
Array data_beside(SEXP x, SEXP other) {
  return is_resident(unwrap(x)) || !is_resident(unwrap(other)) ? as_array(x)
                                                               : as_arrays({x, other})[0];
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_which(SEXP mask, bool keep_na) { return to_vector(which(as_array(mask), keep_na)); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_gather(SEXP x, double rows, double cols, SEXP i, SEXP j) {
  const Array source = as_matrix(data_beside(x, i), rows, cols);
  return to_vector(gather(source, positions_beside(source, i), positions_beside(source, j)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_scatter(SEXP x, SEXP index, SEXP values, bool distinct = false) {
  const std::vector<Array> arrays = as_arrays({x, values});
  return with_attributes_of(
      unwrap(x), scatter(arrays[0], positions_beside(arrays[0], index), arrays[1], distinct));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_sort(SEXP x, double rows, double cols, bool decreasing) {
  return to_vector(sort_columns(as_matrix(as_array(x), rows, cols), decreasing));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_order(SEXP x, double rows, double cols, bool decreasing) {
  return to_vector(order_columns(as_matrix(as_array(x), rows, cols), decreasing));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_reduce_groups(SEXP x, double rows, double cols, SEXP group, double groups,
                       const std::string& reducer, bool na_rm, const std::string& type) {
  const Array values = as_matrix(data_beside(x, group), rows, cols);
  return to_vector(reduce_groups(values, positions_beside(values, group),
                                 checked_shape(groups, cols).rows, {reducer_named(reducer), na_rm},
                                 type_named(type)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_tabulate(SEXP bin, double bins) {
  return to_vector(tabulate(as_array(bin), checked_shape(bins, 1).rows));
}
