// The symmetric eigenproblem by the card's own tridiagonalisation, and divide and conquer.
#pragma once

#include <optional>

#include "linalg/eigen.h"

namespace fusemat::linalg {

// As symmetric_eigen(). Empty unless the card and the order suit the method, and the result proves
// as accurate as LAPACK's.
std::optional<Eigen> divide_and_conquer(const Array& x, bool vectors);

}  // namespace fusemat::linalg
