#include "linalg/leading.h"

#include <algorithm>
#include <utility>

#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/qr.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

void require_count(Index k, Index most) {
  if (k < 1 || k > most) fail(Error::argument, "'k' must lie between 1 and ", most);
}

bool iterates(const Card& card, Index k, Index order) {
  const Index width = subspace_width(k);
  return width < order &&
         take_path("subspace_iteration",
                   order >= std::max<Index>(is_gpu(card) ? 3072 : 512, 12 * width));
}

// The pairs at the given positions, largest value first.
Eigen pick(const std::vector<double>& values, const Array& vectors, std::vector<int> chosen,
           double scale) {
  std::ranges::stable_sort(
      chosen, [&](int x, int y) { return values[x - 1] * scale > values[y - 1] * scale; });
  const Array all = upload(vectors.card(), values.data(), DType::float64, vectors.type(),
                           {std::ssize(values), 1});
  return {take_rows(all, chosen) * scale, snapshot(take_columns(vectors, chosen))};
}

Svd first_triplets(const Svd& parts, Index k, double scale) {
  const auto columns = [&](const Array& x) { return snapshot(block(x, 0, 0, {x.rows(), k})); };
  return {block(parts.d, 0, 0, {k, 1}) * scale, columns(parts.u), columns(parts.v)};
}

// The best triplets of x whose right vectors lie in the span of an orthonormal basis.
Svd triplets_within(const Array& x, const Array& basis) {
  const Svd small = svd(product(x, basis), basis.cols(), basis.cols());
  return {small.d, small.u, product(basis, small.v)};
}

// Iterates on x' x, but extracts from x itself, so small values keep their accuracy.
std::optional<Svd> iterate_svd(const Array& x, Index k, Effort& effort) {
  Card& card = x.card();
  const ScaledFactor matrix = plain_factor(x);
  const auto apply_gram = [&](double alpha, const View& from, double beta, const View& to) {
    const Dense halfway(card, x.type(), {x.rows(), from.cols});
    multiply(card, 1, matrix.factor, {from}, 0, halfway.view());
    multiply(card, alpha, matrix.factor.t(), {halfway.view()}, beta, to);
  };
  Svd latest;
  const auto extract = [&](const Array& basis) {
    latest = triplets_within(x, basis);
    const Array residuals = product(transpose(x), latest.u) - scale_columns(latest.v, latest.d);
    RitzPairs pairs{download_doubles(latest.d),
                    download_doubles(lengths(residuals, Sink::each_column)), latest.v};
    for (double& error : pairs.errors) error /= pairs.values.front();
    for (double& value : pairs.values) value *= value;
    return pairs;
  };
  if (!leading_subspace({card, x.type(), x.cols(), false, apply_gram, extract}, k, effort)) {
    return std::nullopt;
  }
  return latest;
}

}  // namespace

Eigen leading_eigen(const Array& x, Triangle triangle, Index k, Which which, Effort& effort) {
  require_square(x, "A");
  require_count(k, x.rows());
  Card& card = x.card();
  const double sign = which == Which::smallest ? -1 : 1;
  const Dense copy = writable_copy(x * sign);
  const View a = copy.view();
  card.backend().blas().mirror(triangle, a);
  const double scale = safe_scale(finite_size(borrow(card, a), "A"), a.type);
  if (scale != 1) store_into(a, borrow(card, a) * scale);

  const bool by_magnitude = which == Which::largest_magnitude || which == Which::smallest_magnitude;
  std::optional<RitzPairs> pairs;
  if (which != Which::smallest_magnitude && iterates(card, k, a.rows)) {
    const auto apply_matrix = [&](double alpha, const View& from, double beta, const View& to) {
      multiply(card, alpha, {a}, {from}, beta, to);
    };
    pairs = leading_subspace({card, a.type, a.rows, by_magnitude, apply_matrix, {}}, k, effort);
  }
  if (!pairs) {
    const Eigen all = symmetric_eigen(borrow(card, a), true);
    pairs = RitzPairs{download_doubles(all.values), {}, all.vectors};
  }
  std::vector<int> chosen = order_of_interest(pairs->values, by_magnitude);
  if (which == Which::smallest_magnitude) std::ranges::reverse(chosen);
  chosen.resize(k);
  return pick(pairs->values, pairs->vectors, chosen, sign / scale);
}

Svd leading_svd(const Array& x, Index k, Effort& effort) {
  if (x.rows() < x.cols()) {
    const Svd parts = leading_svd(transpose(x), k, effort);
    return {parts.d, parts.v, parts.u};
  }
  require_count(k, x.cols());
  if (iterates(x.card(), k, x.cols())) {
    const Array real = as_real(x);
    const double scale = safe_scale(finite_size(real, "A"), real.type());
    const Array scaled = scale == 1 ? real : snapshot(real * scale);
    if (const auto parts = iterate_svd(scaled, k, effort))
      return first_triplets(*parts, k, 1 / scale);
  }
  return first_triplets(svd(x, k, k), k, 1);
}

Svd randomized_svd(const Array& x, Index k, int steps, double seed) {
  const Index most = std::min(x.rows(), x.cols());
  require_count(k, most);
  const Array real = as_real(x);
  const Array at = positions(x.card(), {x.cols(), std::min(2 * k, most)});
  const Array trials = cast(apply(Op::Uniform, {at, constant_like(at, seed)}), real.type());
  Array basis = orthonormalize(product(real, trials));
  for (int step = 0; step < steps; ++step) {
    hooks().check_interrupt();
    basis = orthonormalize(product(real, orthonormalize(product(transpose(real), basis))));
  }
  const Svd parts = triplets_within(transpose(real), basis);
  return first_triplets({parts.d, parts.v, parts.u}, k, 1);
}

}  // namespace fusemat::linalg
