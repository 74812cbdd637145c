// Rounding to decimal places and to significant digits.
#pragma once

#include "fusemat/special/numbers.h"

namespace fusemat::special {

constexpr int max_decimal_exponent = 308;

// By squaring, which is exact up to 10^22 and gives the same bits on every card.
FUSEMAT_INLINE double power_of_ten(int exponent) {
  double power = 1;
  double square = 10;
  for (int bits = exponent < 0 ? -exponent : exponent; bits != 0; bits /= 2, square *= square) {
    if (bits % 2 != 0) power *= square;
  }
  return exponent < 0 ? 1 / power : power;
}

// Moves the decimal point, in two steps where the power of ten would overflow.
struct DecimalShift {
  double first, second;

  FUSEMAT_INLINE explicit DecimalShift(int places) {
    const int excess = places > max_decimal_exponent ? places - max_decimal_exponent : 0;
    first = power_of_ten(places - excess);
    second = power_of_ten(excess);
  }
  FUSEMAT_INLINE double up(double x) const { return x * first * second; }
  FUSEMAT_INLINE double down(double x) const {
    return second == 1 ? x / first : x / first / second;
  }
};

// The nearer of the two doubles that stand for x's decimal neighbours, or the even neighbour in a
// tie: the rule that ?Round gives.
FUSEMAT_CALL double round_by_neighbours(double x, double digits) {
  constexpr double digits_per_bit = 0.3010299956639812;
  constexpr int sure_digits = 15;
  const double places = floor(digits + 0.5);
  if (!is_finite(x) || x == 0) return x;
  if (places == 0) return rint(x);
  if (places < -max_decimal_exponent) return 0;
  if (places + (logb(x) + 0.5) * digits_per_bit > sure_digits) return x;
  const DecimalShift shift(static_cast<int>(places));
  const double size = fabs(x);
  const double units = shift.up(size);
  const double below = shift.down(floor(units));
  const double above = shift.down(ceil(units));
  const bool tie = size - below == above - size;
  return copysign((tie ? is_odd(floor(units)) : above - size < size - below) ? above : below, x);
}

// The same, with one division where x is nowhere near a tie.
FUSEMAT_INLINE double round_to_places(double x, double digits) {
  // Without a loop, so that a compiler works it out once for all elements.
  const bool usual = digits >= 0 && digits < 16 && digits == floor(digits);
  const int bits = usual ? static_cast<int>(digits) : 0;
  const double power =
      (bits & 1 ? 1e1 : 1) * (bits & 2 ? 1e2 : 1) * (bits & 4 ? 1e4 : 1) * (bits & 8 ? 1e8 : 1);
  const double units = x * power;
  const double nearest = rint(units);
  if (usual && fabs(units - nearest) + fabs(units) * 0x1p-42 < 0.5) return nearest / power;
  return round_by_neighbours(x, digits);
}

FUSEMAT_CALL double round_to_significant(double x, double digits) {
  constexpr int most_digits = 22;
  const double kept = digits < 1 ? 1 : floor(digits + 0.5);
  if (!is_finite(x) || x == 0 || kept > most_digits) return x;
  const int places = static_cast<int>(kept - 1 - floor(log10(fabs(x))));
  if (places > 0) {
    const DecimalShift shift(places);
    return shift.down(rint(shift.up(x)));
  }
  const double unit = power_of_ten(-places);
  const double rounded = rint(x / unit) * unit;
  return is_finite(rounded) ? rounded : trunc(x / unit) * unit;
}

}  // namespace fusemat::special
