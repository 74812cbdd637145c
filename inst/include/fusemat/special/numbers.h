// Constants and small helpers of the special functions.
#pragma once

#include "fusemat/scalar.h"

namespace fusemat::special {

constexpr double pi = 3.141592653589793;
constexpr double log_two = 0.6931471805599453;
constexpr double root_half = 0.7071067811865476;
constexpr double log_root_two_pi = 0.9189385332046728;
constexpr double inverse_root_two_pi = 0.3989422804014327;
constexpr double epsilon = 0x1p-53;

// Coefficients rise from the constant term. On the host, fma() may be a library call.
template <class... Higher>
FUSEMAT_INLINE double polynomial([[maybe_unused]] double x, double lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest;
  } else {
#ifdef __CUDA_ARCH__
    return fma(polynomial(x, higher...), x, lowest);
#else
    return polynomial(x, higher...) * x + lowest;
#endif
  }
}

FUSEMAT_INLINE bool is_odd(double whole) { return whole != 2 * floor(whole / 2); }

// R takes a number this close to a whole one for a count.
constexpr double count_tolerance = 1e-7;

FUSEMAT_INLINE bool is_fractional(double x) {
  const double distance = fabs(x - rint(x));
  return distance > count_tolerance && distance > count_tolerance * fabs(x);
}

// Positive, and far enough from overflow and underflow to have all its digits.
FUSEMAT_INLINE bool is_moderate(double x) { return x > 1e-300 && x < 1e300; }

FUSEMAT_INLINE double log_quotient(double x, double y) {
  return is_moderate(x / y) ? log(x / y) : log(x) - log(y);
}

// log(1 - exp(x)), for x <= 0.
template <class T>
FUSEMAT_CALL T log_complement(T x) {
  return x > T(-log_two) ? log(-expm1(x)) : log1p(-exp(x));
}

}  // namespace fusemat::special
