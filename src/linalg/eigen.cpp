#include "linalg/eigen.h"

#include <utility>

#include "linalg/divide_conquer.h"
#include "linalg/norm.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

void require_converged(int info) {
  if (info != 0) fail(convergence_error, "the eigenvalues did not converge (code ", info, ")");
}

}  // namespace

// The libraries sort upward. Negating x on the way in saves reversing the vectors on the way out.
Eigen symmetric_eigen(const Array& x, bool vectors) {
  require_square(x, "x");
  if (auto parts = divide_and_conquer(x, vectors)) return std::move(*parts);
  Card& card = x.card();
  const Index n = x.rows();
  ScaledCopy negated = scaled_copy(x * -1.0, "x");
  const DType type = negated.values.view().type;
  Dense values(card, type, {n, 1});
  if (n > 0) require_converged(solver(card).syevd(negated.values.view(), values.view(), vectors));
  return {snapshot(constant(card, type, 0) - std::move(values).finish() * (1 / negated.scale)),
          vectors ? std::move(negated.values).finish() : constant(card, type, 0, {n, 0})};
}

Eigen general_eigen(const Array& x, bool vectors) {
  require_square(x, "x");
  Card& card = x.card();
  const Index n = x.rows();
  const ScaledCopy copy = scaled_copy(x, "x");
  const View a = copy.values.view();
  Dense values(card, a.type, {n, 2});
  Dense right(card, a.type, {n, vectors ? n : 0});
  if (n > 0) require_converged(solver(card).geev(a, values.view(), right.view()));
  return {std::move(values).finish() * (1 / copy.scale), std::move(right).finish()};
}

}  // namespace fusemat::linalg
