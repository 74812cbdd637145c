#include "linalg/solve.h"

#include <cmath>
#include <optional>
#include <utility>

#include "linalg/condition.h"
#include "linalg/norm.h"
#include "linalg/triangular.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// Two random vectors both miss a given direction, to within `probe_miss`, once in two million.
constexpr Index probe_count = 2;
constexpr double probe_miss = 1e-3;
constexpr int max_refinements = 4;

double tolerance_for(DType type, double given) { return is_missing(given) ? epsilon(type) : given; }

void require_rcond(double rcond, double tolerance) {
  if (rcond < tolerance) {
    fail(singular_error,
         "system is computationally singular: reciprocal condition number = ", rcond);
  }
}

void require_conformable(const Array& a, const Array& b) {
  require_square(a, "a");
  if (a.rows() != b.rows()) {
    fail(Error::shape, "non-conformable arguments: 'b' (", b.shape().text(),
         ") must be compatible with 'a' (", a.shape().text(), ")");
  }
}

Dense solve_with(const std::vector<Triangular>& factors, const Array& b) {
  return solve_triangular(b.card(), factors, [&] { return writable_copy(b); });
}

// Whether the solutions for the probes are so small that no closer estimate is needed.
bool is_clearly_regular(const Array& images, double one_norm, double tolerance) {
  const double inverse_bound =
      std::sqrt(images.rows()) * norm(images, Norm::frobenius) / probe_miss;
  return one_norm * inverse_bound * tolerance < 1;
}

// a x, or |a| |x|, with compensated sums. A library product's own rounding errors grow with the
// order, and would hide how small a residual is.
Array accurate_product(const Array& a, const Array& x, bool magnitudes) {
  Dense result(a.card(), x.type(), x.shape());
  for (Index col = 0; col < x.cols(); ++col) {
    const Array terms = scale_columns(a, block(x, 0, col, {x.rows(), 1}));
    store_into(result.view().block(0, col, x.rows(), 1),
               reduce(magnitudes ? magnitude(terms) : terms, Sink::each_row, {Reducer::sum, false},
                      x.type()));
  }
  return std::move(result).finish();
}

// Solves with inexact factors of a, and corrects the solution until accept(x, residual).
template <class Accept>
std::optional<Array> refine(const Array& a, const std::vector<Triangular>& factors, const Array& b,
                            const Accept& accept) {
  Array x = solve_with(factors, b).finish();
  for (int step = 0;; ++step) {
    const Array error = b - accurate_product(a, x, false);
    if (accept(x, error)) return x;
    if (step == max_refinements) return std::nullopt;
    x = snapshot(x + solve_with(factors, error).finish());
  }
}

// Pivoting takes half of a GPU's time. Without it the factors are less accurate, so the solution
// is refined, and accepted only with a backward error of a few roundings in every element.
std::optional<Array> solve_unpivoted(const Array& a, const Array& b, double tolerance) {
  Card& card = a.card();
  const Dense packed = writable_copy(borrow(card, a.view()));
  const double one_norm = norm(a, Norm::one);
  if (!is_finite(one_norm) || solver(card).getrf_unpivoted(packed.view()) != 0) return std::nullopt;
  const std::vector<Triangular> factors = lu_triangles(packed.view());

  // A singular matrix may have regular factors, but they cannot solve for a random right side.
  const auto images = refine(a, factors, probes(card, a.type(), {a.rows(), probe_count}),
                             [](const Array& /*x*/, const Array& error) {
                               return norm(error, Norm::frobenius) < probe_miss;
                             });
  if (!images || !is_clearly_regular(*images, one_norm, tolerance)) return std::nullopt;
  return refine(a, factors, b, [&](const Array& x, const Array& error) {
    return all_within(error,
                      (accurate_product(a, x, true) + magnitude(b)) * (4 * epsilon(a.type())));
  });
}

}  // namespace

Array solve(const Array& a, const Array& b, double tolerance) {
  require_conformable(a, b);
  const DType type = common_real_type(a, b);
  const Array matrix = cast(a, type);
  const Array right_side = cast(b, type);
  const bool pays = is_gpu(a.card()) && type == DType::float64 && a.rows() >= 512 && b.cols() <= 4;
  if (b.size() > 0 && take_path("solve_unpivoted", pays)) {
    if (auto x = solve_unpivoted(matrix, right_side, tolerance_for(type, tolerance))) return *x;
  }
  return solve(Lu(matrix, "a"), right_side, tolerance);
}

Array solve(const Lu& lu, const Array& b, double tolerance) {
  require_conformable(lu.packed(), b);
  lu.require_no_zero_pivot();
  if (b.rows() == 0) return b;
  Card& card = b.card();
  const std::vector<Triangular> factors = lu.triangles();
  tolerance = tolerance_for(b.type(), tolerance);
  const auto passes_screen = [&] {
    const Array trials = probes(card, b.type(), {b.rows(), probe_count});
    return is_clearly_regular(solve_with(factors, trials).finish(), lu.one_norm(), tolerance);
  };
  // In float the screen's margin is wider than the range of usable condition numbers.
  if (tolerance > 0 &&
      !(take_path("condition_screen", b.type() == DType::float64) && passes_screen())) {
    require_rcond(estimate_rcond(card, factors, lu.one_norm(), Norm::one), tolerance);
  }
  return b.size() == 0 ? b : solve_with(factors, take_rows(b, lu.order())).finish();
}

// u^-1 l^-1 with its columns put back in order. Inverting l skips the zeros of the identity.
Array inverse(const Array& a, double tolerance) {
  require_square(a, "a");
  if (a.size() == 0) return as_real(a);
  Card& card = a.card();
  Array shuffled;
  std::vector<int> columns(a.rows());
  {
    const Lu lu(a, "a");
    lu.require_no_zero_pivot();
    const std::vector<Triangular> factors = lu.triangles();
    const auto invert_lower = [&] { return invert_triangular(card, factors[0]); };
    shuffled = solve_triangular(card, {factors[1]}, invert_lower).finish();
    const double size = norm(shuffled, Norm::one);
    require_rcond(is_finite(size) ? 1 / size / lu.one_norm() : 0,
                  tolerance_for(shuffled.type(), tolerance));
    for (int row = 0; row < a.rows(); ++row) columns[lu.order()[row] - 1] = row + 1;
  }
  return snapshot(take_columns(shuffled, columns));
}

}  // namespace fusemat::linalg
