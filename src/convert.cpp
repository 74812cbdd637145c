#include "convert.h"

#include <Rversion.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/elementwise.h"
#include "handle.h"

namespace fusemat {
namespace {

bool is_lazy() {
  static SEXP option = Rf_install("fusemat.lazy");
  return r::is_enabled(option);
}

// NULL if there is none.
SEXP field_of(SEXP environment, SEXP name) {
  if (TYPEOF(environment) != ENVSXP) return R_NilValue;
#if R_VERSION < R_Version(4, 5, 0)
  SEXP value = Rf_findVarInFrame(environment, name);
  return value == R_UnboundValue ? R_NilValue : value;
#else
  return R_getVarEx(name, environment, FALSE, R_NilValue);
#endif
}

// Rf_inherits() would ask the methods package about an object that is marked as S4.
bool is_reference(SEXP x) {
  SEXP classes = Rf_getAttrib(x, R_ClassSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(classes); ++i) {
    const char* name = CHAR(STRING_ELT(classes, i));
    if (std::strcmp(name, "gpumat") == 0 || std::strcmp(name, "gpuvec") == 0) return true;
  }
  return false;
}

}  // namespace

DType own_type(SEXP x) {
  return TYPEOF(x) == REALSXP  ? DType::float64
         : TYPEOF(x) == INTSXP ? DType::int32
                               : DType::logical;
}

Shape shape_of(SEXP x) {
  SEXP dim = Rf_getAttrib(x, R_DimSymbol);
  if (Rf_xlength(dim) != 2) return {XLENGTH(x), 1};
  return {INTEGER_ELT(dim, 0), INTEGER_ELT(dim, 1)};
}

SEXP unwrap(SEXP x) {
  if (TYPEOF(x) != ENVSXP || !is_reference(x)) return x;
  static const SEXP path[] = {Rf_install(".__enclos_env__"), Rf_install("private"),
                              Rf_install("value")};
  set_dispatch_bit(x);
  SEXP value = x;
  for (SEXP name : path) value = field_of(value, name);
  const bool lost = value != R_NilValue && !is_resident(value);
  return lost ? r::call("restore_value", x) : value;
}

bool is_resident(SEXP x) { return find_altrep(x) != nullptr; }

bool is_operand(SEXP x) {
  if (TYPEOF(x) != REALSXP && TYPEOF(x) != INTSXP && TYPEOF(x) != LGLSXP) return false;
  if (Rf_isObject(x) == FALSE) return true;
  SEXP classes = Rf_getAttrib(x, R_ClassSymbol);
  const auto is = [&](int i, const char* name) {
    return std::strcmp(CHAR(STRING_ELT(classes, i)), name) == 0;
  };
  // The class "dist" has no arithmetic or subscripts of its own.
  return is(0, "gpuarray") && (XLENGTH(classes) == 1 || (XLENGTH(classes) == 2 && is(1, "dist")));
}

Array upload_vector(SEXP x, Card& card, DType type) {
  const void* data = elements_of(x);
  if (XLENGTH(x) != 1) return upload(card, data, own_type(x), type, {XLENGTH(x), 1});
  return cast(constant(card, own_type(x), read_number(data, own_type(x), 0)), type);
}

std::vector<Array> as_arrays(const std::vector<SEXP>& operands) {
  std::vector<Array> arrays(operands.size());
  Card* card = nullptr;
  DType highest = DType::logical;
  bool marked = false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    SEXP x = unwrap(operands[i]);
    if (SEXP altrep = find_altrep(x)) {
      arrays[i] = current_array(altrep).reshaped(shape_of(x));
      card = &arrays[i].card();
      highest = std::max(highest, arrays[i].type());
    } else if (!is_operand(x)) {
      const char* kind =
          Rf_isObject(x) != FALSE ? CHAR(STRING_ELT(Rf_getAttrib(x, R_ClassSymbol), 0)) : nullptr;
      // Base R leaves our class on text and complex numbers that it makes from a gpuarray.
      if (kind == nullptr || std::strcmp(kind, "gpuarray") == 0) kind = Rf_type2char(TYPEOF(x));
      fail(Error::type, "expected a numeric or logical vector or matrix, not ", kind);
    } else {
      marked |= Rf_isObject(x) != FALSE;
    }
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (arrays[i].node()) continue;
    SEXP x = unwrap(operands[i]);
    if (card == nullptr) card = marked ? &card_last_read() : &default_card();
    const bool narrow = highest == DType::float32 && TYPEOF(x) == REALSXP;
    arrays[i] =
        upload_vector(x, *card, narrow ? DType::float32 : own_type(x)).reshaped(shape_of(x));
  }
  return arrays;
}

Array as_array(SEXP x) { return as_arrays({x})[0]; }

SEXP to_gpuarray(const Array& x, void (*decorate)(SEXP, const void*), const void* data) {
  if (!is_lazy()) {
    x.view();
    x.card().synchronize();
  }
  const Rcpp::Shield<SEXP> result(new_altrep(x));
  return r::protect([&]() -> SEXP {
    decorate(result, data);
    mark_as_gpuarray(result);
    return result;
  });
}

SEXP to_vector(const Array& x) {
  return to_gpuarray(x, [](SEXP) {});
}

SEXP to_matrix(const Array& x) {
  if (std::max(x.rows(), x.cols()) > max_int) {
    fail(Error::shape, "a matrix cannot have more than ", max_int, " rows or columns");
  }
  return to_gpuarray(x, [&](SEXP result) { set_dim(result, x.shape()); });
}

SEXP with_attributes_of(SEXP model, const Array& x) {
  return to_gpuarray(x, [&](SEXP result) { SHALLOW_DUPLICATE_ATTRIB(result, model); });
}

void set_dim(SEXP x, Shape shape) {
  SEXP dim = PROTECT(Rf_allocVector(INTSXP, 2));
  INTEGER(dim)[0] = static_cast<int>(shape.rows);
  INTEGER(dim)[1] = static_cast<int>(shape.cols);
  Rf_setAttrib(x, R_DimSymbol, dim);
  UNPROTECT(1);
}

DType type_named(const std::string& name) {
  for (const DType type : {DType::logical, DType::int32, DType::float32, DType::float64}) {
    if (name == name_of(type)) return type;
  }
  fail(Error::type, "there is no element type \"", name, "\"");
}

Reducer reducer_named(const std::string& name) {
  constexpr std::pair<const char*, Reducer> reducers[] = {{"sum", Reducer::sum},
                                                          {"mean", Reducer::mean},
                                                          {"prod", Reducer::prod},
                                                          {"min", Reducer::min},
                                                          {"max", Reducer::max},
                                                          {"which.min", Reducer::which_min},
                                                          {"which.max", Reducer::which_max}};
  for (const auto& [known, reducer] : reducers) {
    if (name == known) return reducer;
  }
  fail(Error::argument, "there is no reduction \"", name, "\"");
}

Array as_matrix(const Array& x, double rows, double cols) {
  const Shape shape = checked_shape(rows, cols);
  if (shape.size() != x.size()) fail(Error::shape, x.size(), " elements are not ", shape.text());
  return x.reshaped(shape);
}

Window as_window(const std::vector<double>& numbers) {
  const auto whole = [&](int i) {
    if (!(std::abs(numbers.at(i)) <= 0x1p52)) fail(Error::index, "subscript out of bounds");
    return static_cast<Index>(numbers[i]);
  };
  return {checked_shape(numbers.at(0), numbers.at(1)), {whole(2), whole(3), whole(4)}};
}

}  // namespace fusemat
