// Bindings for the operation table, with base R's rules for the result's attributes.
#include "core/elementwise.h"

#include <string_view>
#include <unordered_map>

#include "convert.h"

using namespace fusemat;

namespace {

Op op_named(SEXP name, std::size_t arity) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, Op> table;
    for (const OpInfo& row : operation_table)
      table[row.name] = static_cast<Op>(&row - operation_table);
    return table;
  }();
  const char* wanted =
      TYPEOF(name) == STRSXP && XLENGTH(name) == 1 ? CHAR(STRING_ELT(name, 0)) : "";
  const auto found = by_name.find(wanted);
  if (found == by_name.end() || static_cast<std::size_t>(info(found->second).arity) != arity) {
    fail(Error::argument, "there is no operation \"", wanted, "\" with ", arity, " operands");
  }
  return found->second;
}

// Returns whether there was one to copy.
bool copy_attribute(SEXP from, SEXP to, SEXP name) {
  SEXP value = Rf_getAttrib(from, name);
  if (value != R_NilValue) Rf_setAttrib(to, name, value);
  return value != R_NilValue;
}

void copy_shape(SEXP from, SEXP to) {
  if (copy_attribute(from, to, R_DimSymbol)) {
    copy_attribute(from, to, R_DimNamesSymbol);
  } else {
    copy_attribute(from, to, R_NamesSymbol);
  }
}

// One side of a binary operator.
struct Side {
  SEXP object;
  R_xlen_t length;
  SEXP dim;

  explicit Side(SEXP x) : object(x), length(XLENGTH(x)), dim(Rf_getAttrib(x, R_DimSymbol)) {}
  bool is_array() const { return dim != R_NilValue; }
};

bool same_extents(SEXP a, SEXP b) {
  if (Rf_xlength(a) != Rf_xlength(b)) return false;
  for (R_xlen_t i = 0; i < Rf_xlength(a); ++i) {
    if (INTEGER_ELT(a, i) != INTEGER_ELT(b, i)) return false;
  }
  return true;
}

std::string extents_text(const Side& side) {
  if (!side.is_array()) return text(side.length);
  SEXP dim = side.dim;
  std::string extents;
  for (R_xlen_t i = 0; i < XLENGTH(dim); ++i)
    extents += text(i > 0 ? " x " : "", INTEGER_ELT(dim, i));
  return extents;
}

// An array beside a vector gives the result its shape, or else stops counting as an array.
void check_beside_vector(Side& array, const Side& vector, bool arithmetic) {
  if (arithmetic && array.length == 1 && vector.length > 1) {
    r::warn(
        "Recycling array of length 1 in arithmetic with a vector is deprecated; use c() or "
        "as.vector() instead");
    array.dim = R_NilValue;
  } else if (vector.length == 0 && array.length > 0) {
    array.dim = R_NilValue;
  } else if (array.length > 0 && vector.length > array.length) {
    fail(Error::shape, "dims [product ", array.length, "] do not match the length of object [",
         vector.length, "]");
  }
}

void check_conformable(Side& x, Side& y, bool arithmetic) {
  if (x.is_array() && y.is_array()) {
    if (same_extents(x.dim, y.dim)) return;
    fail(Error::shape, "non-conformable arrays: ", extents_text(x), " and ", extents_text(y));
  }
  const R_xlen_t shorter = std::min(x.length, y.length);
  if (shorter > 0 && std::max(x.length, y.length) % shorter != 0) {
    r::warn("longer object length is not a multiple of shorter object length");
  }
  if (x.is_array()) check_beside_vector(x, y, arithmetic);
  if (y.is_array()) check_beside_vector(y, x, arithmetic);
}

// The first operand's attributes outrank the second's.
void combine_attributes(const Side& x, const Side& y, bool arithmetic, SEXP result) {
  // The usual case, a card object and a number, is quicker in one step.
  const Side& longer = x.length >= y.length ? x : y;
  if (arithmetic && longer.length > 1 && x.length + y.length == longer.length + 1 &&
      Rf_isArray(&longer == &x ? y.object : x.object) == FALSE) {
    return SHALLOW_DUPLICATE_ATTRIB(result, longer.object);
  }
  const bool keeps_names = Rf_isArray(x.object) == FALSE && Rf_isArray(y.object) == FALSE;
  if (x.is_array() || y.is_array()) Rf_setAttrib(result, R_DimSymbol, x.is_array() ? x.dim : y.dim);
  for (const Side* side : {&y, &x}) {
    if (side->length != XLENGTH(result)) continue;
    if (arithmetic) Rf_copyMostAttrib(side->object, result);
    if (side->is_array()) copy_attribute(side->object, result, R_DimNamesSymbol);
    if (keeps_names) copy_attribute(side->object, result, R_NamesSymbol);
  }
}

}  // namespace

// A binary operator of the Ops group. NULL if an operand is not for the card.
// [[Rcpp::export(rng = false)]]
SEXP cpp_operator(SEXP name, SEXP e1, SEXP e2) {
  e1 = unwrap(e1);
  e2 = unwrap(e2);
  if (!is_operand(e1) || !is_operand(e2)) return R_NilValue;
  const Op op = op_named(name, 2);
  const bool arithmetic = info(op).yield != ops::Yield::logical;
  Side x(e1);
  Side y(e2);
  check_conformable(x, y, arithmetic);
  return to_gpuarray(apply(op, as_arrays({e1, e2})),
                     [&](SEXP result) { combine_attributes(x, y, arithmetic, result); });
}

// alpha x + y. NULL unless alpha is one number, and x and y are for the card.
// [[Rcpp::export(rng = false)]]
SEXP cpp_axpy(SEXP alpha, SEXP x, SEXP y) {
  x = unwrap(x);
  y = unwrap(y);
  if (!is_operand(alpha) || XLENGTH(alpha) != 1 || !is_operand(x) || !is_operand(y))
    return R_NilValue;
  const Side first(x);
  const Side second(y);
  if (first.length != second.length || !same_extents(first.dim, second.dim)) {
    fail(Error::shape, "non-conformable arguments: ", extents_text(first), " and ",
         extents_text(second));
  }
  const std::vector<Array> arrays = as_arrays({alpha, x, y});
  return to_gpuarray(arrays[0] * arrays[1] + arrays[2],
                     [&](SEXP result) { combine_attributes(first, second, true, result); });
}

// Any row of the table, on a list of operands. The first that is as long as the result gives it
// all its attributes, or only its names and extents.
// [[Rcpp::export(rng = false)]]
SEXP cpp_map(SEXP name, SEXP operands, bool all_attributes) {
  std::vector<SEXP> objects(TYPEOF(operands) == VECSXP ? XLENGTH(operands) : 0);
  for (std::size_t i = 0; i < objects.size(); ++i)
    objects[i] = unwrap(VECTOR_ELT(operands, static_cast<R_xlen_t>(i)));
  const Op op = op_named(name, objects.size());
  return to_gpuarray(apply(op, as_arrays(objects)), [&](SEXP result) {
    for (SEXP model : objects) {
      if (XLENGTH(model) != XLENGTH(result)) continue;
      return all_attributes ? SHALLOW_DUPLICATE_ATTRIB(result, model) : copy_shape(model, result);
    }
  });
}
