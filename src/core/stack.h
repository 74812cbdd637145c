// Joining values, which is what c(), cbind() and rbind() do.
#pragma once

#include <vector>

#include "core/array.h"

namespace fusemat {

// The parts, which have equally many columns, one below the other and in the highest of their
// types. Each is computed straight into its place.
Array stack(const std::vector<Array>& parts);

// x's elements as one column of `size`, cut off or filled up with NA.
Array resized(const Array& x, Index size);

}  // namespace fusemat
