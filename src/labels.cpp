// Long vectors of labels that are chosen from a few, and are not written out until R needs them
// all. They are often far longer than anything else in R's memory, and the next operation drops
// them.
#include "labels.h"

// R's own headers must come first.
#include <R_ext/Altrep.h>

namespace {

// data1 is a list of the labels and of either c(each, length) or integer places among them. data2
// is the full vector, or NULL.
R_altrep_class_t chosen_labels;

SEXP choice_of(SEXP x) { return VECTOR_ELT(R_altrep_data1(x), 1); }
bool repeats(SEXP x) { return TYPEOF(choice_of(x)) == REALSXP; }

R_xlen_t count_of(SEXP x, int which) {
  return static_cast<R_xlen_t>(REAL_ELT(choice_of(x), which));
}

R_xlen_t length_method(SEXP x) { return repeats(x) ? count_of(x, 1) : XLENGTH(choice_of(x)); }

SEXP elt_method(SEXP x, R_xlen_t i) {
  if (R_altrep_data2(x) != R_NilValue) return STRING_ELT(R_altrep_data2(x), i);
  SEXP labels = VECTOR_ELT(R_altrep_data1(x), 0);
  if (repeats(x)) return STRING_ELT(labels, i / count_of(x, 0) % XLENGTH(labels));
  const int place = INTEGER_ELT(choice_of(x), i);
  return place >= 1 && place <= XLENGTH(labels) ? STRING_ELT(labels, place - 1) : NA_STRING;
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
  return fusemat::r::protect([&] {
    SEXP counts = PROTECT(Rf_allocVector(REALSXP, 2));
    REAL(counts)[0] = each;
    REAL(counts)[1] = size;
    SEXP x = fusemat::choose_labels(labels, counts);
    UNPROTECT(1);
    return x;
  });
}
