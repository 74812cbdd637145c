#include "linalg/svd.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "linalg/cholesky_qr.h"
#include "linalg/norm.h"
#include "linalg/polar.h"
#include "linalg/product.h"
#include "linalg/qr.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// Tests x v = u d, u' u = I and v' v = I on a random vector, at the accuracy LAPACK reaches.
// Values alone must have the sum of squares that x has.
bool is_accurate(const Array& x, const Svd& parts) {
  const double largest = norm(parts.d, Norm::largest);
  const double rounding = rounding_level(x);
  const Shape pairs{x.cols() - 1, 1};
  if (first_true(apply(Op::Less, {block(parts.d, 0, 0, pairs), block(parts.d, 1, 0, pairs)})) > 0) {
    return false;
  }
  if (parts.u.size() == 0) {
    return std::fabs(norm(parts.d, Norm::frobenius) / norm(x, Norm::frobenius) - 1) <= rounding;
  }
  const Array trial = probes(x.card(), x.type(), parts.d.shape());
  const double tolerance = rounding * norm(trial, Norm::frobenius);
  const Array right = product(parts.v, trial);
  const auto near = [&](const Array& a, const Array& b, double size) {
    return norm(a - b, Norm::frobenius) <= tolerance * size;
  };
  return near(product(x, right), product(parts.u, parts.d * trial), largest) &&
         near(product(transpose(parts.v), right), trial, 1) &&
         near(product(transpose(parts.u), product(parts.u, trial)), trial, 1);
}

// Runs one of the backend's methods on a copy of x. The parts are empty if it fails.
template <class Method>
std::optional<Svd> decompose(const Array& x, bool vectors, const Method& method) {
  Card& card = x.card();
  const Index n = x.cols();
  const Dense copy = writable_copy(x);
  Dense d(card, x.type(), {n, 1});
  Dense u(card, x.type(), {x.rows(), vectors ? n : 0});
  Dense vt(card, x.type(), {vectors ? n : 0, n});
  if (!method(copy.view(), SvdViews{d.view(), u.view(), vt.view()})) return std::nullopt;
  return Svd{std::move(d).finish(), std::move(u).finish(), transpose(std::move(vt).finish())};
}

// The first result of the fast methods that proves accurate. x is not zero.
std::optional<Svd> fast_svd(const Array& x, bool vectors) {
  Card& card = x.card();
  // With a norm near 1 it does not matter whether a perturbation is relative or absolute, which
  // cuSOLVER does not say.
  const double unit = std::ldexp(1.0, -std::ilogb(norm(x, Norm::frobenius)) - 1);
  const auto checked = [&](std::optional<Svd> parts) {
    if (!parts) return parts;
    // Polar methods find the values as eigenvalues, so rounding can take a zero below zero.
    const Array zero = constant_like(parts->d, 0);
    parts->d = snapshot(where(apply(Op::LessEqual, {parts->d, zero}), zero, parts->d * (1 / unit)));
    return is_accurate(x, *parts) ? parts : std::nullopt;
  };
  const auto quick = [&](const View& a, const SvdViews& out) {
    const double perturbation = std::fabs(solver(card).quick_svd(a, out));
    return is_finite(perturbation) &&
           perturbation <= rounding_level(x) * norm(borrow(card, out.values), Norm::largest);
  };
  const bool polar = take_path("polar_svd", is_gpu(card) && x.cols() >= 128);
  // A cross product in float cannot tell a singular matrix from an ordinary one.
  const bool doomed =
      take_path("dependence_test", polar && x.type() == DType::float64) && has_dependent_columns(x);
  if (!doomed && take_path("quick_svd", !is_gpu(card) || x.cols() >= 32)) {
    if (auto parts = checked(decompose(x * unit, vectors, quick))) return parts;
  }
  return polar ? checked(polar_svd(x * unit)) : std::nullopt;
}

// The thin decomposition of a matrix that is not wide, without a QR first.
Svd direct_svd(const Array& x, bool vectors) {
  const double size = finite_size(x, "x");
  const double scale = safe_scale(size, x.type());
  const Array scaled = x * scale;
  std::optional<Svd> parts = size > 0 ? fast_svd(scaled, vectors) : std::nullopt;
  if (!parts) {
    parts = decompose(scaled, vectors, [&](const View& a, const SvdViews& out) {
      return solver(x.card()).gesvd(a, out) == 0;
    });
    // cuSOLVER's has given wrong answers, and no error, at order 19000 (cupy/cupy#7611).
    const bool doubtful = take_path("check_gesvd", is_gpu(x.card()) && x.size() >= Index(1) << 28);
    if (parts && size > 0 && doubtful && !is_accurate(scaled, *parts)) parts.reset();
  }
  if (!parts) fail(convergence_error, "the singular value decomposition did not converge");
  return {parts->d * (1 / scale), parts->u, parts->v};
}

Array first_columns(const Array& x, Index count) { return block(x, 0, 0, {x.rows(), count}); }

// x = q r, and the decomposition of r.
Svd svd_after_qr(const Array& x, Index nu, bool vectors) {
  const Index n = x.cols();
  if (const auto factors = nu <= n ? cholesky_qr(x) : std::nullopt) {
    Svd parts = direct_svd(factors->r, vectors);
    parts.u = product(factors->basis, product(factors->correction, first_columns(parts.u, nu)));
    return parts;
  }
  // R's elements can overflow where those of x do not.
  const double scale = safe_scale(finite_size(x, "x"), x.type());
  const Reflectors q = householder_qr(x * scale, Packing::lapack);
  Svd parts = direct_svd(snapshot(r_factor(q.packed, n)), vectors);
  Dense u = writable_copy(identity(x.card(), x.type(), {x.rows(), nu}));
  if (const Index kept = std::min(nu, n); kept > 0) {
    store_into(u.view().block(0, 0, n, kept), first_columns(parts.u, kept));
  }
  apply_reflectors(q, false, u.view());
  return {parts.d * (1 / scale), std::move(u).finish(), parts.v};
}

}  // namespace

Svd svd(const Array& x, Index nu, Index nv) {
  const Index m = x.rows();
  const Index n = x.cols();
  if (nu < 0 || nu > m || nv < 0 || nv > n) {
    fail(Error::argument, "'nu' and 'nv' must lie between 0 and the numbers of rows and columns");
  }
  if (m < n) {
    const Svd parts = svd(transpose(x), nv, nu);
    return {parts.d, parts.v, parts.u};
  }
  const Array real = as_real(x);
  if (n == 0) {
    return {real.reshaped({0, 1}), identity(x.card(), real.type(), {m, nu}), real.reshaped({0, 0})};
  }
  const bool vectors = nu > 0 || nv > 0;
  // On the host LAPACK starts with a QR itself, so ours pays only as a Cholesky QR or for few u.
  const bool pays = m >= 2 * n && (is_gpu(x.card()) || x.size() >= 1 << 17);
  const Svd parts = nu > n || (m > n && take_path("svd_after_qr", pays))
                        ? svd_after_qr(real, nu, vectors)
                        : direct_svd(real, vectors);
  return {parts.d, first_columns(parts.u, nu), first_columns(parts.v, nv)};
}

}  // namespace fusemat::linalg
