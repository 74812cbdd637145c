#include "linalg/polar.h"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.h"
#include "linalg/eigen.h"
#include "linalg/product.h"
#include "linalg/qr.h"
#include "linalg/triangular.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// Up to this weight, I + c x' x is well enough conditioned for a Cholesky factorisation.
constexpr double max_cholesky_weight = 100;

// x (I + c x' x)^-1.
Array damped(const Array& x, double c) {
  Card& card = x.card();
  const Index m = x.rows();
  const Index n = x.cols();
  const Array eye = identity(card, x.type(), {n, n});
  if (c <= max_cholesky_weight) {
    const Array r = chol(eye + product(transpose(x), x, c), Triangle::upper);
    const Array halfway = backsolve(r, transpose(x), Triangle::upper, true);
    return transpose(backsolve(r, halfway, Triangle::upper, false));
  }
  const Reflectors factors = [&] {
    const Dense stack(card, x.type(), {m + n, n});
    store_into(stack.view().block(0, 0, m, n), x * std::sqrt(c));
    store_into(stack.view().block(m, 0, n, n), eye);
    return householder_qr(borrow(card, stack.view()), Packing::lapack);
  }();
  const Array q = form_q(factors, n);
  return product(block(q, 0, 0, {m, n}), transpose(block(q, m, 0, {n, n})), 1 / std::sqrt(c));
}

// Takes every singular value above rounding to 1, by the weighted Halley iteration of Nakatsukasa,
// Bai and Gygi (2010). `least` bounds those values from below; six steps suffice.
Array polar_factor(Array x) {
  const double precision = epsilon(x.type());
  for (double least = precision / 2; 1 - least > 4 * precision;) {
    hooks().check_interrupt();
    const double square = least * least;
    const double d = std::cbrt(4 * (1 - square) / (square * square));
    const double root = std::sqrt(1 + d);
    const double a = root + std::sqrt(8 - 4 * d + 8 * (2 - square) / (square * root)) / 2;
    const double b = (a - 1) * (a - 1) / 4;
    const double c = a + b - 1;
    x = snapshot(x * (b / c) + damped(x, c) * (a - b / c));
    least = std::min(1.0, least * (a + b * square) / (1 + c * square));
  }
  return x;
}

}  // namespace

bool has_dependent_columns(const Array& x) {
  Card& card = x.card();
  const ScaledFactor columns = as_factor(x);
  const Dense gram(card, x.type(), {x.cols(), x.cols()});
  multiply_symmetric(card, Triangle::lower, 1, columns.factor.t(), 0, gram.view());
  if (solver(card).potrf(Triangle::lower, gram.view()) != 0) return true;
  const Array pivots = diagonal(borrow(card, gram.view()));
  const double ratio =
      reduce_to_scalar(pivots, Reducer::min) / reduce_to_scalar(pivots, Reducer::max);
  return !(ratio * ratio > 100 * static_cast<double>(x.cols()) * epsilon(x.type()));
}

// x = p h with h symmetric, so h = v d v' gives u = p v. The columns of p v that belong to values
// of zero are short, and a QR replaces them while it leaves those before them as they are.
Svd polar_svd(const Array& x) {
  const Array polar = polar_factor(x);
  const Eigen pairs = [&] {
    const Array h = product(transpose(polar), x, 0.5);
    return symmetric_eigen(h + transpose(h), true);
  }();
  const Reflectors left = householder_qr(product(polar, pairs.vectors), Packing::lapack);
  const Array signs = snapshot(signs_of(diagonal(left.packed)));
  return {pairs.values, snapshot(scale_columns(form_q(left, x.cols()), signs)), pairs.vectors};
}

}  // namespace fusemat::linalg
