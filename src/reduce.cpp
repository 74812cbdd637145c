// Bindings for reductions and scans.
#include "core/reduce.h"

#include <cmath>

#include "convert.h"

using namespace fusemat;

// [[Rcpp::export(rng = false)]]
double cpp_reduce(SEXP x, const std::string& reducer, bool na_rm) {
  return reduce_to_scalar(as_array(x), reducer_named(reducer), na_rm);
}

// An int while the total of ints is one. NULL if x is not for the card.
// [[Rcpp::export(rng = false)]]
SEXP cpp_sum(SEXP x, SEXP na_rm) {
  x = unwrap(x);
  if (!is_operand(x)) return R_NilValue;
  const bool removing = Rf_asLogical(na_rm) != FALSE;
  const double total = reduce_to_scalar(as_array(x), Reducer::sum, removing);
  const bool whole = TYPEOF(x) != REALSXP && !(std::abs(total) > max_int);
  return whole ? Rf_ScalarInteger(convert<int>(total)) : Rf_ScalarReal(total);
}

// One value for each row (margin 1) or column (2) of x, taken as a rows x cols matrix.
// [[Rcpp::export(rng = false)]]
SEXP cpp_reduce_margin(SEXP x, double rows, double cols, int margin, const std::string& reducer,
                       bool na_rm, const std::string& type) {
  return to_vector(reduce(as_matrix(as_array(x), rows, cols),
                          margin == 1 ? Sink::each_row : Sink::each_column,
                          {reducer_named(reducer), na_rm}, type_named(type)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_cumulate(SEXP x, double rows, double cols, const std::string& reducer) {
  return to_vector(cumulate_columns(as_matrix(as_array(x), rows, cols), reducer_named(reducer)));
}

// The commonest members of the Summary group in one call. NULL for the others, and where an empty
// extreme may need a warning.
// [[Rcpp::export(rng = false)]]
SEXP cpp_summary(const std::string& name, SEXP x, SEXP na_rm) {
  if (name == "sum") return cpp_sum(x, na_rm);
  x = unwrap(x);
  const bool keeps_na =
      TYPEOF(na_rm) == LGLSXP && XLENGTH(na_rm) == 1 && LOGICAL_ELT(na_rm, 0) == FALSE;
  if ((name != "min" && name != "max") || !is_operand(x) || XLENGTH(x) == 0 || !keeps_na)
    return R_NilValue;
  const double value = reduce_to_scalar(as_array(x), reducer_named(name));
  return TYPEOF(x) == REALSXP ? Rf_ScalarReal(value) : Rf_ScalarInteger(convert<int>(value));
}
