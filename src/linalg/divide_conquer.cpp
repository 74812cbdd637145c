#include "linalg/divide_conquer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/tridiagonal.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

using merges::Step;

constexpr DType wide = DType::float64;
// Wider blocks are few enough for a library product each.
constexpr Index widest_small_block = 256;

// Below this order the library is as quick for values alone.
constexpr Index least_order = 128;
// Float is widened, so it gains only while waiting matters more than the bytes that are read.
constexpr Index largest_float_order = 4096;

// The kernels' sizes are fitted to a whole H100 or H200, and no other card has been measured.
bool pays(const Array& x) {
  const Properties& card = x.card().properties();
  const bool has_quick_doubles = card.bytes_per_addition < 1;
  return card.capability == 90 && card.processors >= 100 && has_quick_doubles &&
         x.rows() >= least_order && (x.type() != DType::float32 || x.rows() <= largest_float_order);
}

// A square matrix whose columns each start on a cache line.
class Square {
 public:
  Square(Card& card, Index order) : cells_(card, wide, {divide_up(order, 16) * 16, order}) {}

  View view() const {
    const View all = cells_.view();
    return all.block(0, 0, all.cols, all.cols);
  }

 private:
  Dense cells_;
};

void store_symmetric(const View& target, const Array& lower) {
  store_into(target, lower);
  lower.backend().blas().mirror(Triangle::lower, target);
}

// merged = vectors rotation, in the blocks of one level.
void rotate_blocks(Card& card, const merges::Level& level, const View& vectors,
                   const View& rotation, const View& merged) {
  if (level.width <= block_size(widest_small_block)) {
    return solver(card).tridiagonal().merge(Step::rotate, level);
  }
  for (int from = 0; from < level.order; from += level.width / 2) {
    const merges::Block block = merges::block_of(level, from);
    const Index rows = std::min(level.width / 2, level.order - from);
    const Index cols = block.to - block.from;
    multiply(card, 1, {vectors.block(from, from, rows, rows)},
             {rotation.block(from, block.from, rows, cols)}, 0,
             merged.block(from, block.from, rows, cols));
  }
}

// Replaces the diagonal by the eigenvalues, rising. `basis` gets the vectors if they are wanted.
void solve_tridiagonal(Card& card, const TridiagonalViews& t, bool vectors, Square& basis) {
  const int n = static_cast<int>(t.diagonal.rows);
  Square spare(card, n);
  const Square rotation(card, n);
  const Dense slots(card, wide, {n, merges::slot_count});
  // Each merge adds a matrix of rank one, whose diagonal must first be taken away.
  const auto couplings = [&](Index from) {
    return magnitude(borrow(card, t.coupling.block(from, 0, n, 1)));
  };
  store_into(t.diagonal, borrow(card, t.diagonal) - (couplings(0) + couplings(1)));
  const Index ld = basis.view().ld;
  fill(card, {basis.view().data, wide, 1, n, ld + 1}, 1);

  Tridiagonal& steps = solver(card).tridiagonal();
  for (int width = 2; width / 2 < n; width *= 2) {
    const merges::Level level{n,
                              width,
                              t.coupling.as<double>(),
                              t.diagonal.as<double>(),
                              slots.view().as<double>(),
                              basis.view().as<double>(),
                              rotation.view().as<double>(),
                              spare.view().as<double>(),
                              ld};
    for (const Step step : {Step::read_couplings, Step::deflate, Step::find_roots, Step::refit}) {
      steps.merge(step, level);
    }
    if (width >= n && !vectors) return;
    steps.merge(Step::form_rotation, level);
    rotate_blocks(card, level, basis.view(), rotation.view(), spare.view());
    std::swap(basis, spare);
  }
}

// With rising values. The matrix has a norm of at most 1.
Eigen decompose(const Array& lower, bool vectors) {
  Card& card = lower.card();
  const Index n = lower.rows();
  Square a(card, n);
  store_symmetric(a.view(), lower);
  Dense values(card, wide, {n, 1});
  const Dense coupling = writable_copy(constant(card, wide, 0, {n + 1, 1}));
  Dense tau = writable_copy(constant(card, wide, 0, {n, 1}));
  Dense packed(card, wide, {n, n});
  fill(card, packed.view().block(0, 0, n, 1), 0);
  const TridiagonalViews t{values.view(), coupling.view(), packed.view(), tau.view()};
  solver(card).tridiagonal().reduce(a.view(), t);
  solve_tridiagonal(card, t, vectors, a);
  if (!vectors) return {std::move(values).finish(), constant(card, wide, 0, {n, 0})};
  Dense basis = writable_copy(borrow(card, a.view()));
  apply_reflectors({std::move(packed).finish(), std::move(tau).finish(), Packing::lapack}, false,
                   basis.view());
  return {std::move(values).finish(), std::move(basis).finish()};
}

// Tests a v = v d and v' v = I on a random vector. Values alone must have a's sum of squares.
bool is_accurate(const Array& lower, const Eigen& parts) {
  Card& card = lower.card();
  const Dense symmetric(card, wide, lower.shape());
  store_symmetric(symmetric.view(), lower);
  const Array a = borrow(card, symmetric.view());
  const double rounding = rounding_level(a);
  if (parts.vectors.size() == 0) {
    return std::fabs(norm(parts.values, Norm::frobenius) / norm(a, Norm::frobenius) - 1) <=
           rounding;
  }
  const Array trial = probes(card, wide, parts.values.shape());
  const Array image = product(parts.vectors, trial);
  const Array largest =
      reduce(magnitude(parts.values), Sink::each_column, {Reducer::max, false}, wide);
  const Array residual =
      (product(a, image) - product(parts.vectors, parts.values * trial)) / largest;
  const Array skew = product(transpose(parts.vectors), image) - trial;
  return norm(magnitude(residual) + magnitude(skew), Norm::frobenius) <=
         rounding * std::sqrt(a.rows());
}

}  // namespace

std::optional<Eigen> divide_and_conquer(const Array& x, bool vectors) {
  Card& card = x.card();
  const Index n = x.rows();
  if (n < 2 || !take_path("divide_and_conquer", pays(x)) ||
      !solver(card).tridiagonal().available()) {
    return std::nullopt;
  }
  const Array real = as_real(x);
  const Array lower = keep_triangle(cast(real, wide), Triangle::lower);
  finite_size(real, "x");
  const double size = norm(lower, Norm::largest);
  // The scale and its reciprocal must be normal numbers. Its sign makes the values descend.
  if (size < 0x1p-900 || size > 0x1p900) return std::nullopt;
  const double scale = -std::ldexp(1.0, -std::ilogb(size * static_cast<double>(n)) - 1);
  const Eigen parts = decompose(lower * scale, vectors);
  if (!take_path("accept_divide_and_conquer", is_accurate(lower * scale, parts))) {
    return std::nullopt;
  }
  const Array values = parts.values * (1 / scale) + constant(card, wide, 0);
  return Eigen{snapshot(cast(values, real.type())),
               real.type() == wide ? parts.vectors : snapshot(cast(parts.vectors, real.type()))};
}

}  // namespace fusemat::linalg
