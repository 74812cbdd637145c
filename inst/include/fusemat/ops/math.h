// The members of R's Math group that C's maths library provides.
#pragma once

#include "fusemat/ops/traits.h"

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
FUSEMAT_C_FUNCTION(Exp, Function<1>, exp)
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

}  // namespace fusemat::ops
