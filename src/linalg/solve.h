// Square systems and inverses. All throw if the reciprocal condition number in the 1-norm is below
// `tolerance`. A missing tolerance stands for the precision of the type.
#pragma once

#include "core/array.h"
#include "linalg/lu.h"

namespace fusemat::linalg {

Array solve(const Array& a, const Array& b, double tolerance);
// b has the type of the factors.
Array solve(const Lu& lu, const Array& b, double tolerance);

Array inverse(const Array& a, double tolerance);

}  // namespace fusemat::linalg
