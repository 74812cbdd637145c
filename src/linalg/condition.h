// Condition estimates from triangular factors.
#pragma once

#include <vector>

#include "backend/solver.h"
#include "core/array.h"
#include "linalg/norm.h"

namespace fusemat::linalg {

// The reciprocal condition number, in the one or infinity norm, of the product of `factors`, whose
// norm is `size`. It is estimated as LAPACK does, from about five solves.
double estimate_rcond(Card& card, std::vector<Triangular> factors, double size, Norm kind);

// R's rcond() of a square matrix, or of one of its triangles.
double rcond(const Array& x, Norm kind);
double triangular_rcond(const Array& x, Triangle triangle, Norm kind);

// LINPACK's estimate of the condition number of x's upper triangle, which R's kappa() reports.
double linpack_condition(const Array& x);

}  // namespace fusemat::linalg
