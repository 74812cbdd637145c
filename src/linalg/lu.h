// The LU factorisation with partial pivoting, and determinants.
#pragma once

#include <vector>

#include "backend/solver.h"
#include "core/array.h"

namespace fusemat::linalg {

struct Determinant {
  double log_modulus;
  int sign;
};

// The two factors that getrf() leaves in a square matrix.
inline std::vector<Triangular> lu_triangles(const View& packed) {
  return {{{packed}, Triangle::lower, true}, {{packed}, Triangle::upper}};
}

// x[order, ] = l u.
class Lu {
 public:
  // A singular x is factorised all the same. This one passes missing values on to the determinant,
  // and has no norm.
  explicit Lu(const Array& x);
  // Throws unless x is finite.
  Lu(const Array& x, const char* name);

  const Array& packed() const { return packed_; }
  std::vector<Triangular> triangles() const { return lu_triangles(packed_.view()); }
  const std::vector<int>& order() const { return order_; }  // Counted from 1.
  double one_norm() const { return one_norm_; }             // Of x.
  Index zero_pivot() const { return zero_pivot_; }          // Counted from 1, or 0.

  void require_no_zero_pivot() const;
  Determinant determinant() const;

 private:
  void factorise(Card& card, Dense factors);

  Array packed_;
  std::vector<int> order_;
  double one_norm_ = na<double>();
  Index zero_pivot_ = 0;
  int sign_ = 1;
  double lost_ = 0;  // NA or NaN if the factors may not show that x was not finite.
};

}  // namespace fusemat::linalg
