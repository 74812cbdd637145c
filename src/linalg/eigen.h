// Eigenvalues and eigenvectors. Both throw unless all of x is finite.
#pragma once

#include "core/array.h"

namespace fusemat::linalg {

// `vectors` has no columns unless they were asked for.
struct Eigen {
  Array values, vectors;
};

// Reads the lower triangle. The values descend.
Eigen symmetric_eigen(const Array& x, bool vectors);

// In LAPACK's layout and in no order: `values` has a column of real parts and one of imaginary
// parts, and a conjugate pair shares two columns of `vectors` in the same way.
Eigen general_eigen(const Array& x, bool vectors);

}  // namespace fusemat::linalg
