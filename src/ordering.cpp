// Bindings for order statistics and ranks.
#include "convert.h"
#include "core/order_statistics.h"
#include "core/ranks.h"

using namespace fusemat;

// The values at `ranks`, and then 1 if x holds a missing value or else 0.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_order_statistics(SEXP x, const std::vector<double>& ranks) {
  OrderStatistics found = order_statistics(as_array(x), {ranks.begin(), ranks.end()});
  found.values.push_back(found.any_missing ? 1 : 0);
  return found.values;
}

// `ties` is a place in Ties, counted from 1.
// [[Rcpp::export(rng = false)]]
SEXP cpp_rank(SEXP x, double rows, double cols, int ties, double seed) {
  return to_vector(rank_columns(as_matrix(as_array(x), rows, cols), Ties(ties - 1), seed));
}
