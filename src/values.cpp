// Bindings that make, read and describe values.
#include <optional>

#include "convert.h"
#include "core/elementwise.h"
#include "core/update.h"
#include "core/windows.h"
#include "handle.h"

using namespace fusemat;

// x with the given type on the given card, and with its attributes.
// [[Rcpp::export(rng = false)]]
SEXP cpp_gpuarray(SEXP x, const std::string& type, int card) {
  Card& home = Card::open(card);
  if (find_altrep(x) == nullptr && is_operand(x)) {
    return with_attributes_of(x, upload_vector(x, home, type_named(type)));
  }
  return with_attributes_of(x, move_to(home, cast(as_array(x), type_named(type))));
}

// The same value as a new R object, with or without its attributes.
// [[Rcpp::export(rng = false)]]
SEXP cpp_share(SEXP x, bool attributes) {
  return attributes ? with_attributes_of(unwrap(x), as_array(x)) : to_vector(as_array(x));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_unwrap(SEXP x) { return unwrap(x); }

// [[Rcpp::export(rng = false)]]
bool cpp_is_resident(SEXP x) { return is_resident(x); }

// [[Rcpp::export(rng = false)]]
bool cpp_is_operand(SEXP x) { return is_operand(unwrap(x)); }

// [[Rcpp::export(rng = false)]]
std::string cpp_type(SEXP x) {
  SEXP altrep = find_altrep(unwrap(x));
  return name_of(altrep != nullptr ? handle_of(altrep).type : as_array(x).type());
}

// [[Rcpp::export(rng = false)]]
int cpp_card_id(SEXP x) {
  return find_altrep(unwrap(x)) != nullptr ? as_array(x).card().id() : card_last_read().id();
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_pointer(SEXP x) {
  private_array(x);
  return R_altrep_data1(find_altrep(x));
}

// The elements of a resident value, with the attributes in a named list. They are set here because
// R might copy the result to set them.
// [[Rcpp::export(rng = false)]]
SEXP cpp_download(SEXP x, SEXP attributes = R_NilValue) {
  SEXP altrep = find_altrep(x);
  if (altrep == nullptr) fail(Error::argument, "the object has no value on a card");
  const Rcpp::Shield<SEXP> plain(plain_elements(altrep));
  return r::protect([&]() -> SEXP {
    SEXP names = Rf_getAttrib(attributes, R_NamesSymbol);
    for (R_xlen_t i = 0; i < Rf_xlength(names); ++i) {
      Rf_setAttrib(plain, Rf_installTrChar(STRING_ELT(names, i)), VECTOR_ELT(attributes, i));
    }
    return plain;
  });
}

// x's elements with these attributes, any of which may be NULL, and no others.
// [[Rcpp::export(rng = false)]]
SEXP cpp_shaped(SEXP x, SEXP dim, SEXP dimnames, SEXP names) {
  return to_gpuarray(as_array(x), [&](SEXP result) {
    if (dim != R_NilValue) Rf_setAttrib(result, R_DimSymbol, dim);
    if (dimnames != R_NilValue) Rf_setAttrib(result, R_DimNamesSymbol, dimnames);
    if (names != R_NilValue) Rf_setAttrib(result, R_NamesSymbol, names);
  });
}

// [[Rcpp::export(rng = false)]]
void cpp_materialize(SEXP x) { as_array(x).view(); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_constant(double value, double size, const std::string& type, int card) {
  return to_vector(constant(Card::open(card), type_named(type), value, checked_shape(size, 1)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_positions(double size, int card) {
  return to_vector(positions(Card::open(card), checked_shape(size, 1)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_window(SEXP x, const std::vector<double>& selection) {
  return to_vector(window(as_array(x), as_window(selection)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_recycle(SEXP x, double size) {
  const Array values = as_array(x);
  if (values.size() == 0 && size > 0) fail(Error::shape, "cannot recycle an empty vector");
  return to_vector(recycle(values, checked_shape(size, 1)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_replace_window(SEXP x, const std::vector<double>& selection, SEXP values) {
  const std::vector<Array> arrays = as_arrays({x, values});
  return with_attributes_of(unwrap(x), replace_window(arrays[0], as_window(selection), arrays[1]));
}

// Writes into an R6 object's own vector.
// [[Rcpp::export(rng = false)]]
void cpp_write_window(SEXP own, const std::vector<double>& selection, SEXP values) {
  const Array written = as_arrays({own, values})[1];
  Array& target = private_array(own);
  target = replace_window(target, as_window(selection), written, true);
}

// Computes an R6 object's next vector, and releases its current one, which may be NULL.
// [[Rcpp::export(rng = false)]]
void cpp_succeed(SEXP owner, SEXP current, SEXP successor) {
  const Array& value = private_array(successor);
  SEXP altrep = find_altrep(current);
  if (altrep != nullptr && handle_of(altrep).array.node()) {
    succeed(handle_of(altrep).array, value);
  } else {
    value.view();
  }
  R_SetExternalPtrTag(R_altrep_data1(find_altrep(successor)), owner);
  set_dispatch_bit(owner);
}

// x, with its attributes, as it would enter an operation with `other`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_beside(SEXP x, SEXP other) {
  const bool resident = find_altrep(unwrap(other)) != nullptr;
  return with_attributes_of(unwrap(x), resident ? as_arrays({x, other})[0] : as_array(x));
}

// [[Rcpp::export(rng = false)]]
bool cpp_all_operands(SEXP list) {
  for (R_xlen_t i = 0; i < XLENGTH(list); ++i) {
    if (!is_operand(unwrap(VECTOR_ELT(list, i)))) return false;
  }
  return true;
}

// Whether all but the NULLs are resident, with one element type and on one card.
// [[Rcpp::export(rng = false)]]
bool cpp_are_alike(SEXP list) {
  std::optional<Array> first;
  for (R_xlen_t i = 0; i < XLENGTH(list); ++i) {
    SEXP x = unwrap(VECTOR_ELT(list, i));
    if (x == R_NilValue) continue;
    if (!is_resident(x)) return false;
    const Array value = as_array(x);
    if (!first) first = value;
    if (value.type() != first->type() || &value.card() != &first->card()) return false;
  }
  return true;
}

// Whether an element of the list is a card object or a tall value.
// [[Rcpp::export(rng = false)]]
bool cpp_any_in_blocks(SEXP list) {
  for (R_xlen_t i = 0; i < XLENGTH(list); ++i) {
    SEXP x = VECTOR_ELT(list, i);
    if (Rf_isObject(x) == FALSE) continue;
    SEXP classes = Rf_getAttrib(x, R_ClassSymbol);
    for (R_xlen_t k = 0; k < Rf_xlength(classes); ++k) {
      const std::string_view name = CHAR(STRING_ELT(classes, k));
      if (name == "gpuarray" || name == "gpumat" || name == "gpuvec") return true;
      if (name == "gputall" && TYPEOF(x) == S4SXP) return true;
    }
  }
  return false;
}
