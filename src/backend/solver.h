// Factorisations and triangular solves, in float or double, under LAPACK's names. A call that
// returns LAPACK's `info` waits for the card; the others may be queued.
#pragma once

#include <vector>

#include "backend/view.h"

namespace fusemat {

inline Triangle opposite(Triangle triangle) {
  return triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
}

// One triangle of a square factor, named as it lies after any transpose. The other is not read,
// nor is a unit diagonal.
struct Triangular {
  Factor matrix;
  Triangle triangle;
  bool unit = false;

  Index order() const { return matrix.rows(); }
  Triangle stored() const { return matrix.transposed ? opposite(triangle) : triangle; }
  Triangular t() const { return {matrix.t(), opposite(triangle), unit}; }
  Triangular part(Index from, Index size) const {
    return {matrix.block(from, from, size, size), triangle, unit};
  }
};

// Where the thin SVD of a matrix with no more columns than rows goes.
struct SvdViews {
  View values, u, vt;  // For values alone, u and vt have no data.

  bool vectors() const { return u.data != nullptr; }
};

class Tridiagonal;

class Solver {
 public:
  virtual ~Solver() = default;

  // b = t^-1 b.
  virtual void trsm(const Triangular& t, const Factor& b) = 0;
  // The same with only the diagonal blocks of t, whose order, b.cols, divides that of t.
  virtual void trsm_blocks(const Triangular& t, const View& b) = 0;

  // Both leave the other triangle undefined.
  virtual int potrf(Triangle triangle, const View& a) = 0;
  virtual int potri(Triangle triangle, const View& a) = 0;

  // Row i was swapped with row pivots[i], counted from 1. The caller sizes `pivots`.
  virtual int getrf(const View& a, std::vector<int>& pivots) = 0;
  virtual int getrf_unpivoted(const View& a) = 0;

  virtual void geqrf(const View& a, const View& tau) = 0;

  // Reads the lower triangle. Values ascend, and vectors replace a.
  virtual int syevd(const View& a, const View& values, bool vectors) = 0;
  virtual Tridiagonal& tridiagonal() = 0;
  // `values` has a column of real parts and one of imaginary parts. `vectors` may have no data.
  virtual int geev(const View& a, const View& values, const View& vectors) = 0;

  // Both destroy a. The first is the card's fastest method. It may perturb a nearly singular
  // matrix, and returns by how much, or infinity if it fails.
  virtual double quick_svd(const View& a, const SvdViews& out) = 0;
  virtual int gesvd(const View& a, const SvdViews& out) = 0;
};

}  // namespace fusemat
