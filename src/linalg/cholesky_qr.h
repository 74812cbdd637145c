// QR of a tall matrix from the Cholesky factor of its cross product, in matrix products alone.
#pragma once

#include <optional>

#include "core/array.h"
#include "linalg/reflectors.h"

namespace fusemat::linalg {

// x = q r with q = basis correction, a product that callers fold into their next one.
struct CholeskyQr {
  Array basis;
  Array correction;  // Upper triangular.
  Array r;
};

// Empty unless the shape suits the method and the result is as accurate as Householder's. That
// rules out input that is not finite, is of extreme size, or has a condition number above about
// 1 / sqrt(eps) once its columns have one length.
std::optional<CholeskyQr> cholesky_qr(const Array& x);

// r alone, under the same conditions. A well-conditioned x takes a single product.
std::optional<Array> cholesky_r(const Array& x);

// The reflectors that Householder's method would have found. Empty if the first rows hold all of
// some direction in the column space.
std::optional<Reflectors> reconstruct_reflectors(const CholeskyQr& factors, Packing packing);

}  // namespace fusemat::linalg
