// The Cholesky factorisation, and the inverse that follows from it.
#pragma once

#include "core/array.h"

namespace fusemat::linalg {

// The factor that lies in `triangle`, which is all that is read of x. Waits for the card, so a
// failure belongs to this call.
Array chol(const Array& x, Triangle triangle);

// (r' r)^-1 from the upper triangle of r.
Array chol2inv(const Array& r);

}  // namespace fusemat::linalg
