// The leading invariant subspace of a symmetric operator, by Chebyshev-filtered iteration.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/array.h"

namespace fusemat::linalg {

// The best approximations within a subspace, the most wanted first.
struct RitzPairs {
  std::vector<double> values;  // Of the operator.
  std::vector<double> errors;  // Residuals, relative to the norm of the matrix.
  Array vectors;
  // Lower bounds on the operator's largest magnitudes, where they are better than the values.
  std::vector<double> sizes = {};
};

struct Operator {
  Card& card;
  DType type;
  Index order;
  bool by_magnitude;  // Otherwise the largest values are wanted.
  // y = alpha a x + beta y.
  std::function<void(double alpha, const View& x, double beta, const View& y)> apply;
  // Optional: the pairs in an orthonormal basis, if there is a better way than from apply().
  std::function<RitzPairs(const Array& basis)> extract;
};

struct Effort {
  int iterations = 0;
  Index products = 0;  // Of the operator with one vector.
};

// How many vectors are iterated to find k: whole tiles of a matrix product.
inline Index subspace_width(Index k) { return 32 * divide_up(2 * k + 16, 32); }

// Pairs of which the first k have residuals at the level of rounding. Empty if they would cost more
// than a full decomposition. The width must be less than the order.
std::optional<RitzPairs> leading_subspace(const Operator& a, Index k, Effort& effort);

// The positions of the values from most to least wanted, counted from 1.
std::vector<int> order_of_interest(const std::vector<double>& values, bool by_magnitude);

}  // namespace fusemat::linalg
