#include "linalg/triangular.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// Diagonal blocks of this order are inverted together, in one batched call.
constexpr Index inverted_order = 256;
// A GPU is no faster on a smaller product, so the zeros of such a triangle are multiplied too.
constexpr Index dense_order = 512;

struct Range {
  Index from, size;
};

// The two halves of a triangle, cut at a multiple of `step`. The second depends on the first.
struct Halves {
  Range first, second;

  Halves(const Triangular& t, Index step) {
    const Index cut = divide_up(t.order(), 2 * step) * step;
    first = {0, cut};
    second = {cut, t.order() - cut};
    if (t.triangle == Triangle::upper) std::swap(first, second);
  }
  Factor coupling(const Factor& x) const {
    return x.block(second.from, first.from, second.size, first.size);
  }
};

Triangular part(const Triangular& t, Range range) { return t.part(range.from, range.size); }
Factor rows(const Factor& x, Range range) { return x.block(range.from, 0, range.size, x.cols()); }
View rows(const View& x, Range range) { return rows(Factor{x}, range).view; }

void multiply_into(Card& card, double alpha, const Factor& a, const Factor& b, double beta,
                   const Factor& c) {
  if (c.transposed) {
    multiply(card, alpha, b.t(), a.t(), beta, c.view);
  } else {
    multiply(card, alpha, a, b, beta, c.view);
  }
}

// The inverses of t's diagonal blocks, one under the other.
Dense invert_blocks(Card& card, const Triangular& t) {
  const Index n = t.order();
  const Index size = std::min(n, block_size(inverted_order));
  const Array at = row_numbers(card, {n, size});
  const Array ones = apply(
      Op::Equal, {apply(Op::Modulo, {at, constant_like(at, size)}), col_numbers(card, {n, size})});
  Dense inverses = writable_copy(cast(ones, t.matrix.view.type));
  const Range whole{0, n / size * size};
  const Range rest{whole.size, n - whole.size};
  solver(card).trsm_blocks(part(t, whole), rows(inverses.view(), whole));
  substitute(card, part(t, rest), {inverses.view().block(rest.from, 0, rest.size, rest.size)});
  return inverses;
}

void solve_halves(Card& card, const Triangular& t, const View& inverses, const Factor& b) {
  const Index n = t.order();
  if (n <= inverses.cols) {
    const Dense copy = writable_copy(borrow(card, b.view));
    multiply_into(card, 1, {inverses.block(0, 0, n, n)}, {copy.view(), b.transposed}, 0, b);
    return;
  }
  const Halves halves(t, inverses.cols);
  const auto [first, second] = halves;
  solve_halves(card, part(t, first), rows(inverses, first), rows(b, first));
  multiply_into(card, -1, halves.coupling(t.matrix), rows(b, first), 1, rows(b, second));
  solve_halves(card, part(t, second), rows(inverses, second), rows(b, second));
}

// x starts as zeros. Its coupling block is -x2 t21 x1.
void invert_halves(Card& card, const Triangular& t, const View& inverses, const Triangular& x) {
  const Index n = t.order();
  if (n <= inverses.cols) {
    store_into(x.matrix.view, borrow(card, inverses.block(0, 0, n, n)));
    return;
  }
  const Halves halves(t, inverses.cols);
  const auto [first, second] = halves;
  invert_halves(card, part(t, first), rows(inverses, first), part(x, first));
  invert_halves(card, part(t, second), rows(inverses, second), part(x, second));
  const Dense halfway(card, inverses.type, {second.size, first.size});
  multiply_triangular(card, 1, part(x, first).t(), halves.coupling(t.matrix).t(), 0,
                      {halfway.view(), true});
  multiply_triangular(card, -1, part(x, second), {halfway.view()}, 0, halves.coupling(x.matrix));
}

Array times(Card& card, const Factor& x, const Array& vector) {
  Dense result(card, x.view.type, {x.rows(), 1});
  multiply(card, 1, x, {vector.view()}, 0, result.view());
  return std::move(result).finish();
}

// Tests t x = b on one random combination of the columns, given as `weights` and as b's value
// there. Each row is held to the error that substitution makes: a small multiple of eps |t| |x|.
bool has_small_residual(Card& card, const Triangular& t, const Factor& x, const Array& weights,
                        const Array& expected) {
  const Index n = t.order();
  const auto triangle = [&] {
    return keep_triangle(borrow(card, t.matrix.view), t.stored(), t.unit);
  };
  const auto row_sums = [&](const Array& stored, const Array& vector) {
    const bool down = t.matrix.transposed;
    return reduce(down ? stored * vector : scale_columns(stored, vector),
                  down ? Sink::each_column : Sink::each_row, {Reducer::sum, false}, DType::float64);
  };
  const Array sizes =
      lengths(borrow(card, x.view), x.transposed ? Sink::each_column : Sink::each_row);
  const double tolerance = (16 + std::sqrt(n)) * epsilon(x.view.type);
  return all_within(row_sums(triangle(), times(card, x, weights)) - expected,
                    row_sums(magnitude(triangle()), snapshot(sizes)) * tolerance);
}

}  // namespace

void substitute(Card& card, const Triangular& t, const Factor& b) {
  if (b.view.size() == 0) return;
  // cuBLAS solves for one vector much faster than for a few.
  if (!take_path("solve_by_columns", is_gpu(card) && b.cols() <= 4 && b.rows() >= 512)) {
    return solver(card).trsm(t, b);
  }
  for (Index col = 0; col < b.cols(); ++col) solver(card).trsm(t, b.block(0, col, b.rows(), 1));
}

bool solve_by_products(Card& card, const Triangular& t, const Factor& b) {
  if (b.view.size() == 0) return true;
  const Array weights = probes(card, b.view.type, {b.cols(), 1});
  const Array expected = times(card, b, weights);
  solve_halves(card, t, invert_blocks(card, t).view(), b);
  return has_small_residual(card, t, b, weights, expected);
}

Dense solve_triangular(Card& card, const std::vector<Triangular>& factors,
                       const std::function<Dense()>& right_side) {
  {
    Dense x = right_side();
    const View b = x.view();
    const bool fast =
        take_path("solve_by_products", is_gpu(card) && b.rows >= 2048 && b.cols >= 512);
    const auto solves = [&](const Triangular& t) {
      if (fast) return solve_by_products(card, t, {b});
      substitute(card, t, {b});
      return true;
    };
    if (std::ranges::all_of(factors, solves)) return x;
  }
  Dense x = right_side();
  for (const Triangular& t : factors) substitute(card, t, {x.view()});
  return x;
}

bool inverts_by_products(Card& card, Index order) {
  return take_path("invert_by_products", is_gpu(card) && order >= 512);
}

Dense invert_triangular(Card& card, const Triangular& t) {
  const Index n = t.order();
  const DType type = t.matrix.view.type;
  Dense inverse(card, type, {n, n});
  const View x = inverse.view();
  if (n == 0) return inverse;
  if (inverts_by_products(card, n)) {
    fill(card, x, 0);
    invert_halves(card, t, invert_blocks(card, t).view(), {{x}, t.triangle});
    const Array weights = probes(card, type, {n, 1});
    if (has_small_residual(card, t, {x}, weights, weights)) return inverse;
  }
  fill(card, x, 0);
  fill(card, {x.data, type, 1, n, x.ld + 1}, 1);
  // Each band of columns is solved only where it is not zero, which saves most of the work.
  const Index band = std::max(block_size(is_gpu(card) ? 1024 : 32), divide_up(n, 8));
  for (Index from = 0; from < n; from += band) {
    const Index width = std::min(band, n - from);
    const Range live =
        t.triangle == Triangle::lower ? Range{from, n - from} : Range{0, from + width};
    substitute(card, part(t, live), {x.block(live.from, from, live.size, width)});
  }
  return inverse;
}

void multiply_triangular(Card& card, double alpha, const Triangular& t, const Factor& b,
                         double beta, const Factor& c) {
  // With many columns, even a small triangle is worth halving.
  const Index leaf = block_size(!is_gpu(card) ? 32 : b.cols() < 32768 ? dense_order : 128);
  if (t.order() <= leaf) {
    multiply_into(card, alpha, t.matrix, b, beta, c);
    return;
  }
  const Halves halves(t, leaf);
  const auto [first, second] = halves;
  multiply_triangular(card, alpha, part(t, first), rows(b, first), beta, rows(c, first));
  multiply_into(card, alpha, halves.coupling(t.matrix), rows(b, first), beta, rows(c, second));
  multiply_triangular(card, alpha, part(t, second), rows(b, second), 1, rows(c, second));
}

Index first_zero_pivot(const Array& x) {
  return x.size() == 0 ? 0 : first_true(is_zero(diagonal(x)));
}

Array backsolve(const Array& r, const Array& x, Triangle triangle, bool transposed) {
  require_square(r, "r");
  if (x.rows() != r.rows()) fail(Error::shape, "non-conformable arguments");
  const DType type = common_real_type(r, x);
  const ScaledFactor matrix = plain_factor(cast(r, type));
  if (const Index at = first_zero_pivot(borrow(r.card(), matrix.factor.view)); at > 0) {
    fail(singular_error, "singular matrix in 'backsolve'. First zero in diagonal [", at, "]");
  }
  const Triangular t{matrix.factor, triangle};
  const auto right_side = [&] { return writable_copy(cast(x, type)); };
  return solve_triangular(r.card(), {transposed ? t.t() : t}, right_side).finish();
}

Array triangular_inverse(const Array& x, Triangle triangle, bool unit) {
  require_square(x, "x");
  const ScaledFactor matrix = plain_factor(as_real(x));
  if (const Index at = unit ? 0 : first_zero_pivot(x); at > 0) {
    fail(singular_error, "the matrix is singular: element (", at, ", ", at, ") is zero");
  }
  return invert_triangular(x.card(), {matrix.factor, triangle, unit}).finish();
}

}  // namespace fusemat::linalg
