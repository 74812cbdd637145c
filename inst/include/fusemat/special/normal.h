// The standard normal distribution.
#pragma once

#include "fusemat/special/coefficients.h"
#include "fusemat/special/probability.h"

namespace fusemat::special {

// Beyond this, the rounding of z^2 or z / sqrt(2) would cost several bits.
constexpr int normal_far = 4;

template <class T>
FUSEMAT_INLINE T normal_density(T z) {
  constexpr int all_underflow = 1500;
  const T square = z * z;
  const T density = T(inverse_root_two_pi) * exp(-square / 2);
  const bool is_far = square > normal_far * normal_far && square < all_underflow;
  return is_far ? density - density * fma(z, z, -square) / 2 : density;
}

template <class T>
FUSEMAT_INLINE T normal_below(T z) {
#ifdef __CUDA_ARCH__
  if constexpr (same_type<T, float>) {
    return normcdff(z);
  } else {
    return normcdf(z);
  }
#else
  constexpr double root_half_rest = -4.833646656726457e-17;
  const double depth = -z;
  const double t = depth * root_half;
  const double p = erfc(t) / 2;
  if (depth < normal_far || p == 0) return static_cast<T>(p);
  const double lost = fma(depth, root_half, -t) + depth * root_half_rest;
  return static_cast<T>(p - p * 2 * t * lost);
#endif
}

// The upper tail over the density, for z >= 0.
FUSEMAT_CALL double mills_ratio(double z) {
  constexpr double series_from = 30;
  if (z < series_from) return normal_below(-z) / normal_density(z);
  return polynomial(1 / (z * z), 1, -1, 3, -15, 105, -945, 10395, -135135) / z;
}

FUSEMAT_CALL double log_normal_below(double z) {
  constexpr double underflows_from = -37;
  if (z < underflows_from) return -z / 2 * z - log_root_two_pi + log(mills_ratio(-z));
  const double tail = normal_below(-fabs(z));
  return z > 0 ? log1p(-tail) : log(tail);
}

// The z whose upper tail has the logarithm -depth, for depth >= 9 / 4.
FUSEMAT_CALL double normal_tail_quantile(double depth) {
  constexpr double fitted_to = 6;
  const double root = sqrt(depth);
  if (root <= fitted_to) return normal_tail_fit(root - 1.5);
  if (depth > 1e20) return root / root_half;
  // Newton's method on the tail's logarithm, from the first terms of its expansion.
  double z = sqrt(2 * (depth - log(root / root_half) - log_root_two_pi));
  for (int step = 0; step < 3; ++step) {
    const double ratio = mills_ratio(z);
    z += ratio * (depth - z / 2 * z - log_root_two_pi + log(ratio));
  }
  return z;
}

// For p, or exp(p), strictly between 0 and 1.
FUSEMAT_INLINE double normal_quantile(double p, bool logged) {
#ifdef __CUDA_ARCH__
  if (!logged) return normcdfinv(p);  // It seldom branches, which matters more there.
#endif
  constexpr double log_two_rest = 2.3190468138462996e-17;
  const double offset = logged ? expm1(p + log_two + log_two_rest) / 2 : p - 0.5;
  const double inside = 0.1875 - offset * offset;
  if (inside >= 0) return offset * normal_centre_fit(inside);
  const double log_tail = logged ? (offset < 0 ? p : log_complement(p)) : log(fmin(p, 1 - p));
  return copysign(normal_tail_quantile(-log_tail), offset);
}

}  // namespace fusemat::special
