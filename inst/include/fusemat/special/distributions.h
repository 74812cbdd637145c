// The distributions that rest on the gamma and beta functions, with base R's answers at the edges
// of their domains. No argument is NA or NaN.
#pragma once

#include "fusemat/special/incomplete.h"

namespace fusemat::special {

FUSEMAT_CALL double gamma_density(double x, double shape, double scale, Form form) {
  if (shape < 0 || scale <= 0) return not_a_number();
  if (x < 0 || shape == 0 || (x == 0 && shape != 1)) return form.spike(x == 0 && shape < 1);
  const double z = x / scale;
  if (z == 0 && shape == 1) return form.logged ? -log(scale) : 1 / scale;
  if (z == 0 || !is_finite(z) || !is_finite(shape)) return form.zero();
  if (shape >= 1) return value_of(divided(poisson_term(shape - 1, z), scale), form.logged);
  return value_of(divided({poisson_term(shape, z).exponent, shape}, x), form.logged);
}

FUSEMAT_CALL double gamma_probability(double x, double shape, double scale, Form form) {
  const double z = x / scale;
  if (shape < 0 || scale <= 0 || is_missing(z)) return not_a_number();
  if (z <= 0 || shape == 0 || !is_finite(z)) return form.step(z > 0);
  if (!is_finite(shape)) return form.step(false);
  return probability(gamma_tail(shape, z), form);
}

// With a shape of 0 or Inf, all of a beta's mass is at this point, or split between 0 and 1.
FUSEMAT_INLINE double beta_limit(double a, double b) { return a == b ? 0.5 : a < b ? 0 : 1; }

FUSEMAT_INLINE bool is_beta_limit(double a, double b) {
  return a == 0 || b == 0 || !is_finite(a) || !is_finite(b);
}

FUSEMAT_CALL double beta_density(double x, double a, double b, Form form) {
  if (a < 0 || b < 0) return not_a_number();
  if (x < 0 || x > 1) return form.zero();
  if (a == 0 && b == 0) return form.spike(x == 0 || x == 1);
  if (is_beta_limit(a, b)) return form.spike(x == beta_limit(a, b));
  if (x == 0 || x == 1) {
    const double near = x == 0 ? a : b;
    return near == 1 ? value_of({0, x == 0 ? b : a}, form.logged) : form.spike(near < 1);
  }
  if (a <= 2 || b <= 2) {
    return value_of({(a - 1) * log(x) + (b - 1) * log1p(-x) - log_beta(a, b), 1}, form.logged);
  }
  const Scaled term = binomial_term(a - 1, b - 1, x);
  return value_of({term.exponent, term.factor * (a + b - 1)}, form.logged);
}

FUSEMAT_CALL double beta_probability(double x, double a, double b, Form form) {
  if (a < 0 || b < 0) return not_a_number();
  if (x <= 0 || x >= 1) return form.step(x >= 1);
  if (a == 0 && b == 0) return value_of({0, 0.5}, form.logged);
  if (is_beta_limit(a, b)) return form.step(x >= beta_limit(a, b));
  return probability(beta_tail({a, b, x, 1 - x}), form);
}

// The beta point whose odds x / y are u v / w. Odds that a double cannot hold are pulled in to
// where the far tail is a pure power, and `shift` is what that took from its logarithm.
struct Odds {
  BetaPoint point;
  double shift;
};

FUSEMAT_CALL Odds at_odds(double a, double b, double u, double v, double w) {
  constexpr double log_limit = 700;
  double odds = u / w * v;
  double shift = 0;
  if (!is_moderate(odds)) {
    const double log_odds = log_quotient(u, w) + log(v);
    const double kept = fmax(-log_limit, fmin(log_odds, log_limit));
    shift = (log_odds < 0 ? a : -b) * (log_odds - kept);
    odds = exp(kept);
  }
  return {{a, b, odds / (1 + odds), 1 / (1 + odds)}, shift};
}

FUSEMAT_INLINE Tail tail_at(const Odds& odds) {
  Tail tail = beta_tail(odds.point);
  tail.size.exponent += odds.shift;
  return tail;
}

FUSEMAT_CALL double t_density(double x, double df, Form form) {
  if (df <= 0) return not_a_number();
  if (!is_finite(df)) return value_of({-x / 2 * x, inverse_root_two_pi}, form.logged);
  const double half = df / 2;
  const double peak =
      half * log1p(1 / df) - 0.5 + stirling_error(half + 0.5) - stirling_error(half);
  const double odds = x / df * x;
  const double decay = is_finite(odds) ? log1p(odds) : 2 * log(fabs(x)) - log(df);
  return value_of({peak - (half + 0.5) * decay, inverse_root_two_pi}, form.logged);
}

FUSEMAT_CALL double t_probability(double x, double df, Form form) {
  if (df <= 0) return not_a_number();
  if (!is_finite(x)) return form.step(x > 0);
  if (x == 0) return value_of({0, 0.5}, form.logged);
  // The normal tail's logarithm is off by about x^4 / (4 df).
  if (df > 1e20 && x * x * (x / df * x) < epsilon) df = infinity();
  if (!is_finite(df)) {
    const double z = form.upper ? -x : x;
    return form.logged ? log_normal_below(z) : normal_below(z);
  }
  // The beta's upper tail is both tails of t together.
  const Tail both = tail_at(at_odds(0.5, df / 2, fabs(x), fabs(x), df));
  const Scaled outer = both.upper ? both.size : Scaled{0, probability(both, {true, false})};
  return probability({{outer.exponent, outer.factor / 2}, x > 0}, form);
}

FUSEMAT_CALL double f_density(double x, double df1, double df2, Form form) {
  if (df1 <= 0 || df2 <= 0) return not_a_number();
  if (x == 0 && df1 == 2) return form.one();
  if (x <= 0 || !is_finite(x)) return form.spike(x == 0 && df1 < 2);
  if (!is_finite(df1) && !is_finite(df2)) return form.spike(x == 1);
  if (!is_finite(df2)) return gamma_density(x, df1 / 2, 2 / df1, form);
  if (!is_finite(df1)) {
    const double mean = df2 / 2 / x;
    if (!is_finite(mean)) return form.zero();
    return value_of(divided(gamma_saddle(df2 / 2, mean).value(), x), form.logged);
  }
  const Odds odds = at_odds(df1 / 2, df2 / 2, df1, x, df2);
  const Scaled density = divided(beta_saddle(odds.point).value(), x);
  return value_of({density.exponent + odds.shift, density.factor}, form.logged);
}

FUSEMAT_CALL double f_probability(double x, double df1, double df2, Form form) {
  if (df1 <= 0 || df2 <= 0) return not_a_number();
  if (x <= 0 || !is_finite(x)) return form.step(x > 0);
  if (!is_finite(df1) && !is_finite(df2)) {
    return x == 1 ? value_of({0, 0.5}, form.logged) : form.step(x > 1);
  }
  if (!is_finite(df2)) return gamma_probability(x * df1, df1 / 2, 2, form);
  if (!is_finite(df1)) return gamma_probability(df2 / x, df2 / 2, 2, form.other_tail());
  return probability(tail_at(at_odds(df1 / 2, df2 / 2, df1, x, df2)), form);
}

FUSEMAT_INLINE bool is_count(double x) { return x >= 0 && is_finite(x) && !is_fractional(x); }

FUSEMAT_INLINE bool is_binomial(double size, double chance) {
  return size >= 0 && !is_fractional(size) && chance >= 0 && chance <= 1;
}

// For few trials the defining product is as accurate as the saddle point, and quicker.
FUSEMAT_INLINE Scaled short_binomial_term(double hits, double misses, double chance) {
  const double fewer = hits < misses ? hits : misses;
  double top = 1;
  double bottom = 1;
  for (double k = 1; k <= fewer; k += 1) {
    top *= hits + misses + 1 - k;
    bottom *= k;
  }
  return {hits * log(chance) + misses * log1p(-chance), top / bottom};
}

FUSEMAT_CALL double binomial_density(double x, double size, double chance, Form form) {
  if (!is_binomial(size, chance)) return not_a_number();
  const double hits = rint(x);
  const double misses = rint(size) - hits;
  if (!is_count(x) || misses < 0) return form.zero();
  if (chance == 0 || chance == 1) {
    return (chance == 0 ? hits : misses) == 0 ? form.one() : form.zero();
  }
  if (!is_finite(size)) return form.zero();
  constexpr double few_trials = 32;
  const bool is_short = size <= few_trials && hits > 0 && misses > 0;
  const Scaled term =
      is_short ? short_binomial_term(hits, misses, chance) : binomial_term(hits, misses, chance);
  return form.logged && term.factor == 1 ? term.exponent : value_of(term, form.logged);
}

FUSEMAT_CALL double binomial_probability(double x, double size, double chance, Form form) {
  if (!is_binomial(size, chance) || !is_finite(size)) return not_a_number();
  const double hits = floor(x + count_tolerance);
  if (x < 0 || hits >= rint(size)) return form.step(x >= 0);
  return beta_probability(chance, hits + 1, rint(size) - hits, form.other_tail());
}

FUSEMAT_CALL double poisson_density(double x, double mean, Form form) {
  if (mean < 0) return not_a_number();
  if (!is_count(x) || !is_finite(mean)) return form.zero();
  if (mean == 0) return rint(x) == 0 ? form.one() : form.zero();
  return value_of(poisson_term(rint(x), mean), form.logged);
}

FUSEMAT_CALL double poisson_probability(double x, double mean, Form form) {
  if (mean < 0) return not_a_number();
  if (x < 0 || !is_finite(x)) return form.step(x >= 0);
  return gamma_probability(mean, floor(x + count_tolerance) + 1, 1, form.other_tail());
}

}  // namespace fusemat::special
