#include "linalg/cholesky_qr.h"

#include <algorithm>
#include <utility>

#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/triangular.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// Columns whose cosines are this near the identity have a squared condition number under 3, so
// one more factorisation leaves them orthogonal to rounding.
constexpr double max_deviation = 0.5;
// Multiplying by r^-1 instead of solving enlarges the residual by at most this.
constexpr double max_growth = 32;
// The norm of the inverse of the cosines multiplies the error of a cross product, and its root
// that of Householder's method. Up to this the difference in r is under three bits.
constexpr double max_inverse_norm = 32;

Triangular upper(const View& r) { return {{r}, Triangle::upper}; }

// Solved from the right, as it is used.
Array invert_upper(const Array& r) {
  Dense inverse = writable_copy(identity(r.card(), r.type(), r.shape()));
  substitute(r.card(), upper(r.view()).t(), {inverse.view(), true});
  return std::move(inverse).finish();
}

// target = x r, for an upper triangular r.
void multiply_upper(const Array& x, const Array& r, const View& target) {
  const ScaledFactor left = as_factor(x);
  multiply_triangular(x.card(), left.scale, upper(r.view()).t(), left.factor.t(), 0,
                      {target, true});
}

struct Pass {
  Array lengths;
  double deviation;
  Array r, inverse;
};

std::optional<Pass> factor_gram(const Array& x) {
  Card& card = x.card();
  const ScaledFactor columns = plain_factor(x);
  Dense gram(card, x.type(), {x.cols(), x.cols()});
  multiply_symmetric(card, Triangle::lower, 1, columns.factor.t(), 0, gram.view());
  card.backend().blas().mirror(Triangle::lower, gram.view());

  const Array products = borrow(card, gram.view());
  const Array sizes = snapshot(apply(Op::Sqrt, {diagonal(products)}));
  for (const Reducer extreme : {Reducer::min, Reducer::max}) {
    if (!is_safe_size(reduce_to_scalar(sizes, extreme), x.type())) return std::nullopt;
  }
  const Array cosines = products / sizes / repeat_as_rows(sizes, x.cols());
  const double deviation =
      norm(cosines - identity(card, x.type(), cosines.shape()), Norm::frobenius);

  if (solver(card).potrf(Triangle::lower, gram.view()) != 0) return std::nullopt;
  const Array r = snapshot(keep_triangle(transpose(borrow(card, gram.view())), Triangle::upper));
  return Pass{sizes, deviation, r, invert_upper(r)};
}

// x r^-1.
Array divide(const Array& x, const Pass& pass) {
  const double growth =
      reduce_to_scalar(lengths(pass.inverse * pass.lengths, Sink::each_column), Reducer::max);
  Dense quotient(x.card(), x.type(), x.shape());
  if (growth <= max_growth) {
    multiply_upper(x, pass.inverse, quotient.view());
  } else {
    store_into(quotient.view(), x);
    substitute(x.card(), upper(pass.r.view()).t(), {quotient.view(), true});
  }
  return std::move(quotient).finish();
}

std::optional<Pass> first_pass(const Array& x) {
  const bool pays = x.rows() >= 8 * x.cols() && x.size() >= 1 << 17;
  if (x.size() == 0 || x.rows() <= x.cols() || !take_path("cholesky_qr", pays)) return std::nullopt;
  return factor_gram(x);
}

std::optional<CholeskyQr> refine(const Array& x, const Pass& first) {
  if (first.deviation < max_deviation) return CholeskyQr{x, first.inverse, first.r};
  const Array basis = divide(x, first);
  const auto second = factor_gram(basis);
  if (!second || !(second->deviation < max_deviation)) return std::nullopt;
  return CholeskyQr{basis, second->inverse, product(second->r, first.r)};
}

}  // namespace

std::optional<CholeskyQr> cholesky_qr(const Array& x) {
  const auto first = first_pass(x);
  return first ? refine(x, *first) : std::nullopt;
}

std::optional<Array> cholesky_r(const Array& x) {
  const auto first = first_pass(x);
  if (!first) return std::nullopt;
  const Array root = first->inverse * first->lengths;
  if (norm(product(root, transpose(root)), Norm::one) <= max_inverse_norm) return first->r;
  const auto factors = refine(x, *first);
  return factors ? std::optional(factors->r) : std::nullopt;
}

// With d the signs that Householder's method gives r, q - [d; 0] = v u for the vectors v and an
// upper triangular u (Ballard and others, 2015). The signs, tau and the first n rows of v depend
// on the other rows of q only through their cross product, so a 2n x n matrix with the same
// cross product yields them, and the rest of v is one product.
std::optional<Reflectors> reconstruct_reflectors(const CholeskyQr& factors, Packing packing) {
  Card& card = factors.r.card();
  const DType type = factors.r.type();
  const Index m = factors.basis.rows();
  const Index n = factors.basis.cols();
  const Shape square{n, n};
  const Array top = product(block(factors.basis, 0, 0, square), factors.correction);

  const Dense others = writable_copy(identity(card, type, square));
  multiply_symmetric(card, Triangle::lower, -1, {top.view(), true}, 1, others.view());
  if (solver(card).potrf(Triangle::lower, others.view()) != 0) return std::nullopt;
  const Dense stack(card, type, {2 * n, n});
  const View head = stack.view().block(0, 0, n, n);
  store_into(head, top);
  store_into(stack.view().block(n, 0, n, n),
             keep_triangle(transpose(borrow(card, others.view())), Triangle::upper));
  Dense tau_values(card, type, {n, 1});
  solver(card).geqrf(stack.view(), tau_values.view());
  const Array tau = std::move(tau_values).finish();

  const Array signs = snapshot(apply(Op::Sign, {diagonal(borrow(card, head))}));
  const Dense u = writable_copy(top - identity(card, type, square) * signs);
  substitute(card, {{head}, Triangle::lower, true}, {u.view()});
  const Dense weights = writable_copy(factors.correction);
  substitute(card, upper(u.view()).t(), {weights.view(), true});

  const auto packed_as = [&](const View& v) {
    return packing == Packing::linpack ? scale_columns(borrow(card, v), tau) : borrow(card, v);
  };
  Dense packed(card, type, {m, n});
  store_into(packed.view().block(0, 0, n, n),
             where(cells_where(Op::Greater, card, square), packed_as(head), factors.r * signs));
  multiply_upper(block(factors.basis, n, 0, {m - n, n}), packed_as(weights.view()),
                 packed.view().block(n, 0, m - n, n));
  return Reflectors{std::move(packed).finish(), tau, packing};
}

}  // namespace fusemat::linalg
