// The two halves of a symmetric eigenproblem that a card runs with its own code, in double.
#pragma once

#include "backend/merges.h"
#include "backend/view.h"

namespace fusemat {

// a = q t q' for a tridiagonal t. Every vector has a's order.
struct TridiagonalViews {
  View diagonal;
  View coupling;  // Element i joins rows i - 1 and i. The first is not written.
  // q as LAPACK packs a QR factorisation. The first column and the first tau are not written.
  View reflectors, tau;
};

class Tridiagonal {
 public:
  virtual ~Tridiagonal() = default;

  // Whether this card can run the rest at all.
  virtual bool available() const = 0;

  // Reads both triangles of a, and destroys it. Its order is at least 2, and its norm at most 1.
  virtual void reduce(const View& a, const TridiagonalViews& out) = 0;

  // Runs one step for every index of the level.
  virtual void merge(merges::Step step, const merges::Level& level) = 0;
};

}  // namespace fusemat
