// From a run-time element type to its name and its C++ type.
#pragma once

#include <cstddef>
#include <type_traits>

#include "fusemat/scalar.h"

namespace fusemat {

inline const char* name_of(DType type) {
  constexpr const char* names[] = {"logical", "int", "float", "double"};
  return names[static_cast<int>(type)];
}

inline std::size_t bytes_of(DType type, Index count) {
  return static_cast<std::size_t>(count) * size_of(type);
}

// Calls a generic lambda with a zero of the C++ type that stores `type`.
template <class Body>
auto with_type(DType type, Body&& body) {
  if (type == DType::float64) return body(0.0);
  if (type == DType::float32) return body(0.0F);
  return body(0);
}

// The same, for code that is reached with float and double only.
template <class Body>
auto with_real_type(DType type, Body&& body) {
  return type == DType::float64 ? body(0.0) : body(0.0F);
}

// The address of element `at` of untyped storage.
template <class Void>
Void* element(Void* data, DType type, Index at) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  return static_cast<Byte*>(data) + at * size_of(type);
}

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index unit) { return divide_up(count, unit) * unit; }

}  // namespace fusemat
