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

#ifdef __CUDACC__
// 2^(j / 8), and what rounding took from it.
static __device__ const double2 eighths_of_two[8] = {{1.0, 0.0},
                                                     {1.0905077326652577, -3.046782079812471e-17},
                                                     {1.189207115002721, 3.982015231465646e-17},
                                                     {1.2968395546510096, 2.5382502794888315e-17},
                                                     {1.4142135623730951, -9.667293313452913e-17},
                                                     {1.5422108254079407, 7.949834809697621e-17},
                                                     {1.681792830507429, 8.199010020581497e-17},
                                                     {1.8340080864093424, 3.283107224245627e-17}};
#endif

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

#ifdef __CUDACC__
  // exp(x) within 0.7 units in the last place, or a doubt. CUDA's own has a branch, which keeps a
  // thread from working on several cells at once.
  __device__ __forceinline__ static double unbranched(bool& doubt, double x) {
    constexpr double rounder = 0x1.8p52;
    const double shifted = fma(x, 11.541560327111707, rounder);
    const double count = shifted - rounder;
    const int eighths = __double2loint(shifted);
    const double2 base = __ldg(eighths_of_two + (eighths & 7));
    const double r = fma(count, -2.8988085173078744e-18, fma(count, -0.08664339756999316, x));
    // Chebyshev's fit to (exp(r) - 1 - r) / r^2 for |r| up to log(2) / 16.
    const double rest =
        special::polynomial(r, 0.5000000000000051, 0.16666666666666724, 0.0416666666175068,
                            0.008333333327871156, 0.0013889587247893672, 0.0001984204579240919);
    const double value = base.x + fma(base.x, fma(r * r, rest, r), base.y);
    const bool vanishes = x < -746;
    constexpr unsigned top_of_708 = 0x40862000U;
    doubt |= !vanishes & ((__double2hiint(x) & 0x7FFFFFFFU) >= top_of_708);
    const int top = __double2hiint(value) + static_cast<int>((eighths & ~7U) << 17);
    return vanishes ? 0 : __hiloint2double(top, __double2loint(value));
  }
#endif
};

}  // namespace fusemat::ops
