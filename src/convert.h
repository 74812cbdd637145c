// Between R objects and arrays. Bindings include this.
#pragma once

#include <vector>

#include "core/array.h"
#include "r_api.h"

namespace fusemat {

// The type in which R holds an operand's elements.
DType own_type(SEXP x);

// A matrix's shape. Anything else is one column.
Shape shape_of(SEXP x);

// A gpumat's or gpuvec's current value; anything else as it is.
SEXP unwrap(SEXP x);

// Whether x is one of our vectors, and not an ordinary one that has the class.
bool is_resident(SEXP x);

// Whether x is numeric or logical, and has no class but gpuarray.
bool is_operand(SEXP x);

// Takes gpuarrays, R6 objects and plain R vectors. A matrix keeps its shape; anything else is one
// column. Plain data goes to the card of the other operands, and as float if that is their type.
std::vector<Array> as_arrays(const std::vector<SEXP>& operands);
Array as_array(SEXP x);

// An ordinary R vector's elements as a value of the given type.
Array upload_vector(SEXP x, Card& card, DType type);

// New gpuarrays, without and with a `dim` attribute.
SEXP to_vector(const Array& x);
SEXP to_matrix(const Array& x);

// The same, with attributes that `decorate` sets on the protected result. It may call R.
SEXP to_gpuarray(const Array& x, void (*decorate)(SEXP result, const void* data), const void* data);

template <class Decorate>
SEXP to_gpuarray(const Array& x, const Decorate& decorate) {
  return to_gpuarray(
      x, [](SEXP result, const void* data) { (*static_cast<const Decorate*>(data))(result); },
      &decorate);
}

// A gpuarray with all the attributes of `model`, which is as long.
SEXP with_attributes_of(SEXP model, const Array& x);

// Sets `dim` on a new vector. R errors pass through.
void set_dim(SEXP x, Shape shape);

// "logical", "int", "float" or "double".
DType type_named(const std::string& name);

// "sum", "mean", "prod", "min", "max", "which.min" or "which.max".
Reducer reducer_named(const std::string& name);

// x in a shape that R gives, which is checked.
Array as_matrix(const Array& x, double rows, double cols);

// c(rows, cols, offset, row stride, column stride).
Window as_window(const std::vector<double>& numbers);

}  // namespace fusemat
