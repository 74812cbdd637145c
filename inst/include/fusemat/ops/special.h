// Rounding, extremes, and the functions of ?Special, ?Trig and ?Log that C's library lacks.
#pragma once

#include "fusemat/ops/traits.h"
#include "fusemat/special/gamma.h"
#include "fusemat/special/rounding.h"

namespace fusemat::ops {

// An operation that is a function in namespace special, computed in double.
#define FUSEMAT_SPECIAL(Name, operand_count, Cost, function) \
  struct Name : Function<operand_count, Cost> {              \
    template <class T, class... Rest>                        \
    FUSEMAT_INLINE static T apply(T x, Rest... rest) {       \
      return static_cast<T>(special::function(x, rest...));  \
    }                                                        \
  };
FUSEMAT_SPECIAL(Round, 2, 2 * transcendental, round_to_places)
FUSEMAT_SPECIAL(Signif, 2, 2 * transcendental, round_to_significant)
FUSEMAT_SPECIAL(CosPi, 1, transcendental, cos_pi)
FUSEMAT_SPECIAL(SinPi, 1, transcendental, sin_pi)
FUSEMAT_SPECIAL(TanPi, 1, transcendental, tan_pi)
FUSEMAT_SPECIAL(Gamma, 1, 3 * transcendental, gamma_function)
FUSEMAT_SPECIAL(LogGamma, 1, 3 * transcendental, quick_log_gamma)
FUSEMAT_SPECIAL(Digamma, 1, 3 * transcendental, digamma)
FUSEMAT_SPECIAL(Trigamma, 1, 3 * transcendental, trigamma)
FUSEMAT_SPECIAL(Beta, 2, iterative, beta_function)
FUSEMAT_SPECIAL(LogBeta, 2, iterative, log_beta)
FUSEMAT_SPECIAL(QuietChoose, 2, iterative, choose)
FUSEMAT_SPECIAL(QuietLogChoose, 2, iterative, log_choose)
#undef FUSEMAT_SPECIAL

// Op, with a warning when the operand at Position, counted from 0, is not a whole number.
template <class Op, int Position>
struct Counting : Op {
  static constexpr bool objects = true;
  template <class... T>
  FUSEMAT_INLINE static Flags objection(T... operands) {
    const double values[] = {operands...};
    return special::is_fractional(values[Position]) ? fractional_count : 0;
  }
};

struct Choose : Counting<QuietChoose, 1> {};
struct LogChoose : Counting<QuietLogChoose, 1> {};

struct LogBase : Function<2, 2 * transcendental> {
  template <class T>
  FUSEMAT_CALL static T apply(T x, T base) {
    if (base != 10 && base != 2) return log(x) / log(base);
    const T value = base == 10 ? log10(x) : log2(x);
    // A GPU's logarithms are not promised to be exact at powers of their base.
    const T whole = rint(value);
    if (value == whole || !(fabs(value - whole) < T(1e-4))) return value;
    const int exponent = static_cast<int>(whole);
    const double power = base == 10 ? special::power_of_ten(exponent) : ldexp(1.0, exponent);
    return x == static_cast<T>(power) ? whole : value;
  }
};

struct Atan2 : Function<2, 2 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T y, T x) {
    return atan2(y, x);
  }
};

// Of two missing operands, R's pmin() and pmax() give the second.
template <bool Largest, bool SkipMissing>
struct ParallelExtreme : Arithmetic<2> {
  static constexpr Missing missing = Missing::own;
  template <class T>
  FUSEMAT_INLINE static T apply(T x, T y) {
    const bool beyond = !is_missing(x) & !is_missing(y) & (Largest ? y > x : y < x);
    return beyond | is_missing(SkipMissing ? x : y) ? y : x;
  }
};

struct Smaller : ParallelExtreme<false, false> {};
struct Larger : ParallelExtreme<true, false> {};
struct SmallerPresent : ParallelExtreme<false, true> {};
struct LargerPresent : ParallelExtreme<true, true> {};

}  // namespace fusemat::ops
