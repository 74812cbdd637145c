#include "linalg/cholesky.h"

#include <optional>
#include <utility>

#include "linalg/product.h"
#include "linalg/triangular.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// Below this order the products of a halving are too small to beat the library's own.
constexpr Index library_order = 8192;

// potrf() on the lower triangle, with most of the work in products. Empty if a solve is rejected.
std::optional<Index> factor_halves(Card& card, const View& a) {
  if (a.rows <= block_size(library_order)) return solver(card).potrf(Triangle::lower, a);
  const Index step = block_size(256);
  const Index half = divide_up(a.rows, 2 * step) * step;
  const Index rest = a.rows - half;
  const View first = a.block(0, 0, half, half);
  const View coupling = a.block(half, 0, rest, half);
  const View second = a.block(half, half, rest, rest);
  if (const auto minor = factor_halves(card, first); minor != 0) return minor;
  if (!solve_by_products(card, {{first}, Triangle::lower}, {coupling, true})) return std::nullopt;
  multiply_symmetric(card, Triangle::lower, -1, {coupling}, 1, second);
  const auto minor = factor_halves(card, second);
  return minor && *minor > 0 ? *minor + half : minor;
}

// Factors x into a. Returns the order of the first minor that is not positive, or 0.
Index factor_into(const View& a, const Array& x, Triangle triangle) {
  Card& card = x.card();
  // cuSOLVER is twice as fast on the lower triangle, which pays for transposing there and back.
  const bool flip = triangle == Triangle::upper && take_path("chol_lower", is_gpu(card));
  const Triangle worked = flip ? Triangle::lower : triangle;
  const auto load = [&] { store_into(a, flip ? transpose(x) : x); };
  std::optional<Index> minor;
  if (worked == Triangle::lower &&
      take_path("chol_by_products", is_gpu(card) && a.rows >= 3 * library_order / 2)) {
    load();
    minor = factor_halves(card, a);
  }
  if (!minor) {
    load();
    minor = solver(card).potrf(worked, a);
  }
  if (flip) card.backend().blas().mirror(worked, a);
  return *minor;
}

// The lower triangle of c = x x', for an upper triangular x.
void multiply_by_transpose(Card& card, const Triangular& x, const View& c) {
  const Index n = x.order();
  if (n <= block_size(1024)) {
    multiply_symmetric(card, Triangle::lower, 1, x.matrix, 0, c);
    return;
  }
  const Index step = block_size(256);
  const Index half = divide_up(n, 2 * step) * step;
  const Index rest = n - half;
  const Factor coupling = x.matrix.block(0, half, half, rest);
  multiply_by_transpose(card, x.part(0, half), c.block(0, 0, half, half));
  multiply_symmetric(card, Triangle::lower, 1, coupling, 1, c.block(0, 0, half, half));
  multiply_triangular(card, 1, x.part(half, rest), coupling.t(), 0, {c.block(half, 0, rest, half)});
  multiply_by_transpose(card, x.part(half, rest), c.block(half, half, rest, rest));
}

[[noreturn]] void fail_zero_pivot(Index at) {
  fail(singular_error, "element (", at, ", ", at, ") is zero, so the inverse cannot be computed");
}

}  // namespace

Array chol(const Array& x, Triangle triangle) {
  require_square(x, "x");
  Array real = as_real(x);
  if (x.size() == 0) return real;
  Card& card = x.card();
  Dense factor(card, real.type(), x.shape());
  Index minor = factor_into(factor.view(), real, triangle);
  if (minor == 0) {
    clear_outside(card, triangle, factor.view());
    // The libraries let NaN through, but wherever it starts it reaches the diagonal.
    const Array pivots = diagonal(borrow(card, factor.view()));
    minor = first_true(apply(Op::Not, {apply(Op::IsFinite, {pivots})}));
  }
  if (minor > 0) {
    fail(indefinite_error, "the leading minor of order ", minor, " is not positive definite");
  }
  return std::move(factor).finish();
}

Array chol2inv(const Array& r) {
  require_square(r, "x");
  Array real = as_real(r);
  if (r.size() == 0) return real;
  Card& card = r.card();
  if (inverts_by_products(card, r.rows())) {
    const ScaledFactor matrix = plain_factor(real);
    if (const Index at = first_zero_pivot(real); at > 0) fail_zero_pivot(at);
    const Dense inverse = invert_triangular(card, {matrix.factor, Triangle::upper});
    Dense result(card, real.type(), r.shape());
    multiply_by_transpose(card, {{inverse.view()}, Triangle::upper}, result.view());
    card.backend().blas().mirror(Triangle::lower, result.view());
    return std::move(result).finish();
  }
  Dense result = writable_copy(real);
  // cuSOLVER's status is not documented to cover a zero pivot.
  Index at = first_zero_pivot(borrow(card, result.view()));
  if (at == 0) at = solver(card).potri(Triangle::upper, result.view());
  if (at > 0) fail_zero_pivot(at);
  card.backend().blas().mirror(Triangle::upper, result.view());
  return std::move(result).finish();
}

}  // namespace fusemat::linalg
