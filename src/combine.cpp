// Bindings for c(), cbind() and rbind(), with base R's rules for extents and labels.
#include <algorithm>

#include "convert.h"
#include "core/stack.h"
#include "core/windows.h"

using namespace fusemat;

namespace {

// An argument of cbind() or rbind().
struct Part {
  SEXP object;
  SEXP label;  // What it calls its row or column, if it is a vector.
  bool matrix;
  Index count;  // Of the rows or columns that it adds.
  Index size;   // Its extent the other way.
};

// The arguments as arrays, with an empty one for NULL. Empty if a card cannot hold one of them.
std::vector<Array> arrays_in(SEXP arguments) {
  const Rcpp::Shield<SEXP> nothing(r::protect([] { return Rf_allocVector(LGLSXP, 0); }));
  std::vector<SEXP> objects(XLENGTH(arguments));
  for (std::size_t k = 0; k < objects.size(); ++k) {
    SEXP object = unwrap(VECTOR_ELT(arguments, static_cast<Index>(k)));
    objects[k] = object == R_NilValue ? SEXP(nothing) : object;
    if (!is_operand(objects[k])) return {};
  }
  return as_arrays(objects);
}

// The extent that all parts are given. `along` is 0 for rbind() and 1 for cbind().
Index shared_extent(const std::vector<Part>& parts, int along) {
  const char* unit = along == 0 ? "columns" : "rows";
  const auto first = std::ranges::find_if(parts, [](auto& part) { return part.matrix; });
  Index size = 0;
  for (const Part& part : parts) size = std::max(size, part.size);
  if (first != parts.end()) size = first->size;
  bool warned = false;
  for (const Part& part : parts) {
    const Index number = &part - parts.data() + 1;
    if (part.matrix && part.size != size) {
      fail(Error::shape, "number of ", unit, " of matrices must match (see arg ", number, ")");
    }
    if (warned || part.size == 0 || (part.size <= size && size % part.size == 0)) continue;
    warned = true;
    r::warn(
        text("number of ", unit, " of result is not a multiple of vector length (arg ", number, ")")
            .c_str());
  }
  return size;
}

SEXP labels_of(const Part& part, int margin) {
  SEXP all = Rf_getAttrib(part.object, R_DimNamesSymbol);
  return all == R_NilValue ? all : VECTOR_ELT(all, margin);
}

SEXP joined_labels(const std::vector<Part>& parts, int along, Index total) {
  const auto is_labelled = [&](const Part& part) {
    return part.matrix ? labels_of(part, along) != R_NilValue
                       : part.count > 0 && LENGTH(part.label) > 0;
  };
  if (std::ranges::none_of(parts, is_labelled)) return R_NilValue;
  SEXP labels = PROTECT(Rf_allocVector(STRSXP, total));
  Index first = 0;
  for (const Part& part : parts) {
    for (Index i = 0; i < part.count && is_labelled(part); ++i) {
      SET_STRING_ELT(labels, first + i,
                     part.matrix ? STRING_ELT(labels_of(part, along), i) : part.label);
    }
    first += part.count;
  }
  UNPROTECT(1);
  return labels;
}

// The first part with a label for each of the shared rows or columns gives them. As in base R,
// names that are too long keep other vectors from doing so.
void set_labels(SEXP result, const std::vector<Part>& parts, int along, Index total, Index size) {
  SEXP shared = R_NilValue;
  Index longest = 0;
  bool from_matrix = false;
  for (const Part& part : parts) {
    SEXP own = part.matrix ? labels_of(part, 1 - along) : Rf_getAttrib(part.object, R_NamesSymbol);
    if (shared == R_NilValue && Rf_xlength(own) == size) shared = own;
    longest = std::max<Index>(longest, Rf_xlength(own));
    from_matrix |= part.matrix && own != R_NilValue;
  }
  const bool has_shared = from_matrix || longest == size;
  SEXP joined = PROTECT(joined_labels(parts, along, total));
  if (has_shared || joined != R_NilValue) {
    SEXP both = PROTECT(Rf_allocVector(VECSXP, 2));
    SET_VECTOR_ELT(both, along, joined);
    if (has_shared) SET_VECTOR_ELT(both, 1 - along, shared);
    Rf_setAttrib(result, R_DimNamesSymbol, both);
    UNPROTECT(1);
  }
  UNPROTECT(1);
}

}  // namespace

// c() of a list. NULL if a card cannot hold one of the arguments.
// [[Rcpp::export(rng = false)]]
SEXP cpp_concatenate(SEXP arguments, bool use_names) {
  std::vector<Array> arrays = arrays_in(arguments);
  if (arrays.empty()) return R_NilValue;
  bool named = Rf_getAttrib(arguments, R_NamesSymbol) != R_NilValue;
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    arrays[k] = arrays[k].reshaped({arrays[k].size(), 1});
    SEXP object = unwrap(VECTOR_ELT(arguments, static_cast<Index>(k)));
    named |= Rf_getAttrib(object, R_NamesSymbol) != R_NilValue;
  }
  const Rcpp::Shield<SEXP> names(named && use_names ? r::call("joined_names", arguments)
                                                    : R_NilValue);
  return to_gpuarray(stack(arrays),
                     [&](SEXP result) { Rf_setAttrib(result, R_NamesSymbol, names); });
}

// rbind() (margin 1) or cbind() (2) of a list, with a label for each argument. NULL as above.
// [[Rcpp::export(rng = false)]]
SEXP cpp_bind(SEXP arguments, SEXP labels, int margin) {
  std::vector<Array> arrays = arrays_in(arguments);
  if (arrays.empty()) return R_NilValue;
  const int along = margin - 1;
  std::vector<Part> parts;
  for (const Array& array : arrays) {
    const auto k = std::ssize(parts);
    SEXP object = unwrap(VECTOR_ELT(arguments, k));
    const bool matrix = Rf_isMatrix(object) != FALSE;
    const bool upright = along == 1 || !matrix;
    parts.push_back({object, STRING_ELT(labels, k), matrix, upright ? array.cols() : array.rows(),
                     upright ? array.rows() : array.cols()});
  }
  const Index size = shared_extent(parts, along);
  // An empty vector counts only if everything is empty.
  const bool filled = std::ranges::any_of(parts, [](auto& part) { return part.size > 0; });
  Index total = 0;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (filled && !parts[k].matrix && parts[k].size == 0) parts[k].count = 0;
    const Index count = parts[k].count;
    total += count;
    if (std::max(total, size) > max_int) {
      fail(Error::shape, "a matrix cannot have more than ", max_int, " rows or columns");
    }
    arrays[k] = recycle(arrays[k], along == 0 ? Shape{count, size} : Shape{count * size, 1});
  }
  return to_gpuarray(stack(arrays), [&](SEXP result) {
    set_dim(result, along == 0 ? Shape{total, size} : Shape{size, total});
    set_labels(result, parts, along, total, size);
  });
}
