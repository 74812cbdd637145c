// R's Arith group, and the other operations that keep integers whole.
#pragma once

#include "fusemat/ops/traits.h"

namespace fusemat::ops {

// Integers are combined in 64 bits, and narrow() turns an overflow into NA.
template <class T>
FUSEMAT_INLINE auto widen(T x) {
  if constexpr (same_type<T, int>) {
    return static_cast<Index>(x);
  } else {
    return x;
  }
}

template <class T>
FUSEMAT_INLINE auto narrow(T x) {
  if constexpr (same_type<T, Index>) {
    return x > max_int || x < -max_int ? na<int>() : static_cast<int>(x);
  } else {
    return x;
  }
}

template <int N>
struct Overflowing : Arithmetic<N> {
  static constexpr Flags warning = integer_overflow;
  static constexpr bool spreads_nan = true;
};

struct Add : Overflowing<2> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T y) {
    return narrow(widen(x) + y);
  }
};

struct Subtract : Overflowing<2> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T y) {
    return narrow(widen(x) - y);
  }
};

struct Multiply : Overflowing<2> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T y) {
    return narrow(widen(x) * y);
  }
};

struct Divide : RealArithmetic<2> {
  static constexpr int cost = 4;
  static constexpr bool spreads_nan = true;
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T y) {
    return x / y;
  }

  // x / y, NaN or a doubt, for a y that many cells share, so that its reciprocal is taken once. One
  // correction gives the correctly rounded quotient unless a step overflows or underflows
  // (Brisebarre, Muller and Raina, 2004).
  FUSEMAT_INLINE static double by_shared(bool& doubt, double x, double y) {
    const double reciprocal = is_moderate(y) ? 1 / y : not_a_number();
    const double quotient = x * reciprocal;
    // An overflow ends in NaN by itself. Zero wraps round to the top.
    doubt |= (to_word(x) << 1) - 1 < to_word(0x1p-500) << 1;
    return copysign(fma(fma(-quotient, y, x), reciprocal, quotient), quotient);
  }

  // Between 2^-400 and 2^400 in size.
  FUSEMAT_INLINE static bool is_moderate(double x) {
    const auto unsigned_top = static_cast<unsigned>(to_word(x) >> 32) << 1;
    return unsigned_top - ((1023U - 400) << 21) < 800U << 21;
  }
};

struct Square : RealArithmetic<1> {
  static constexpr bool spreads_nan = true;
  template <class T>
  FUSEMAT_INLINE static T apply(T x) {
    return x * x;
  }
};

struct Power : RealArithmetic<2> {
  static constexpr Missing missing = Missing::own;  // 1^NA and NA^0 are 1.
  static constexpr int cost = 3 * transcendental;
  template <class T>
  FUSEMAT_CALL static T apply(T x, T y) {
    if (x == 1 || y == 0) return 1;
    if (is_missing(x)) return x;
    if (is_missing(y)) return y;
    if (y == 2) return x * x;
    // Unlike C, R ignores the sign of a zero base, and has no value for a negative base unless
    // the exponent is a finite whole number.
    if (x == 0) return y > 0 ? 0 : infinity<T>();
    const bool whole_exponent = is_finite(y) && y == floor(y);
    if (x < 0 && !whole_exponent) return not_a_number<T>();
    if (!is_finite(x) && y < 0) return 0;
    // A GPU's pow() may be two units in the last place off, which would show in whole numbers
    // and in powers of two.
    int exponent = 0;
    if (whole_exponent && fabs(y) < 2200 && frexp(static_cast<double>(x), &exponent) == 0.5)
      return static_cast<T>(ldexp(1.0, (exponent - 1) * static_cast<int>(y)));
    const double power = pow(static_cast<double>(x), static_cast<double>(y));
    return static_cast<T>(whole_exponent && y > 0 && x == floor(x) ? rint(power) : power);
  }
};

template <class T>
constexpr T all_whole = same_type<T, float> ? 0x1p23 : 0x1p52;

// The remainder has the divisor's sign.
struct Modulo : Arithmetic<2> {
  static constexpr Missing missing = Missing::guarded;
  static constexpr int cost = transcendental;
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T y) {
    T rest;
    if constexpr (same_type<T, int>) {
      if (y == 0) return na<int>();
      rest = x % y;
    } else {
      // A quotient that has rounded up to a whole number leaves a rest of the wrong sign.
      const T quotient = x / y;
      const bool direct = fabs(quotient) < all_whole<T> && is_finite(y);
      rest = direct ? fma(-floor(quotient), y, x) : fmod(x, y);
    }
    if (rest == 0) return 0;
    return (rest < 0) != (y < 0) ? rest + y : rest;
  }
};

struct FloorDivide : Modulo {
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T y) {
    if constexpr (same_type<T, int>) {
      if (y == 0) return na<int>();
      return x / y - (x % y != 0 && (x < 0) != (y < 0));
    } else {
      const T quotient = x / y;
      if (!(fabs(quotient) < all_whole<T>)) return quotient;
      if (fabs(x) < fabs(y)) return x != 0 && (x < 0) != (y < 0) ? -1 : 0;
      // The division may have rounded up to a whole number; the exact remainder tells.
      const T whole = floor(quotient);
      const T rest = fma(-whole, y, x);
      return rest != 0 && (rest < 0) != (y < 0) ? whole - 1 : whole;
    }
  }
};

struct Negate : Arithmetic<1> {
  static constexpr bool spreads_nan = true;
  template <class T>
  FUSEMAT_INLINE static T apply(T x) {
    return static_cast<T>(-widen(x));
  }
};

struct Abs : Arithmetic<1> {
  static constexpr bool spreads_nan = true;
  template <class T>
  FUSEMAT_INLINE static T apply(T x) {
    if constexpr (same_type<T, int>) {
      return x < 0 ? Negate::apply(x) : x;
    } else {
      return fabs(x);
    }
  }
};

struct Sign : RealArithmetic<1> {
  template <class T>
  FUSEMAT_INLINE static T apply(T x) {
    return (x > 0 ? T(1) : T(0)) - (x < 0 ? T(1) : T(0));
  }
};

}  // namespace fusemat::ops
