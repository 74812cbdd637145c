// The leading eigenpairs or singular triplets. All throw unless what they read is finite.
#pragma once

#include "core/array.h"
#include "linalg/eigen.h"
#include "linalg/subspace.h"
#include "linalg/svd.h"

namespace fusemat::linalg {

enum class Which { largest_magnitude, smallest_magnitude, largest, smallest };

// k eigenpairs of the symmetric matrix in one triangle of x, to full accuracy. The values descend.
Eigen leading_eigen(const Array& x, Triangle triangle, Index k, Which which, Effort& effort);

// The k largest singular triplets, to full accuracy.
Svd leading_svd(const Array& x, Index k, Effort& effort);

// An approximation of them from 2 k uniform probes and a fixed number of power steps (Halko,
// Martinsson and Tropp, 2011).
Svd randomized_svd(const Array& x, Index k, int steps, double seed);

}  // namespace fusemat::linalg
