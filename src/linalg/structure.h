// Diagonals, Kronecker products and the test for symmetry.
#pragma once

#include "core/array.h"

namespace fusemat::linalg {

// `values` recycled along the diagonal, and zeros elsewhere.
Array diagonal_matrix(const Array& values, Shape shape);

// One operand of a Kronecker product, laid out over the product's cells. The other operand has the
// shape `other`. The first varies from block to block, and the second within each block.
Array kronecker_operand(const Array& x, Shape other, bool first);

// R's isSymmetric(), which holds the first and last two rows to `edge_tolerance` unless it is NA.
bool is_symmetric(const Array& x, double tolerance, double edge_tolerance);

}  // namespace fusemat::linalg
