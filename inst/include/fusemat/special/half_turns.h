// Sine, cosine and tangent of pi * x. The argument is reduced exactly, before pi comes in.
#pragma once

#include "fusemat/special/numbers.h"

namespace fusemat::special {

// The same angle, in [-1, 1].
FUSEMAT_INLINE double within_turn(double x) { return x - 2 * rint(x / 2); }

FUSEMAT_CALL double sin_pi(double x) {
  const double angle = within_turn(x);
  return sin(pi * (fabs(angle) > 0.5 ? copysign(1.0, angle) - angle : angle));
}

FUSEMAT_INLINE double cos_pi(double x) { return sin_pi(0.5 - fabs(within_turn(x))); }

FUSEMAT_CALL double tan_pi(double x) {
  const double angle = x - rint(x);
  const double size = fabs(angle);
  if (size == 0.5) return not_a_number();
  if (size == 0.25) return 4 * angle;
  const double slope = tan(pi * (size < 0.25 ? size : 0.5 - size));
  return copysign(size < 0.25 ? slope : 1 / slope, angle);
}

}  // namespace fusemat::special
