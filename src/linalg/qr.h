// QR factorisations. All throw unless their input is finite.
#pragma once

#include <vector>

#include "core/array.h"
#include "linalg/reflectors.h"

namespace fusemat::linalg {

// Without pivoting. R lies on and above the diagonal of `packed`.
Reflectors factor_qr(const Array& x, Packing packing);
// The same by Householder's method alone.
Reflectors householder_qr(const Array& x, Packing packing);
// The first rows of R.
Array r_factor(const Array& packed, Index rows);

// R without Q: min(rows, cols) rows, and no negative element on the diagonal.
Array triangular_factor(const Array& x);

// Orthonormal columns, as many as x has, whose span holds that of x. x is not wide.
Array orthonormalize(const Array& x);

// The parts of base R's qr().
struct PivotedQr {
  Array packed, qraux;
  Index rank;
  std::vector<int> pivot;
};

// Moves to the end each column of which less than `tolerance` is left after those before it.
PivotedQr pivoted_qr(const Array& x, double tolerance);

// The reflectors of a factorisation in either packing. Base R's uses only the first `rank`.
Reflectors stored_reflectors(const Array& packed, const Array& tau, Index rank, Packing packing);

// q y or q' y.
Array multiply_by_q(const Reflectors& q, const Array& y, bool transposed);
// The part of y in the span of the first `rank` columns of q, or the part outside it.
Array project(const Reflectors& q, const Array& y, Index rank, bool outside);
// Least-squares coefficients in the original order of the columns; NA beyond the rank.
Array qr_coefficients(const Reflectors& q, const Array& y, Index rank,
                      const std::vector<int>& pivot);

}  // namespace fusemat::linalg
