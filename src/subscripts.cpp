// Bindings for `[` and `[<-`, with base R's rules for attributes and recycling.
#include <algorithm>
#include <cstring>

#include "core/stack.h"
#include "handle.h"
#include "index.h"

using namespace fusemat;

namespace {

bool has_text(SEXP indices) {
  for (R_xlen_t k = 0; k < XLENGTH(indices); ++k) {
    if (TYPEOF(VECTOR_ELT(indices, k)) == STRSXP) return true;
  }
  return false;
}

bool fits(const Indexed& x, SEXP indices) {
  return XLENGTH(indices) == 1 || XLENGTH(indices) == Rf_xlength(x.dim);
}

// The one chosen element as a plain R scalar.
SEXP plain_scalar(Indexed& x, const Subscripts& subscripts) {
  const int type = TYPEOF(x.object);
  const DType host_type = type == REALSXP ? DType::float64 : DType::int32;
  const bool even = std::ranges::all_of(
      subscripts, [](const Subscript& subscript) { return subscript.is_even(); });
  SEXP altrep = find_altrep(x.object);
  SEXP in_r = altrep != nullptr ? R_altrep_data2(altrep) : x.object;
  Word word = 0;
  if (!even) {
    download(extract(x.array(), subscripts), &word, host_type);
  } else if (in_r == R_NilValue) {
    download_element(x.array(), first_place(subscripts), &word, host_type);
  } else {
    std::memcpy(&word, element(elements_of(in_r), host_type, first_place(subscripts)),
                size_of(host_type));
  }
  return r::protect([&] {
    SEXP scalar = Rf_allocVector(type, 1);
    std::memcpy(type == REALSXP ? static_cast<void*>(REAL(scalar)) : INTEGER(scalar), &word,
                size_of(host_type));
    return scalar;
  });
}

// Gives the result an extent and labels for each subscript. With `drop`, there are no labels and
// extents of one are left out.
void set_extents(SEXP result, const Indexed& x, const Selection& selection, bool drop) {
  const Subscripts& subscripts = selection.subscripts;
  const auto is_kept = [&](const Subscript& subscript) { return !drop || subscript.count != 1; };
  const auto kept = std::ranges::count_if(subscripts, is_kept);
  if (drop && kept < 2) return;
  SEXP dim = PROTECT(Rf_allocVector(INTSXP, kept));
  int* extent = INTEGER(dim);
  for (const Subscript& subscript : subscripts) {
    if (is_kept(subscript)) *extent++ = static_cast<int>(subscript.count);
  }
  if (!drop) Rf_setAttrib(dim, R_NamesSymbol, Rf_getAttrib(x.dim, R_NamesSymbol));
  Rf_setAttrib(result, R_DimSymbol, dim);
  if (SEXP all = Rf_getAttrib(x.object, R_DimNamesSymbol); all != R_NilValue) {
    SEXP labels = PROTECT(Rf_allocVector(VECSXP, kept));
    for (R_xlen_t k = 0; k < kept; ++k) {
      SET_VECTOR_ELT(labels, k, selection.labels(k, VECTOR_ELT(all, k)));
    }
    Rf_setAttrib(labels, R_NamesSymbol, Rf_getAttrib(all, R_NamesSymbol));
    Rf_setAttrib(result, R_DimNamesSymbol, labels);
    UNPROTECT(1);
  }
  UNPROTECT(1);
}

template <class Decorate>
SEXP extracted(Indexed& x, const Selection& selection, bool scalar, const Decorate& decorate) {
  if (!scalar) return to_gpuarray(extract(x.array(), selection.subscripts), decorate);
  const Rcpp::Shield<SEXP> result(plain_scalar(x, selection.subscripts));
  return r::protect([&]() -> SEXP {
    decorate(result);
    return result;
  });
}

SEXP extract_vector(Indexed& x, Selection& selection, bool drop) {
  const Index count = selection.subscripts[0].count;
  SEXP names = Rf_getAttrib(x.object, R_NamesSymbol);
  if (names != R_NilValue) selection.fetch(0);
  const bool stays_array = Rf_xlength(x.dim) == 1 && (count > 1 || !drop) && count <= max_int;
  return extracted(x, selection, count == 1 && !stays_array, [&](SEXP result) {
    if (stays_array) return set_extents(result, x, selection, false);
    Rf_setAttrib(result, R_NamesSymbol, selection.labels(0, names));
  });
}

SEXP extract_array(Indexed& x, Selection& selection, bool drop) {
  SEXP labels = Rf_getAttrib(x.object, R_DimNamesSymbol);
  for (std::size_t k = 0; k < selection.subscripts.size(); ++k) {
    if (selection.subscripts[k].count > max_int) fail(Error::index, "subscript too large");
    if (labels != R_NilValue && VECTOR_ELT(labels, static_cast<Index>(k)) != R_NilValue) {
      selection.fetch(k);
    }
  }
  // Which labels survive a drop is left to base R.
  const bool labelled = labels != R_NilValue || Rf_getAttrib(x.dim, R_NamesSymbol) != R_NilValue;
  const Rcpp::Shield<SEXP> result(
      extracted(x, selection, drop && count_of(selection.subscripts) == 1,
                [&](SEXP values) { set_extents(values, x, selection, drop && !labelled); }));
  return drop && labelled ? r::call("drop", result) : SEXP(result);
}

void check_replacement(const Selection& selection, Index values) {
  const Index count = count_of(selection.subscripts);
  if (count > 0 && values == 0) fail(Error::shape, "replacement has length zero");
  if (values > 1 && selection.any_missing()) {
    fail(Error::index, "NAs are not allowed in subscripted assignments");
  }
  if (count == 0 || count % values == 0) return;
  const char* problem = "number of items to replace is not a multiple of replacement length";
  if (selection.subscripts.size() > 1) fail(Error::shape, problem);
  r::warn(problem);
}

// A longer vector loses its extents, and its new elements have empty names.
void keep_attributes(SEXP result, SEXP x) {
  if (XLENGTH(result) == XLENGTH(x)) return SHALLOW_DUPLICATE_ATTRIB(result, x);
  Rf_copyMostAttrib(x, result);
  SEXP names = Rf_getAttrib(x, R_NamesSymbol);
  if (names == R_NilValue) return;
  SEXP longer = PROTECT(Rf_allocVector(STRSXP, XLENGTH(result)));
  for (R_xlen_t i = 0; i < XLENGTH(x); ++i) SET_STRING_ELT(longer, i, STRING_ELT(names, i));
  Rf_setAttrib(result, R_NamesSymbol, longer);
  UNPROTECT(1);
}

Array replaced(Indexed& x, SEXP indices, const Array& target, const Array& values) {
  SEXP first = unwrap(VECTOR_ELT(indices, 0));
  if (XLENGTH(indices) == 1 && values.size() == 1 && TYPEOF(first) == LGLSXP &&
      XLENGTH(first) > 0 && XLENGTH(first) <= target.size()) {
    return replace_where(target, index_array(first, x), values);
  }
  Selection selection = select(x, indices);
  check_replacement(selection, values.size());
  Subscript& subscript = selection.subscripts[0];
  if (subscript.highest <= static_cast<double>(subscript.extent)) {
    return replace(target, selection.subscripts, values);
  }
  subscript.extent = checked_shape(subscript.highest, 1).rows;
  return replace(resized(target, subscript.extent), selection.subscripts, values);
}

}  // namespace

// x[...] for a list of indices. NULL if one of them is text, or x is not for the card.
// [[Rcpp::export(rng = false)]]
SEXP cpp_extract(SEXP x, SEXP indices, SEXP drop) {
  x = unwrap(x);
  if (!is_operand(x) || has_text(indices)) return R_NilValue;
  Indexed source(x);
  if (!fits(source, indices)) fail(Error::index, "incorrect number of dimensions");
  if (XLENGTH(indices) == 1 && VECTOR_ELT(indices, 0) == R_MissingArg) {
    return with_attributes_of(x, source.array());
  }
  Selection selection = select(source, indices);
  const bool drops = Rf_asLogical(drop) != FALSE;
  return XLENGTH(indices) == 1 ? extract_vector(source, selection, drops)
                               : extract_array(source, selection, drops);
}

// x after x[...] <- value. NULL if an index is text, or x or the value is not for the card.
// [[Rcpp::export(rng = false)]]
SEXP cpp_replace(SEXP x, SEXP indices, SEXP value) {
  x = unwrap(x);
  value = unwrap(value);
  if (!is_operand(x) || !is_operand(value) || has_text(indices)) return R_NilValue;
  Indexed target(x);
  if (!fits(target, indices)) {
    fail(Error::index, "incorrect number of subscripts", XLENGTH(indices) == 2 ? " on matrix" : "");
  }
  const std::vector<Array> arrays = as_arrays({x, value});
  const bool idle = XLENGTH(x) == 0 && XLENGTH(value) == 0 && TYPEOF(x) == TYPEOF(value);
  return to_gpuarray(idle ? arrays[0] : replaced(target, indices, arrays[0], arrays[1]),
                     [&](SEXP result) { keep_attributes(result, x); });
}
