#!/usr/bin/env python3
"""Writes inst/include/fusemat/special/coefficients.h to standard output. Needs mpmath."""

from fractions import Fraction

import mpmath as mp

mp.mp.dps = 60

OPENING = """// Written by tools/coefficients.py, then formatted by clang-format. Do not edit.
#pragma once

#include "fusemat/special/numbers.h"

namespace fusemat::special {
"""


def polynomial(variable, coefficients):
    return f"polynomial({variable}, {', '.join(repr(float(c)) for c in coefficients)})"


def fit(f, low, high, degree):
    """The rational function that meets f at Chebyshev nodes, and its largest relative error."""
    def nodes(n):
        return [low + (high - low) * mp.sinpi(mp.mpf(2 * k + 1) / (4 * n)) ** 2 for k in range(n)]

    points = [(x, f(x)) for x in nodes(2 * degree + 1)]
    rows = [[x**k for k in range(degree + 1)] + [-y * x**k for k in range(1, degree + 1)]
            for x, y in points]
    solution = [mp.mpf(float(c)) for c in mp.lu_solve(mp.matrix(rows), [y for _, y in points])]
    top, bottom = solution[:degree + 1], [1] + solution[degree + 1:]
    error = max(abs(mp.polyval(top[::-1], x) / mp.polyval(bottom[::-1], x) / f(x) - 1)
                for x in nodes(200))
    return top, bottom, error


def print_rational(name, meaning, f, low, high, degree):
    top, bottom, error = fit(f, mp.mpf(low), mp.mpf(high), degree)
    print(f"// {meaning}\n// For x in [{low}, {high}], with a relative error of {float(error):.0e}.")
    print(f"FUSEMAT_INLINE double {name}(double x) {{")
    print(f"  return {polynomial('x', top)} / {polynomial('x', bottom)};\n}}\n")


def stirling(x):
    a = 1 / x
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def log_gamma(x):
    return mp.loggamma(1 + x) / (x * (x - 1))


def normal_centre(x):
    offset = mp.sqrt(mp.mpf(3) / 16 - x)
    return mp.sqrt(2) * mp.erfinv(2 * offset) / offset


def normal_tail(x):
    return mp.sqrt(2) * mp.erfinv(1 - 2 * mp.exp(-(x + 1.5) ** 2))


def interpolate(xs, ys):
    """The coefficients of the polynomial through the points."""
    matrix = mp.matrix([[mp.mpf(x.numerator) ** k / x.denominator**k for k in range(len(xs))]
                        for x in xs])
    solution = mp.lu_solve(matrix, [mp.mpf(y.numerator) / y.denominator for y in ys])
    return [mp.chop(c, 1e-40) for c in solution]


def temme_series(skew, order):
    """Taylor coefficients of eta / w, where w w' = eta (1 + skew w - spread w^2)."""
    spread = (1 - skew**2) / 4
    ratio, square, inverse = [1], [1], [1]  # Of w / eta.
    for k in range(1, order + 1):
        square.append((skew * ratio[k - 1] - (spread * square[k - 2] if k > 1 else 0)) * 2 / (k + 2))
        ratio.append((square[k] - sum(ratio[i] * ratio[k - i] for i in range(1, k))) / 2)
        inverse.append(-sum(ratio[i] * inverse[k - i] for i in range(1, k + 1)))
    return inverse


def print_temme(order):
    print("// Calls add() with the Taylor coefficients of eta / w from the first power on, where")
    print("// w w' = eta (1 + skew w - spread w^2) and skew^2 = 1 - 4 spread.")
    print("template <class Add>")
    print("FUSEMAT_INLINE void temme_coefficients(double skew, double spread, Add add) {")
    for k in range(1, order + 1):
        skews = [Fraction(1, j + 1) for j in range(k // 2 + 1)]
        values = [temme_series(s, k)[k] / s ** (k % 2) for s in skews]
        terms = interpolate([(1 - s**2) / 4 for s in skews], values)
        print(f"  add({'skew * ' * (k % 2)}{polynomial('spread', terms)});")
    print("}\n")


print(OPENING)
print_rational("stirling_fit", "a times the error of Stirling's formula for lgamma(a), at a = 1 / x.",
               stirling, 0, 1, 8)
print_rational("log_gamma_fit", "lgamma(1 + x) / (x (x - 1)).", log_gamma, -0.25, 1.5, 8)
print_rational("normal_centre_fit", "qnorm(1 / 2 + d) / d, at d^2 = 3 / 16 - x.", normal_centre,
               0, 0.1875, 8)
print_rational("normal_tail_fit", "-qnorm(p), at sqrt(-log(p)) = 3 / 2 + x.", normal_tail, 0, 4.5, 9)
print_temme(14)
print("}  // namespace fusemat::special")
