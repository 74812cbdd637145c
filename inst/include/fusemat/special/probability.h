// How densities and tail probabilities are carried, and turned into the form that was asked for.
#pragma once

#include "fusemat/special/numbers.h"

namespace fusemat::special {

// R's lower.tail and log (or log.p), which travel as one operand: !lower.tail + 2 * log.
struct Form {
  bool upper, logged;

  template <class T>
  FUSEMAT_INLINE static Form from(T code) {
    return {code == 1 || code == 3, code >= 2};
  }
  FUSEMAT_INLINE Form other_tail() const { return {!upper, logged}; }
  template <class T = double>
  FUSEMAT_INLINE T zero() const {
    return logged ? -infinity<T>() : 0;
  }
  template <class T = double>
  FUSEMAT_INLINE T one() const {
    return logged ? 0 : 1;
  }
  // The density of a point mass, at the point or away from it.
  template <class T = double>
  FUSEMAT_INLINE T spike(bool at_point) const {
    return at_point ? infinity<T>() : zero<T>();
  }
  // The probability where all of the mass lies below the quantile, or none does.
  template <class T = double>
  FUSEMAT_INLINE T step(bool all_below) const {
    return all_below != upper ? one<T>() : zero<T>();
  }
  template <class T>
  FUSEMAT_INLINE bool is_probability(T p) const {
    return p >= zero<T>() && p <= one<T>();
  }
};

// factor * exp(exponent), whose logarithm survives where the value underflows.
struct Scaled {
  double exponent, factor;
};

FUSEMAT_CALL Scaled divided(Scaled x, double divisor) {
  if (is_moderate(x.factor / divisor)) return {x.exponent, x.factor / divisor};
  return {x.exponent - log(divisor), x.factor};
}

FUSEMAT_CALL double value_of(Scaled x, bool logged) {
  constexpr double full_precision_from = -708;
  if (!logged && x.exponent > full_precision_from) return x.factor * exp(x.exponent);
  const double logarithm = x.exponent + log(x.factor);
  return logged ? logarithm : exp(logarithm);
}

// One tail of a distribution. Where it is close to 1, its factor is exactly 1.
struct Tail {
  Scaled size;
  bool upper;
};

FUSEMAT_CALL double probability(Tail tail, Form form) {
  if (tail.upper == form.upper) return value_of(tail.size, form.logged);
  if (tail.size.factor == 1) {
    return form.logged ? log_complement(tail.size.exponent) : -expm1(tail.size.exponent);
  }
  const double p = value_of(tail.size, false);
  return form.logged ? log1p(-p) : 1 - p;
}

}  // namespace fusemat::special
