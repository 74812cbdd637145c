// The SVD by way of the polar decomposition, for the nearly singular matrices that cuSOLVER's own
// polar method would perturb.
#pragma once

#include "core/array.h"
#include "linalg/svd.h"

namespace fusemat::linalg {

// Whether the columns are so nearly dependent that their cross product is singular to rounding.
bool has_dependent_columns(const Array& x);

// The thin decomposition of a matrix that is not wide, and whose Frobenius norm is at most 1 and
// not far below. Its QR steps do not pivot, so the caller must check the result.
Svd polar_svd(const Array& x);

}  // namespace fusemat::linalg
