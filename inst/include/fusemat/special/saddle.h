// Products of large powers and gamma functions, in the saddle-point form of Loader (2000): the
// large terms cancel on paper, and only Stirling errors and deviances are left to compute.
#pragma once

#include "fusemat/special/gamma.h"
#include "fusemat/special/probability.h"

namespace fusemat::special {

// count * log(count / mean) - excess. The caller knows excess = count - mean more exactly.
FUSEMAT_CALL double deviance(double count, double mean, double excess) {
  const double v = excess / 2 / (count / 2 + mean / 2);
  if (!(fabs(v) < 0.25)) return count * log_quotient(count, mean) - excess;
  // The logarithm is 2 atanh(v).
  const double series = polynomial(v * v, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13,
                                   2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21, 2.0 / 23, 2.0 / 25);
  return v * (excess + count * v * v * series);
}

// The value sqrt(size / (2 pi)) exp(stirling - deviance).
struct Saddle {
  double size, stirling, deviance;

  FUSEMAT_INLINE Scaled value() const {
    return {stirling - deviance, inverse_root_two_pi * sqrt(size)};
  }
  FUSEMAT_INLINE Scaled value_over_size() const {
    return {stirling - deviance, inverse_root_two_pi / sqrt(size)};
  }
};

// x^a exp(-x) / gamma(a).
FUSEMAT_INLINE Saddle gamma_saddle(double a, double x) {
  return {a, -stirling_error(a), deviance(a, x, a - x)};
}

// A point x = 1 - y of the beta distribution with shapes a and b. The smaller of x and y is exact.
struct BetaPoint {
  double a, b, x, y;

  FUSEMAT_INLINE BetaPoint mirrored() const { return {b, a, y, x}; }
  // a - (a + b) x, which cancels near the mean.
  FUSEMAT_INLINE double excess() const {
    const double sum = a + b;
    const double lost = a > b ? b - (sum - a) : a - (sum - b);
    return x < y ? fma(-sum, x, a) - lost * x : fma(sum, y, -b) + lost * y;
  }
};

// x^a y^b / beta(a, b).
FUSEMAT_CALL Saddle beta_saddle(BetaPoint p) {
  const double sum = p.a + p.b;
  const double excess = p.excess();
  return {(p.a > p.b ? p.b : p.a) * ((p.a > p.b ? p.a : p.b) / sum),
          stirling_error(sum) - stirling_error(p.a) - stirling_error(p.b),
          deviance(p.a, sum * p.x, excess) + deviance(p.b, sum * p.y, -excess)};
}

// mean^count exp(-mean) / count!, for any real count >= 0 and a positive, finite mean.
FUSEMAT_CALL Scaled poisson_term(double count, double mean) {
  if (count == 0) return {-mean, 1};
  if (count < 1) return {count * log(mean) - mean - log_gamma_1p(count), 1};
  return gamma_saddle(count, mean).value_over_size();
}

// The binomial probability of real counts of hits and misses, for 0 < chance < 1.
FUSEMAT_INLINE Scaled binomial_term(double hits, double misses, double chance) {
  if (hits == 0) return {misses * log1p(-chance), 1};
  if (misses == 0) return {hits * log(chance), 1};
  return beta_saddle({hits, misses, chance, 1 - chance}).value_over_size();
}

}  // namespace fusemat::special
