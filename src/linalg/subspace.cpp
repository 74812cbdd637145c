#include "linalg/subspace.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/eigen.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/qr.h"
#include "linalg/svd.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

constexpr Index krylov_steps = 20;
constexpr int max_degree = 40;
constexpr int max_iterations = 60;
// A full decomposition costs at least as much as this many products for each row.
constexpr Index products_per_row = 8;

struct Interval {
  double low, high;
};

// The errors are absolute here.
RitzPairs rayleigh_ritz(const Operator& a, const Array& basis, bool by_magnitude) {
  Dense mapped(a.card, a.type, basis.shape());
  a.apply(1, basis.view(), 0, mapped.view());
  const Array image = std::move(mapped).finish();
  const Eigen small = symmetric_eigen(product(transpose(basis), image), true);
  const std::vector<double> values = download_doubles(small.values);
  const std::vector<int> order = order_of_interest(values, by_magnitude);
  const Array rotation = take_columns(small.vectors, order);
  RitzPairs pairs{{}, {}, product(basis, rotation)};
  for (const int at : order) pairs.values.push_back(values[at - 1]);
  const Array residuals =
      product(image, rotation) - scale_columns(pairs.vectors, take_rows(small.values, order));
  pairs.errors = download_doubles(lengths(residuals, Sink::each_column));
  // A vector that mixes both ends of the spectrum has a small Ritz value, but a large image.
  if (by_magnitude && values.front() > 0 && values.back() < 0) {
    pairs.sizes = download_doubles(svd(image, 0, 0).d);
  }
  return pairs;
}

// x loses its part in the span of the orthonormal `basis`.
void project_out(Card& card, const View& basis, const View& x) {
  if (basis.cols == 0) return;
  const Dense weights(card, x.type, {basis.cols, x.cols});
  multiply(card, 1, {basis, true}, {x}, 0, weights.view());
  multiply(card, -1, {basis}, {weights.view()}, 1, x);
}

// The extreme Ritz values of a short Krylov sequence, widened by their residuals.
Interval estimate_spectrum(const Operator& a) {
  const Index steps = std::min(krylov_steps, a.order);
  const Dense sequence = writable_copy(probes(a.card, a.type, {a.order, steps}));
  const auto column = [&](Index at) { return sequence.view().block(0, at, a.order, 1); };
  for (Index step = 0; step < steps; ++step) {
    if (step > 0) a.apply(1, column(step - 1), 0, column(step));
    const View earlier = sequence.view().block(0, 0, a.order, step);
    project_out(a.card, earlier, column(step));
    project_out(a.card, earlier, column(step));
    const Array next = borrow(a.card, column(step));
    const Array length = snapshot(cast(lengths(next, Sink::each_column), a.type));
    store_into(column(step), where(is_zero(length), length, next / length));
  }
  const RitzPairs pairs = rayleigh_ritz(a, orthonormalize(borrow(a.card, sequence.view())), false);
  return {pairs.values.back() - pairs.errors.back(), pairs.values.front() + pairs.errors.front()};
}

// The part of the spectrum to damp. By interlacing, no wanted value lies in it. The last values
// settle slowly, so its edge is taken from a little further up.
Interval unwanted(const Operator& a, const RitzPairs& pairs, const Interval& spectrum) {
  const double edge =
      (pairs.sizes.empty() ? pairs.values : pairs.sizes)[pairs.values.size() * 7 / 8];
  if (!a.by_magnitude) return {std::min(spectrum.low, edge), edge};
  const double size = std::fabs(edge);
  return {std::clamp(spectrum.low, -size, size), std::clamp(spectrum.high, -size, size)};
}

// Replaces the vectors after the first `locked` by a Chebyshev polynomial of the operator times
// them. The polynomial is at most 1 on `damped`. Returns its degree.
int filter(const Operator& a, const View& vectors, Index locked, const Interval& damped,
           double peak, double size) {
  const double centre = (damped.low + damped.high) / 2;
  const double radius = std::max((damped.high - damped.low) / 2, epsilon(a.type) * size);
  // Growth is capped so that the strongest direction leaves half the digits of the others.
  const double rate = std::acosh(std::max(1.0, std::fabs(peak - centre) / radius));
  const auto degree =
      static_cast<int>(std::clamp<double>(-std::log(epsilon(a.type)) / 2 / rate, 1, max_degree));

  const View active = vectors.block(0, locked, a.order, vectors.cols - locked);
  const Dense other(a.card, a.type, {active.rows, active.cols});
  View current = active;
  View previous = other.view();
  for (int step = 0; step < degree; ++step) {
    const double factor = (step == 0 ? 1 : 2) / radius;
    const Array shifted = borrow(a.card, current) * (-centre * factor);
    store_into(previous, step == 0 ? shifted : shifted - borrow(a.card, previous));
    a.apply(factor, current, 1, previous);
    project_out(a.card, vectors.block(0, 0, a.order, locked), previous);
    std::swap(current, previous);
  }
  if (current.data != active.data) store_into(active, borrow(a.card, current));
  return degree;
}

}  // namespace

std::vector<int> order_of_interest(const std::vector<double>& values, bool by_magnitude) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 1);
  const auto interest = [&](int at) {
    return by_magnitude ? std::fabs(values[at - 1]) : values[at - 1];
  };
  std::ranges::stable_sort(order, [&](int x, int y) { return interest(x) > interest(y); });
  return order;
}

std::optional<RitzPairs> leading_subspace(const Operator& a, Index k, Effort& effort) {
  const Index width = subspace_width(k);
  const double tolerance = std::max(24.0, std::sqrt(a.order)) * epsilon(a.type);
  const Index budget = std::max(products_per_row * a.order, 10 * max_degree * width);
  Interval spectrum = estimate_spectrum(a);
  const double size = std::max(std::fabs(spectrum.low), std::fabs(spectrum.high));
  if (size == 0) return std::nullopt;

  Dense vectors = writable_copy(probes(a.card, a.type, {a.order, width}));
  while (effort.products < budget && effort.iterations < max_iterations) {
    hooks().check_interrupt();
    const Array basis = orthonormalize(borrow(a.card, vectors.view()));
    RitzPairs pairs = a.extract ? a.extract(basis) : rayleigh_ritz(a, basis, a.by_magnitude);
    if (!a.extract) {
      for (double& error : pairs.errors) error /= size;
    }
    ++effort.iterations;
    effort.products += width;
    Index locked = 0;
    while (locked < k && pairs.errors[locked] <= tolerance) ++locked;
    if (locked == k) return pairs;

    const auto [least, most] = std::minmax_element(pairs.values.begin(), pairs.values.end());
    spectrum = {std::min(spectrum.low, *least), std::max(spectrum.high, *most)};
    const Interval damped = unwanted(a, pairs, spectrum);
    const bool low_leads = a.by_magnitude && -spectrum.low > spectrum.high;
    const double peak = locked > 0  ? pairs.values[locked]
                        : low_leads ? spectrum.low
                                    : spectrum.high;
    store_into(vectors.view(), pairs.vectors);
    effort.products += (width - locked) * filter(a, vectors.view(), locked, damped, peak, size);
    if (!is_finite(norm(borrow(a.card, vectors.view()), Norm::largest))) break;
  }
  return std::nullopt;
}

}  // namespace fusemat::linalg
