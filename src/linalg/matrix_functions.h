// Functions of a matrix as a whole.
#pragma once

#include "core/array.h"

namespace fusemat::linalg {

// Singular values up to `tolerance` times the largest count as zero. A missing tolerance stands
// for the root of the type's precision.
Array pseudo_inverse(const Array& x, double tolerance);

// A negative power is one of the inverse.
Array matrix_power(const Array& x, Index power);

// Throws unless x is finite.
Array matrix_exponential(const Array& x);

}  // namespace fusemat::linalg
