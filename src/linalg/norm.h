// Norms that take one pass. The spectral norm is the first of svd()'s values.
#pragma once

#include "core/array.h"

namespace fusemat::linalg {

enum class Norm { one, infinity, frobenius, largest };

// Missing if any element is, and 0 if there is none. Waits for the card.
double norm(const Array& x, Norm kind);

// The Euclidean length of each column or row, in double. Squares must not overflow a double.
Array lengths(const Array& x, Sink over);

// The relative error that LAPACK's spectral decompositions of x stay within.
double rounding_level(const Array& x);

// The largest magnitude in x. Throws unless all are finite.
double finite_size(const Array& x, const char* name);

// x times a power of two that keeps a factorisation clear of overflow and underflow.
struct ScaledCopy {
  Dense values;
  double scale;
};
// Throws unless x is finite.
ScaledCopy scaled_copy(const Array& x, const char* name);

}  // namespace fusemat::linalg
