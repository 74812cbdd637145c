#include "linalg/condition.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/lu.h"
#include "linalg/triangular.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

constexpr int max_climbs = 4;

std::vector<Triangular> transposed(std::vector<Triangular> factors) {
  std::ranges::reverse(factors);
  for (Triangular& t : factors) t = t.t();
  return factors;
}

// A lower bound on the 1-norm of the inverse, by Hager's ascent over the columns with Higham's
// safeguard (ACM Transactions on Mathematical Software 14, 1988). Not finite if a solve overflows.
double inverse_norm(Card& card, const std::vector<Triangular>& factors) {
  const Index n = factors.front().order();
  const DType type = factors.front().matrix.view.type;
  const auto solve = [&](const std::vector<Triangular>& with, const Array& b) {
    return solve_triangular(card, with, [&] { return writable_copy(cast(b, type)); }).finish();
  };
  const std::vector<Triangular> adjoint = transposed(factors);
  const Array at = positions(card, {n, 1});

  Array image = solve(factors, constant(card, type, 1.0 / n, {n, 1}));
  double estimate = norm(image, Norm::one);
  if (n == 1) return estimate;
  Index column = -1;
  for (int climb = 0; climb < max_climbs && is_finite(estimate); ++climb) {
    const Array slopes = magnitude(solve(adjoint, signs_of(image)));
    const double steepest = reduce_to_scalar(slopes, Reducer::max);
    if (!is_finite(steepest)) return steepest;
    if (column >= 0 && download_scalar(block(slopes, column, 0, {1, 1})) == steepest) break;
    column = static_cast<Index>(reduce_to_scalar(slopes, Reducer::which_max)) - 1;
    image = solve(factors, apply(Op::Equal, {at, constant_like(at, column)}));
    const double previous = std::exchange(estimate, norm(image, Norm::one));
    if (estimate <= previous) {
      estimate = previous;
      break;
    }
  }

  // An alternating ramp catches the matrices on which the ascent stalls.
  const Array one = constant_like(at, 1);
  const Array alternation = one - apply(Op::Modulo, {at, constant_like(at, 2)}) * 2;
  const Array ramp = alternation * (one + at * (1.0 / (n - 1)));
  const double safeguard = norm(solve(factors, ramp), Norm::one) / (1.5 * n);
  return is_finite(safeguard) ? std::max(estimate, safeguard) : safeguard;
}

// Signs e that make the solution of r' y = e large, each chosen with a look at its effect on the
// equations still to come (Cline, Moler, Stewart and Wilkinson, 1979). Nothing here waits.
Array growing_signs(const Array& r) {
  Card& card = r.card();
  const Index n = r.rows();
  const Dense partial_sums = writable_copy(constant(card, r.type(), 0, {n, 1}));
  Dense chosen(card, r.type(), {n, 1});
  for (Index k = 0; k < n; ++k) {
    const Index later = n - k - 1;
    const View rest = partial_sums.view().block(k + 1, 0, later, 1);
    const Array sum = borrow(card, partial_sums.view().block(k, 0, 1, 1));
    const auto advanced = [&](const Array& sign) {
      return borrow(card, rest) +
             transpose(block(r, k, k + 1, {1, later})) * ((sign - sum) / block(r, k, k, {1, 1}));
    };
    const Array greedy = signs_of(sum * -1.0);
    const Array gain = reduce(magnitude(advanced(greedy * -1.0)) - magnitude(advanced(greedy)),
                              Sink::whole, {Reducer::sum, false}, r.type());
    const Array loss = magnitude(greedy - sum) - magnitude(greedy + sum);
    const View sign = chosen.view().block(k, 0, 1, 1);
    store_into(sign, greedy * signs_of(loss - gain));
    store_into(rest, advanced(borrow(card, sign)));
  }
  return std::move(chosen).finish();
}

}  // namespace

double estimate_rcond(Card& card, std::vector<Triangular> factors, double size, Norm kind) {
  if (kind == Norm::infinity) factors = transposed(std::move(factors));
  const double inverse = inverse_norm(card, factors);
  return is_finite(inverse) && inverse > 0 && size > 0 ? 1 / inverse / size : 0;
}

double rcond(const Array& x, Norm kind) {
  require_square(x, "x");
  if (x.size() == 0) return 1;
  const Lu lu(x, "x");
  if (lu.zero_pivot() > 0) return 0;
  return estimate_rcond(x.card(), lu.triangles(), kind == Norm::one ? lu.one_norm() : norm(x, kind),
                        kind);
}

double triangular_rcond(const Array& x, Triangle triangle, Norm kind) {
  require_square(x, "x");
  if (x.size() == 0) return 1;
  const ScaledFactor matrix = plain_factor(as_real(x));
  const double size = norm(keep_triangle(x, triangle), kind);
  if (!is_finite(size)) finite_size(keep_triangle(x, triangle), "x");
  if (first_zero_pivot(x) > 0) return 0;
  return estimate_rcond(x.card(), {{matrix.factor, triangle}}, size, kind);
}

double linpack_condition(const Array& x) {
  require_square(x, "z");
  const Array triangle = keep_triangle(as_real(x), Triangle::upper);
  const Array r = snapshot(triangle * safe_scale(finite_size(triangle, "z"), triangle.type()));
  if (first_zero_pivot(r) > 0) return infinity();
  const Array y = backsolve(r, growing_signs(r), Triangle::upper, true);
  const Array z = backsolve(r, y * (1 / norm(y, Norm::one)), Triangle::upper, false);
  const double estimate = norm(r, Norm::one) * norm(z, Norm::one);
  return is_finite(estimate) && estimate > 0 ? estimate : infinity();
}

}  // namespace fusemat::linalg
