// Products of Householder reflectors, applied a panel at a time by matrix products.
#pragma once

#include "core/array.h"

namespace fusemat::linalg {

// How a QR factorisation is packed. LAPACK scales each vector to start with 1, and keeps tau.
// LINPACK, and so base R, scales it to start with tau.
enum class Packing { lapack, linpack };

// q = h_1 ... h_k, from the vectors under the diagonal of `packed` and one tau for each.
struct Reflectors {
  Array packed;
  Array tau;
  Packing packing;
};

// c = q c, or q' c.
void apply_reflectors(const Reflectors& q, bool transposed, const View& c);

// The first columns of q. There are at least as many as reflectors.
Array form_q(const Reflectors& q, Index cols);

}  // namespace fusemat::linalg
