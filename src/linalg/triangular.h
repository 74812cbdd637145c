// Triangular solves, inverses and products.
#pragma once

#include <functional>
#include <vector>

#include "backend/solver.h"
#include "core/array.h"

namespace fusemat::linalg {

// b = t^-1 b, by the library's substitution.
void substitute(Card& card, const Triangular& t, const Factor& b);

// The same by matrix products, with the inverses of t's diagonal blocks. That is stable only if
// they are well conditioned: false means that the residual is too large, and b is lost.
bool solve_by_products(Card& card, const Triangular& t, const Factor& b);

// Solves with each factor in turn. right_side() is called again if the fast path is rejected.
Dense solve_triangular(Card& card, const std::vector<Triangular>& factors,
                       const std::function<Dense()>& right_side);

// Whether invert_triangular() tries products first.
bool inverts_by_products(Card& card, Index order);
// With zeros in the other triangle.
Dense invert_triangular(Card& card, const Triangular& t);

// c = alpha t b + beta c. Here t's other triangle must hold zeros, and its diagonal is read.
void multiply_triangular(Card& card, double alpha, const Triangular& t, const Factor& b,
                         double beta, const Factor& c);

// The position of the first zero on the diagonal, counted from 1, or 0.
Index first_zero_pivot(const Array& x);

// R's backsolve(), on a triangle of the square matrix r.
Array backsolve(const Array& r, const Array& x, Triangle triangle, bool transposed);
Array triangular_inverse(const Array& x, Triangle triangle, bool unit);

}  // namespace fusemat::linalg
