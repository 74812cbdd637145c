// The gamma function and its relatives. C's lgamma() is avoided, as it writes to a global.
#pragma once

#include "fusemat/special/coefficients.h"
#include "fusemat/special/half_turns.h"

namespace fusemat::special {

// From here on, the series in Bernoulli numbers below are exact to rounding.
constexpr double asymptotic_from = 10;

// gamma() is finite up to here.
constexpr double gamma_overflows = 171;

FUSEMAT_INLINE bool is_gamma_pole(double x) { return x <= 0 && x == floor(x); }

// lgamma(a) less (a - 1/2) log(a) - a + log(2 pi) / 2, for a > 0.
FUSEMAT_CALL double stirling_error(double a) {
  const double inverse = 1 / (a < 1 ? a + 1 : a);
  const double error = inverse * stirling_fit(inverse);
  return a < 1 ? error + ((a + 0.5) * log_quotient(a + 1, a) - 1) : error;
}

// Its derivative, for a >= asymptotic_from.
FUSEMAT_INLINE double stirling_slope(double a) {
  const double t = 1 / (a * a);
  return t * polynomial(t, -1.0 / 12, 1.0 / 120, -1.0 / 252, 1.0 / 240, -1.0 / 132, 691.0 / 32760,
                        -1.0 / 12);
}

// lgamma(1 + a) for a in [-1/4, 3/2], with all its digits near the zeros at 0 and 1.
FUSEMAT_CALL double log_gamma_1p(double a) { return a * (a - 1) * log_gamma_fit(a) + 0.0; }

FUSEMAT_CALL double log_gamma_positive(double x) {
  if (x < 0.75) return log_gamma_1p(x) - log(x);
  if (x <= 2.5) return log_gamma_1p(x - 1);
  return (x - 0.5) * (log(x) - 1) + (log_root_two_pi - 0.5 + stirling_error(x));
}

FUSEMAT_CALL double log_gamma_anywhere(double x) {
  if (is_gamma_pole(x)) return infinity();
  if (x > -0.25 && x < 0) return log_gamma_1p(x) - log(-x);
  return x > 0 ? log_gamma_positive(x) : log(pi / fabs(x * sin_pi(x))) - log_gamma_positive(-x);
}

FUSEMAT_INLINE double quick_log_gamma(double x) {
#ifdef __CUDA_ARCH__
  if (x > 0) return lgamma(x);  // The host's writes to a global variable.
#endif
  return log_gamma_anywhere(x);
}

FUSEMAT_CALL double log_gamma(double x) { return quick_log_gamma(x); }

FUSEMAT_CALL double gamma_positive(double x) {
  constexpr double longest_product = 50;
  if (x > gamma_overflows + 1) return infinity();
  if (x > longest_product) {
    // Stirling's power is taken in halves, as it overflows before the result does.
    const double root = pow(x, x / 2 - 0.25);
    return root * exp(-x) * root * exp(log_root_two_pi + stirling_error(x));
  }
  // The recurrence keeps factorials exact for as long as a double can hold them.
  const double fraction = x - floor(x);
  double value = exp(log_gamma_1p(fraction));
  for (int k = 1; k + fraction < x; ++k) value *= k + fraction;
  return x < 1 ? value / x : value;
}

FUSEMAT_CALL double gamma_function(double x) {
  if (is_gamma_pole(x)) return not_a_number();
  return x > 0 ? gamma_positive(x) : -pi / sin_pi(x) / gamma_positive(-x) / x;
}

FUSEMAT_CALL double digamma(double x) {
  if (is_gamma_pole(x)) return not_a_number();
  double reflection = 0;
  if (x < 0) {
    reflection = x - floor(x) == 0.5 ? 0 : pi / tan_pi(x);
    x = 1 - x;
  }
  // The recurrence's reciprocals are summed as one fraction, to divide once.
  double top = 0;
  double bottom = 1;
  for (; x < asymptotic_from; x += 1) {
    top = top * x + bottom;
    bottom *= x;
  }
  return log(x) - 0.5 / x + stirling_slope(x) - top / bottom - reflection;
}

FUSEMAT_CALL double trigamma(double x) {
  if (is_gamma_pole(x)) return infinity();
  double a = x < 0 ? 1 - x : x;
  double sum = 0;
  for (; a < asymptotic_from; a += 1) sum += 1 / (a * a);
  const double t = 1 / a;
  const double series = polynomial(t * t, 1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66,
                                   -691.0 / 2730, 7.0 / 6, -3617.0 / 510);
  sum += t * polynomial(t, 1.0, 0.5, series);
  if (x > 0) return sum;
  const double cosecant = pi / sin_pi(x);
  return cosecant * cosecant - sum;
}

// log(x^a gamma(b + a) / gamma(b)) for a <= 1, with an error in proportion to a.
FUSEMAT_CALL double log_rising_power(double x, double b, double a) {
  // Under this, a difference of Stirling errors loses more than the midpoint rule does.
  constexpr double midpoint_below = 1e-4;
  double growth = 0;  // The product of 1 + a / b over the steps, less one.
  for (; b < asymptotic_from; b += 1) growth += a / b * (1 + growth);
  const double correction = a < midpoint_below ? a * stirling_slope(b + a / 2)
                                               : stirling_error(b + a) - stirling_error(b);
  const double step = a / b;
  const double bend = step < epsilon ? 0 : (b + a - 0.5) * log1p(step) - a;
  return a * log(x * b) + bend + correction - log1p(growth);
}

FUSEMAT_CALL double log_beta(double a, double b) {
  const double small = fmin(a, b);
  const double large = fmax(a, b);
  if (small <= 0) return small < 0 ? not_a_number() : infinity();
  if (!is_finite(large)) return -infinity();
  const double sum = a + b;
  if (large <= 2) return log_gamma_positive(a) + log_gamma_positive(b) - log_gamma_positive(sum);
  if (small < 1) return log_gamma_positive(small) - log_rising_power(1, large, small);
  const double ratio = small / large;
  return (small - 0.5) * log(ratio / (1 + ratio)) - large * log1p(ratio) - 0.5 * log(large) +
         (log_root_two_pi + stirling_error(a) + stirling_error(b) - stirling_error(sum));
}

FUSEMAT_CALL double beta_function(double a, double b) {
  const double small = fmin(a, b);
  if (small < 1e-300 || a + b > gamma_overflows) return exp(log_beta(a, b));
  return gamma_positive(fmax(a, b)) / gamma_positive(a + b) * gamma_positive(small);
}

// choose(n, k) as sign * choose(n', k') with n' >= 0 and, for whole n, k' <= n' / 2.
struct Binomial {
  double n, k, sign = 1;
  bool whole;

  FUSEMAT_INLINE Binomial(double top, double bottom) : n(top), k(rint(bottom)) {
    if (n < 0 && k > 0) {
      n = (k - 1) - n;
      sign = is_odd(k) ? -1 : 1;
    }
    // Near zero, n is a factor of the result and must not be rounded away.
    whole = !is_fractional(n) && (k > 1 || n == rint(n));
    if (whole) n = rint(n);
    if (whole && k > 0 && n - k < k) k = n - k;
  }
};

FUSEMAT_CALL double log_choose(double top, double bottom) {
  const Binomial c(top, bottom);
  if (c.k < 2) return c.k < 0 ? -infinity() : c.k == 0 ? 0 : log(c.n);
  if (c.n < c.k - 1) return log_beta(c.n + 1, c.k - c.n) + log(fabs(sin_pi(c.n)) / pi);
  return -log1p(c.n) - log_beta(c.n - c.k + 1, c.k + 1);
}

FUSEMAT_CALL double choose(double top, double bottom) {
  constexpr int longest_product = 30;
  const Binomial c(top, bottom);
  if (c.k < 0) return 0;
  double value = 1;
  if (c.k < longest_product) {
    for (int j = 1; j <= c.k; ++j) {
      // Multiplying first keeps whole numbers whole; dividing first puts off overflow.
      const double factor = c.n - (j - 1);
      value = fabs(value) < 1 / epsilon ? value * factor / j : value * (factor / j);
    }
  } else {
    value = exp(log_choose(top, bottom));
    if (c.n < c.k - 1 && is_odd(c.k - 1 - floor(c.n))) value = -value;
  }
  return c.sign * (c.whole ? rint(value) : value);
}

}  // namespace fusemat::special
