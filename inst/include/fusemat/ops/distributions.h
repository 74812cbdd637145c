// Densities, distribution functions and quantiles. Operands come in base R's order, with scales
// in place of rates, and the last is the code of a special::Form.
#pragma once

#include "fusemat/ops/special.h"
#include "fusemat/special/distributions.h"

namespace fusemat::ops {

using special::Form;

// Most calls leave the scale at 1, and a division costs a GPU as much as ten multiplications.
template <class T>
FUSEMAT_INLINE T unscaled(T x, T scale) {
  return scale == 1 ? x : x / scale;
}

struct NormalDensity : Function<4, 2 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T mean, T sd, T code) {
    const Form form = Form::from(code);
    if (sd < 0) return not_a_number<T>();
    if (!is_finite(sd)) return form.zero<T>();
    if (is_missing(x - mean)) return not_a_number<T>();
    if (sd == 0) return form.spike<T>(x == mean);
    const T z = unscaled(x - mean, sd);
    if (!form.logged) return unscaled(special::normal_density(z), sd);
    return -(T(special::log_root_two_pi) + z / 2 * z + (sd == 1 ? 0 : log(sd)));
  }
};

struct NormalProbability : Function<4, 3 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T mean, T sd, T code) {
    const Form form = Form::from(code);
    const T z = unscaled(form.upper ? mean - x : x - mean, sd);
    if (sd < 0 || !is_finite(z)) {
      return sd < 0 || is_missing(x - mean) ? not_a_number<T>() : form.step<T>(x >= mean);
    }
    return form.logged ? static_cast<T>(special::log_normal_below(z)) : special::normal_below(z);
  }
};

// The quantiles of a symmetric family, from those of its standard member.
template <class Family>
struct SymmetricQuantile : Function<4, 3 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T p, T location, T scale, T code) {
    const Form form = Form::from(code);
    if (p == form.step<T>(false)) return -infinity<T>();
    if (p == form.step<T>(true)) return infinity<T>();
    if (!form.is_probability(p) || scale < 0) return not_a_number<T>();
    if (scale == 0) return location;
    const T z = Family::quantile(p, form.logged);
    return location + scale * (form.upper ? -z : z);
  }
};

struct NormalQuantile : SymmetricQuantile<NormalQuantile> {
  template <class T>
  FUSEMAT_INLINE static T quantile(T p, bool logged) {
    return static_cast<T>(special::normal_quantile(p, logged));
  }
};

struct LogisticQuantile : SymmetricQuantile<LogisticQuantile> {
  template <class T>
  FUSEMAT_INLINE static T quantile(T p, bool logged) {
    return logged ? p - special::log_complement(p) : log(p / (1 - p));
  }
};

struct LogisticDensity : Function<4, 2 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T location, T scale, T code) {
    if (scale <= 0) return not_a_number<T>();
    const T distance = fabs(unscaled(x - location, scale));
    const T odds = exp(-distance);
    const T divisor = scale * (1 + odds) * (1 + odds);
    return Form::from(code).logged ? -(distance + log(divisor)) : odds / divisor;
  }
};

struct LogisticProbability : Function<4, 2 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T location, T scale, T code) {
    const Form form = Form::from(code);
    const T z = unscaled(form.upper ? location - x : x - location, scale);
    if (scale <= 0 || is_missing(z)) return not_a_number<T>();
    const T odds = exp(form.logged ? -fabs(z) : -z);
    return form.logged ? (z < 0 ? z : 0) - log1p(odds) : 1 / (1 + odds);
  }
};

// Op at location 0 and scale 1, in its plain form, without the tests that parameters need.
template <class Op>
struct Standard : Function<1, Op::cost> {
  static constexpr bool spreads_nan = true;
  template <class T>
  FUSEMAT_INLINE static T apply(T x) {
    return Op::apply(x, T(0), T(1), T(0));
  }
};

struct StandardNormalDensity : Standard<NormalDensity> {};
struct StandardNormalProbability : Standard<NormalProbability> {};
struct StandardNormalQuantile : Standard<NormalQuantile> {};
struct StandardLogisticDensity : Standard<LogisticDensity> {};
struct StandardLogisticProbability : Standard<LogisticProbability> {};
struct StandardLogisticQuantile : Standard<LogisticQuantile> {};

// For one df between 1 and 1e15. The logarithm of the density at 0 is most of the general one's
// work.
struct StudentDensityFromPeak : Function<4, 2 * transcendental> {
  static constexpr bool spreads_nan = true;
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T df, T log_peak, T code) {
    const double inverse = 1.0 / df;
    const double size = fabs(x);
    // Where its square might overflow, x is so large that log(1 + x^2) is 2 log(1 + x).
    const bool far = size > 1e100;
    const double decay = log1p(size * (far ? sqrt(inverse) : inverse * size));
    const double logarithm = log_peak - (df + 1.0) * (far ? 1 : 0.5) * decay;
    return static_cast<T>(Form::from(code).logged ? logarithm : exp(logarithm));
  }
};

struct ExponentialDensity : Function<3> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T scale, T code) {
    const Form form = Form::from(code);
    if (scale <= 0) return not_a_number<T>();
    if (x < 0) return form.zero<T>();
    const T z = unscaled(x, scale);
    return form.logged ? -z - log(scale) : unscaled(exp(-z), scale);
  }
};

struct ExponentialProbability : Function<3> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T scale, T code) {
    const Form form = Form::from(code);
    if (scale < 0) return not_a_number<T>();
    if (x <= 0) return form.step<T>(false);
    const T log_upper = -unscaled(x, scale);
    if (form.upper) return form.logged ? log_upper : exp(log_upper);
    return form.logged ? special::log_complement(log_upper) : -expm1(log_upper);
  }
};

struct ExponentialQuantile : Function<3> {
  template <class T>
  FUSEMAT_INLINE static T apply(T p, T scale, T code) {
    const Form form = Form::from(code);
    if (scale < 0 || !form.is_probability(p)) return not_a_number<T>();
    if (p == form.step<T>(false)) return 0;
    if (form.upper) return -scale * (form.logged ? p : log(p));
    return -scale * (form.logged ? special::log_complement(p) : log1p(-p));
  }
};

// Functions in namespace special, which compute in double.
#define FUSEMAT_ONE_PARAMETER(Name, function)                                   \
  struct Name : Function<3, iterative> {                                        \
    template <class T>                                                          \
    FUSEMAT_INLINE static T apply(T x, T parameter, T code) {                   \
      return static_cast<T>(special::function(x, parameter, Form::from(code))); \
    }                                                                           \
  };
#define FUSEMAT_TWO_PARAMETERS(Name, function)                                      \
  struct Name : Function<4, iterative> {                                            \
    template <class T>                                                              \
    FUSEMAT_INLINE static T apply(T x, T first, T second, T code) {                 \
      return static_cast<T>(special::function(x, first, second, Form::from(code))); \
    }                                                                               \
  };
FUSEMAT_ONE_PARAMETER(StudentDensity, t_density)
FUSEMAT_ONE_PARAMETER(StudentProbability, t_probability)
FUSEMAT_ONE_PARAMETER(QuietPoissonDensity, poisson_density)
FUSEMAT_ONE_PARAMETER(PoissonProbability, poisson_probability)
FUSEMAT_TWO_PARAMETERS(GammaDensity, gamma_density)
FUSEMAT_TWO_PARAMETERS(GammaProbability, gamma_probability)
FUSEMAT_TWO_PARAMETERS(BetaDensity, beta_density)
FUSEMAT_TWO_PARAMETERS(BetaProbability, beta_probability)
FUSEMAT_TWO_PARAMETERS(FisherDensity, f_density)
FUSEMAT_TWO_PARAMETERS(FisherProbability, f_probability)
FUSEMAT_TWO_PARAMETERS(QuietBinomialDensity, binomial_density)
FUSEMAT_TWO_PARAMETERS(BinomialProbability, binomial_probability)
#undef FUSEMAT_ONE_PARAMETER
#undef FUSEMAT_TWO_PARAMETERS

struct PoissonDensity : Counting<QuietPoissonDensity, 0> {};
struct BinomialDensity : Counting<QuietBinomialDensity, 0> {};

}  // namespace fusemat::ops
