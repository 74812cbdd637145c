// Long vectors of labels that follow a rule, and are not written out until R needs them all. They
// are often far longer than anything else in R's memory, and the next operation drops them.
#include "labels.h"

#include <cstdio>

// R's own headers must come first.
#include <R_ext/Altrep.h>

namespace {

// data1 is a list of some labels and of either integer places among them or c(rule, length,
// parameter). data2 is the full vector, or NULL.
R_altrep_class_t chosen_labels;

enum class Rule {
  repeated,  // The parameter is rep()'s `each`.
  padded,    // Empty labels follow those that are given.
  numbered   // The parameter is the last row's number. The labels are those made so far, or NULL.
};

SEXP labels_of(SEXP x) { return VECTOR_ELT(R_altrep_data1(x), 0); }
SEXP choice_of(SEXP x) { return VECTOR_ELT(R_altrep_data1(x), 1); }
bool has_rule(SEXP x) { return TYPEOF(choice_of(x)) == REALSXP; }

R_xlen_t count_of(SEXP x, int which) {
  return static_cast<R_xlen_t>(REAL_ELT(choice_of(x), which));
}

R_xlen_t length_method(SEXP x) { return has_rule(x) ? count_of(x, 1) : XLENGTH(choice_of(x)); }

// R counts on a vector to keep its strings alive, so each is stored once it is made.
SEXP row_label(SEXP x, R_xlen_t i) {
  const R_xlen_t size = length_method(x);
  if (labels_of(x) == R_NilValue) {
    SET_VECTOR_ELT(R_altrep_data1(x), 0, Rf_allocVector(STRSXP, size));
  }
  if (STRING_ELT(labels_of(x), i) == R_BlankString) {
    const auto last = static_cast<int>(count_of(x, 2));
    const auto row = static_cast<int>(last - (size - 1 - i));
    const auto digits = [](int number) { return std::snprintf(nullptr, 0, "%d", number); };
    char text[32];
    std::snprintf(text, sizeof text, "%*s[%d,]", digits(last) - digits(row), "", row);
    SET_STRING_ELT(labels_of(x), i, Rf_mkChar(text));
  }
  return STRING_ELT(labels_of(x), i);
}

SEXP elt_method(SEXP x, R_xlen_t i) {
  if (R_altrep_data2(x) != R_NilValue) return STRING_ELT(R_altrep_data2(x), i);
  SEXP labels = labels_of(x);
  if (!has_rule(x)) {
    const int place = INTEGER_ELT(choice_of(x), i);
    return place >= 1 && place <= XLENGTH(labels) ? STRING_ELT(labels, place - 1) : NA_STRING;
  }
  const auto rule = static_cast<Rule>(count_of(x, 0));
  if (rule == Rule::repeated) return STRING_ELT(labels, i / count_of(x, 2) % XLENGTH(labels));
  if (rule == Rule::padded) return i < XLENGTH(labels) ? STRING_ELT(labels, i) : R_BlankString;
  return row_label(x, i);
}

SEXP written_out(SEXP x) {
  if (R_altrep_data2(x) == R_NilValue) {
    SEXP full = PROTECT(Rf_allocVector(STRSXP, length_method(x)));
    for (R_xlen_t i = 0; i < XLENGTH(full); ++i) SET_STRING_ELT(full, i, elt_method(x, i));
    R_set_altrep_data2(x, full);
    UNPROTECT(1);
  }
  return R_altrep_data2(x);
}

void set_elt_method(SEXP x, R_xlen_t i, SEXP label) {
  PROTECT(label);
  SET_STRING_ELT(written_out(x), i, label);
  UNPROTECT(1);
}

void* dataptr_method(SEXP x, Rboolean) { return const_cast<void*>(DATAPTR_RO(written_out(x))); }

SEXP labels_by_rule(Rule rule, SEXP labels, double size, double parameter) {
  return fusemat::r::protect([&] {
    SEXP counts = PROTECT(Rf_allocVector(REALSXP, 3));
    REAL(counts)[0] = static_cast<int>(rule);
    REAL(counts)[1] = size;
    REAL(counts)[2] = parameter;
    SEXP x = fusemat::choose_labels(labels, counts);
    UNPROTECT(1);
    return x;
  });
}

}  // namespace

SEXP fusemat::choose_labels(SEXP labels, SEXP choice) {
  SEXP parts = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(parts, 0, labels);
  SET_VECTOR_ELT(parts, 1, choice);
  SEXP x = R_new_altrep(chosen_labels, parts, R_NilValue);
  UNPROTECT(1);
  return x;
}

// [[Rcpp::init]]
void fusemat_init_labels(DllInfo* dll) {
  chosen_labels = R_make_altstring_class("chosen_labels", "fusemat", dll);
  R_set_altrep_Length_method(chosen_labels, length_method);
  R_set_altvec_Dataptr_method(chosen_labels, dataptr_method);
  R_set_altstring_Elt_method(chosen_labels, elt_method);
  R_set_altstring_Set_elt_method(chosen_labels, set_elt_method);
}

// rep(labels, each = each, length.out = size), for at least one label and an `each` of at least 1.
// [[Rcpp::export(rng = false)]]
SEXP cpp_repeated_labels(SEXP labels, double each, double size) {
  return labels_by_rule(Rule::repeated, labels, size, each);
}

// The labels, and then empty ones up to `size`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_padded_labels(SEXP labels, double size) {
  return labels_by_rule(Rule::padded, labels, size, 0);
}

// " [9,]", "[10,]" and so on, for `size` rows that end with row `last`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_row_labels(int size, int last) {
  return labels_by_rule(Rule::numbered, R_NilValue, size, last);
}
