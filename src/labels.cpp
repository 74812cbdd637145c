// The names of a repeated vector, which are not written out until R needs them all. The repeats
// are often far longer than anything else in R's memory, and the next operation drops their names.
#include "r_api.h"

// R's own headers must come first.
#include <R_ext/Altrep.h>

namespace {

// data1 is a list of the labels and of c(each, length). data2 is the full vector, or NULL.
R_altrep_class_t repeated_labels;

R_xlen_t count_of(SEXP x, int which) {
  return static_cast<R_xlen_t>(REAL_ELT(VECTOR_ELT(R_altrep_data1(x), 1), which));
}

R_xlen_t length_method(SEXP x) { return count_of(x, 1); }

SEXP elt_method(SEXP x, R_xlen_t i) {
  if (R_altrep_data2(x) != R_NilValue) return STRING_ELT(R_altrep_data2(x), i);
  SEXP labels = VECTOR_ELT(R_altrep_data1(x), 0);
  return STRING_ELT(labels, i / count_of(x, 0) % XLENGTH(labels));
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

// [[Rcpp::init]]
void fusemat_init_labels(DllInfo* dll) {
  repeated_labels = R_make_altstring_class("repeated_labels", "fusemat", dll);
  R_set_altrep_Length_method(repeated_labels, length_method);
  R_set_altvec_Dataptr_method(repeated_labels, dataptr_method);
  R_set_altstring_Elt_method(repeated_labels, elt_method);
  R_set_altstring_Set_elt_method(repeated_labels, set_elt_method);
}

// rep(labels, each = each, length.out = size), for at least one label and an `each` of at least 1.
// [[Rcpp::export(rng = false)]]
SEXP cpp_repeated_labels(SEXP labels, double each, double size) {
  return fusemat::r::protect([&] {
    SEXP parts = PROTECT(Rf_allocVector(VECSXP, 2));
    SET_VECTOR_ELT(parts, 0, labels);
    SEXP counts = SET_VECTOR_ELT(parts, 1, Rf_allocVector(REALSXP, 2));
    REAL(counts)[0] = each;
    REAL(counts)[1] = size;
    SEXP x = R_new_altrep(repeated_labels, parts, R_NilValue);
    UNPROTECT(1);
    return x;
  });
}
