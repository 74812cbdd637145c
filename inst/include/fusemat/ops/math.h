// The members of R's Math group that C's maths library provides.
#pragma once

#include "fusemat/ops/traits.h"
#include "fusemat/special/numbers.h"

namespace fusemat::ops {

#define FUSEMAT_C_FUNCTION(Name, Base, function) \
  struct Name : Base {                           \
    static constexpr bool spreads_nan = true;    \
    template <class T>                           \
    FUSEMAT_INLINE static T apply(T x) {         \
      return function(x);                        \
    }                                            \
  };
FUSEMAT_C_FUNCTION(Floor, RealArithmetic<1>, floor)
FUSEMAT_C_FUNCTION(Ceiling, RealArithmetic<1>, ceil)
FUSEMAT_C_FUNCTION(Trunc, RealArithmetic<1>, trunc)
FUSEMAT_C_FUNCTION(Sqrt, Function<1>, sqrt)
FUSEMAT_C_FUNCTION(Expm1, Function<1>, expm1)
FUSEMAT_C_FUNCTION(Log, Function<1>, log)
FUSEMAT_C_FUNCTION(Log2, Function<1>, log2)
FUSEMAT_C_FUNCTION(Log10, Function<1>, log10)
FUSEMAT_C_FUNCTION(Log1p, Function<1>, log1p)
FUSEMAT_C_FUNCTION(Cos, Function<1>, cos)
FUSEMAT_C_FUNCTION(Sin, Function<1>, sin)
FUSEMAT_C_FUNCTION(Tan, Function<1>, tan)
FUSEMAT_C_FUNCTION(Acos, Function<1>, acos)
FUSEMAT_C_FUNCTION(Asin, Function<1>, asin)
FUSEMAT_C_FUNCTION(Atan, Function<1>, atan)
FUSEMAT_C_FUNCTION(Cosh, Function<1>, cosh)
FUSEMAT_C_FUNCTION(Sinh, Function<1>, sinh)
FUSEMAT_C_FUNCTION(Tanh, Function<1>, tanh)
FUSEMAT_C_FUNCTION(Acosh, Function<1>, acosh)
FUSEMAT_C_FUNCTION(Asinh, Function<1>, asinh)
FUSEMAT_C_FUNCTION(Atanh, Function<1>, atanh)
#undef FUSEMAT_C_FUNCTION

struct Exp : Function<1> {
  static constexpr bool spreads_nan = true;
  template <class T>
  FUSEMAT_INLINE static T apply(T x) {
#ifdef __CUDA_ARCH__
    if constexpr (same_type<T, double>) {
      bool doubt = false;
      const double value = unbranched(doubt, x);
      return doubt ? exp(x) : value;
    } else
#endif
      return exp(x);
  }

  // exp(x) within one unit in the last place, or a doubt. CUDA's own has a branch, which keeps a
  // thread from working on several cells at once.
  FUSEMAT_INLINE static double unbranched(bool& doubt, double x) {
    constexpr double rounder = 0x1.8p52;
    const double shifted = fma(x, 1.4426950408889634, rounder);
    const double power = shifted - rounder;
    const double high = fma(power, -0.6931471805599453, x);
    const double low = power * -2.3190468138462996e-17;
    const double r = high + low;
    // Chebyshev's fit to (exp(r) - 1 - r) / r^2 for |r| up to log(2) / 2.
    const double rest = special::polynomial(
        r, 0.5000000000000001, 0.16666666666666669, 0.04166666666662413, 0.008333333333330062,
        0.0013888888917213717, 0.00019841269863053618, 2.4801521295954376e-05,
        2.7557268459997064e-06, 2.7620088445409746e-07, 2.510038549551032e-08);
    const double near_one = 1 + (high + fma(r * r, rest, low));
    const bool vanishes = x < -746;
    const auto unsigned_top = static_cast<unsigned>(to_word(x) >> 32) << 1;
    constexpr unsigned top_of_708 = 0x40862000U << 1;
    doubt |= !vanishes & (unsigned_top >= top_of_708);
    return vanishes ? 0 : from_word<double>(to_word(near_one) + (to_word(shifted) << 52));
  }
};

}  // namespace fusemat::ops
