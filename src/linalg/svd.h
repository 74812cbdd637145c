// The singular value decomposition.
#pragma once

#include "core/array.h"

namespace fusemat::linalg {

struct Svd {
  Array d, u, v;
};

// All the values, largest first, and the first nu left and nv right vectors. Throws unless x is
// finite.
Svd svd(const Array& x, Index nu, Index nv);

}  // namespace fusemat::linalg
