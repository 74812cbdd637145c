// Tails of the gamma and beta distributions. The gamma is the beta's limit as b grows with b x
// fixed, so they share three methods, none of which takes more steps as the shapes grow.
#pragma once

#include "fusemat/special/normal.h"
#include "fusemat/special/saddle.h"

namespace fusemat::special {

// No series or fraction comes near this in the region where it is used.
constexpr int max_terms = 200;

// Near the mean of large shapes, where the fractions crawl. Up to four standard deviations from a
// size of 100, the expansion's last term is under rounding.
FUSEMAT_INLINE bool suits_expansion(const Saddle& saddle) {
  return saddle.size >= 100 && saddle.deviance <= 8;
}

// Temme's uniform expansion of the tail away from the mean. With deviance = size * eta^2 / 2, the
// density is a normal one in eta times a power series, which is integrated term by term.
// `skew` is (b - a) / (a + b) for the upper tail, and its negative for the lower.
FUSEMAT_CALL Scaled tail_by_expansion(Saddle saddle, double skew) {
  const double z = sqrt(2 * saddle.deviance);
  const double variance = 1 / saddle.size;
  double power = sqrt(variance);
  const double eta = z * power;
  double earlier = mills_ratio(z);
  double moment = power;
  double sum = earlier;
  int order = 0;
  temme_coefficients(skew, (1 - skew * skew) / 4, [&](double coefficient) {
    sum += coefficient * moment;
    power *= eta;
    const double next = power + ++order * variance * earlier;
    earlier = moment;
    moment = next;
  });
  return {saddle.stirling - saddle.deviance, inverse_root_two_pi * sum};
}

// For a small shape, where the lower tail may be close to 1, and the upper fraction is slow.
FUSEMAT_INLINE bool suits_series(double a, double x, double bx) {
  return a < 1 && x < 0.3 && bx < 2.5;
}

// The lower tail, from the power series of the integrand. `log_power` is a log(x) plus
// log(gamma(a + b) / gamma(b)). Every part vanishes with a, so the complement keeps its digits.
FUSEMAT_CALL Scaled tail_by_series(double log_power, double a, double x, double bx) {
  double term = 1;
  double sum = 0;
  for (int n = 1; n < max_terms; ++n) {
    term *= x - bx / n;
    sum += term / (a + n);
    if (fabs(term) <= epsilon * fabs(sum)) break;
  }
  return {log_power - log_gamma_1p(a) + log1p(a * sum), 1};
}

// Sums first + n1 / (d1 + n2 / (d2 + ...)) by Steed's method, at one division a step.
struct Fraction {
  double value, change = -1, inverse = 0;

  // False once the value has settled.
  FUSEMAT_INLINE bool extend(double numerator, double denominator) {
    const double carried = numerator * inverse;
    const bool first = inverse == 0;
    inverse = 1 / (denominator + carried);
    change *= -(first ? numerator : carried) * inverse;
    value += change;
    return fabs(change) > epsilon * fabs(value);
  }
};

// The saddle's value over the lower tail, for x < (a + 1) / (a + b + 2): the even part of the
// classical fraction, which DiDonato and Morris (1992) put in terms of the excess.
FUSEMAT_CALL double lower_fraction(double a, double x, double y, double bx, double excess) {
  double inverse = 1 / (a + 1);
  Fraction fraction{a * inverse * (excess + 1)};
  for (int m = 1; m < max_terms; ++m) {
    const double falling = m * (bx - m * x);
    const double rising = a + (m - 1);
    const double numerator = rising * inverse * ((bx + rising * x) * inverse) * falling;
    const double partial = m + falling * inverse;
    inverse = 1 / (a + (2 * m + 1));
    if (!fraction.extend(numerator, partial + (a + m) * inverse * (excess + 1 + m * (1 + y))))
      break;
  }
  return fraction.value;
}

// The saddle's value over the gamma's upper tail, for x >= a + 1: Legendre's fraction.
FUSEMAT_INLINE double upper_gamma_fraction(double a, double x) {
  Fraction fraction{x - a + 1};
  for (int m = 1; m < max_terms; ++m) {
    if (!fraction.extend(m * (a - m), x - a + (2 * m + 1))) break;
  }
  return fraction.value;
}

// For positive, finite a and x.
FUSEMAT_CALL Tail gamma_tail(double a, double x) {
  if (suits_series(a, 0, x)) return {tail_by_series(a * log(x), a, 0, x), false};
  const Saddle saddle = gamma_saddle(a, x);
  if (suits_expansion(saddle)) return {tail_by_expansion(saddle, x > a ? 1 : -1), x > a};
  const bool upper = x - a >= 1;
  const double fraction = upper ? upper_gamma_fraction(a, x) : lower_fraction(a, 0, 1, x, a - x);
  return {divided(saddle.value(), fraction), upper};
}

// For positive, finite shapes and positive x and y.
FUSEMAT_CALL Tail beta_tail(BetaPoint p) {
  constexpr double always_series_below = 0.25;
  const bool upper = !suits_series(p.a, p.x, p.b * p.x) &&
                     (suits_series(p.b, p.y, p.a * p.y) || p.excess() < p.x - p.y);
  if (upper) p = p.mirrored();
  const double bx = p.b * p.x;
  if (p.a < always_series_below || suits_series(p.a, p.x, bx)) {
    return {tail_by_series(log_rising_power(p.x, p.b, p.a), p.a, p.x, bx), upper};
  }
  const double excess = p.excess();
  const Saddle saddle = beta_saddle(p);
  if (suits_expansion(saddle)) {
    const double skew = (p.b - p.a) / (p.a + p.b);
    return {tail_by_expansion(saddle, excess < 0 ? skew : -skew), upper != (excess < 0)};
  }
  return {divided(saddle.value(), lower_fraction(p.a, p.x, p.y, bx, excess)), upper};
}

}  // namespace fusemat::special
