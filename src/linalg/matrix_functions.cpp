#include "linalg/matrix_functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/solve.h"
#include "linalg/svd.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// The exponential follows Al-Mohy and Higham, SIAM Journal on Matrix Analysis 31, 2009. Their Padé
// approximant of this degree is exact to rounding while the powers of x grow no faster than this.
constexpr int pade_degree = 13;
constexpr double pade_reach = 4.25;

std::array<double, pade_degree + 1> pade_coefficients() {
  std::array<double, pade_degree + 1> c{1};
  for (int k = 0; k < pade_degree; ++k) {
    c[k + 1] = c[k] * (pade_degree - k) / ((2 * pade_degree - k) * (k + 1));
  }
  return c;
}

int halvings_to(double size, double reach) {
  return size > reach ? static_cast<int>(std::ceil(std::log2(size / reach))) : 0;
}

// Powers of x can be small through cancellation, which their rounding errors do not share. This is
// how often x must be halved for the approximant's first error term to vanish with |x| for x.
int halvings_for_rounding(const Array& x, double one_norm) {
  constexpr int order = 2 * pade_degree + 1;
  const double leading = pade_coefficients().back();
  double log_error = std::log2(leading * leading / order / one_norm / epsilon(x.type()));
  Array sums = constant_like(x, 1);
  Dense growths(x.card(), DType::float64, {order, 1});
  for (int power = 0; power < order; ++power) {
    sums = reduce(magnitude(x) * sums, Sink::each_column, {Reducer::sum, false}, DType::float64);
    const Array largest = reduce(sums, Sink::whole, {Reducer::max, false}, DType::float64);
    store_into(growths.view().block(power, 0, 1, 1), largest);
    sums = sums / largest;
  }
  for (const double largest : download_doubles(std::move(growths).finish())) {
    if (largest == 0) return 0;
    log_error += std::log2(largest);
  }
  return std::max(0, static_cast<int>(std::ceil(log_error / (order - 1))));
}

struct EvenPowers {
  explicit EvenPowers(const Array& x)
      : second(product(x, x)), fourth(product(second, second)), sixth(product(fourth, second)) {}
  Array second, fourth, sixth;
};

Array pade(const Array& x, const EvenPowers& powers) {
  const auto c = pade_coefficients();
  const auto terms = [&](int from) {
    return powers.sixth * c[from + 6] + powers.fourth * c[from + 4] + powers.second * c[from + 2];
  };
  const auto half = [&](int from) {
    return snapshot(product(powers.sixth, terms(from + 6)) + terms(from) +
                    identity(x.card(), x.type(), x.shape()) * c[from]);
  };
  const Array even = half(0);
  const Array odd = product(x, half(1));
  return solve(even - odd, even + odd, 0);
}

}  // namespace

Array pseudo_inverse(const Array& x, double tolerance) {
  const Index count = std::min(x.rows(), x.cols());
  const Svd parts = svd(x, count, count);
  if (is_missing(tolerance)) tolerance = std::sqrt(epsilon(parts.d.type()));
  const Array floor = constant_like(parts.d, tolerance * norm(parts.d, Norm::largest));
  const Array reciprocals = where(apply(Op::Greater, {parts.d, floor}),
                                  constant_like(floor, 1) / parts.d, constant_like(floor, 0));
  return product(scale_columns(parts.v, reciprocals), transpose(parts.u));
}

Array matrix_power(const Array& x, Index power) {
  require_square(x, "x");
  if (power < 0) return matrix_power(inverse(x, na<double>()), -power);
  Array square = as_real(x);
  std::optional<Array> result;
  for (; power > 0; power /= 2) {
    hooks().check_interrupt();
    if (power % 2 == 1) result = result ? product(*result, square) : square;
    if (power > 1) square = product(square, square);
  }
  return result ? *result : identity(x.card(), square.type(), x.shape());
}

Array matrix_exponential(const Array& x) {
  require_square(x, "x");
  const Array real = as_real(x);
  const double one_norm = norm(real, Norm::one);
  if (!is_finite(one_norm)) fail_not_finite("x");
  if (one_norm == 0) return identity(x.card(), real.type(), x.shape());

  // Each needless squaring costs accuracy, so the norms of powers decide, unless they overflow.
  int halvings = halvings_to(one_norm, pade_reach);
  std::optional<EvenPowers> powers(real);
  const double growth = std::max(std::pow(norm(powers->sixth, Norm::one), 1.0 / 6),
                                 std::pow(norm(powers->fourth, Norm::one), 1.0 / 4));
  if (is_finite(growth) && halvings_to(growth, pade_reach) < halvings) {
    halvings = std::min(
        halvings, std::max(halvings_to(growth, pade_reach), halvings_for_rounding(real, one_norm)));
  }
  const Array scaled = real * std::ldexp(1.0, -halvings);
  if (halvings > 0) powers.emplace(scaled);
  Array result = pade(scaled, *powers);
  powers.reset();
  for (int step = 0; step < halvings; ++step) {
    hooks().check_interrupt();
    result = product(result, result);
  }
  return result;
}

}  // namespace fusemat::linalg
