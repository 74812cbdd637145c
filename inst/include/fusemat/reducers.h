// Reductions, in a form that can be split: start, add elements, merge parts, finish.
//
// Base R accumulates in long double. Sums here are compensated and products carry their own
// exponent, so both keep its extra digits and range: the mean of a constant is that constant.
#pragma once

#include "fusemat/scalar.h"

namespace fusemat {

// `squares` is the sum of squares about the mean, of terms that are roughly centred already. It is
// NaN if they were too far off for that to be accurate, or if one is not finite.
enum class Reducer : unsigned char { sum, mean, prod, squares, min, max, which_min, which_max };

struct Accumulator {
  double value;
  double error;  // Sums: what rounding has dropped from `value`.
  double aside;  // Missing terms; for sums also huge ones, scaled down so they cannot overflow.
                 // For squares, the total of the terms.
  Index count;   // Sums: terms removed as NA. Products: a power of two. which_*: the position.
};

// Terms below this cannot overflow a sum of 2^62 of them.
constexpr double huge_term = 0x1p960;
constexpr double huge_scale = 0x1p64;

// Knuth's error-free addition.
FUSEMAT_INLINE void add_exactly(double& value, double& error, double x) {
  const double sum = value + x;
  const double taken = sum - value;
  error += (value - (sum - taken)) + (x - taken);
  value = sum;
}

struct Reduction {
  Reducer reducer;
  bool na_rm;

  FUSEMAT_INLINE bool sums() const { return reducer <= Reducer::mean; }
  FUSEMAT_INLINE bool locates() const { return reducer >= Reducer::which_min; }
  FUSEMAT_INLINE bool minimises() const {
    return reducer == Reducer::min || reducer == Reducer::which_min;
  }

  FUSEMAT_INLINE Accumulator start() const {
    if (sums() || reducer == Reducer::squares) return {0, 0, 0, 0};
    if (reducer == Reducer::prod) return {1, 0, 0, 0};
    return {minimises() ? infinity() : -infinity(), 0, 0, nowhere};
  }

  // Positions count from 0.
  FUSEMAT_INLINE void add(Accumulator& total, double x, Index position) const {
    if (sums() && fabs(x) < huge_term) {
      add_exactly(total.value, total.error, x);
    } else if (reducer == Reducer::squares) {
      add_exactly(total.value, total.error, x * x);
      total.aside += x;
    } else if (is_missing(x)) {
      if (!na_rm) set_aside(total, x);
      if (na_rm && sums()) ++total.count;
    } else if (sums()) {
      set_aside(total, x / huge_scale);
    } else if (reducer == Reducer::prod) {
      multiply(total, x);
    } else {
      compete(total, x, position);
    }
  }

  // A part's floats or ints are summed accurately enough in double without compensation.
  template <class Narrow>
  FUSEMAT_INLINE void add(Accumulator& total, Narrow x, Index position) const {
    if (sums() && is_finite(x)) {
      total.value += x;
    } else {
      add(total, convert<double>(x), position);
    }
  }

  FUSEMAT_INLINE void merge(Accumulator& total, const Accumulator& part) const {
    if (part.aside != 0) set_aside(total, part.aside);
    if (sums() || reducer == Reducer::squares) {
      add_exactly(total.value, total.error, part.value);
      total.error += part.error;
      total.count += part.count;
    } else if (reducer == Reducer::prod) {
      multiply(total, part.value);
      total.count += part.count;
    } else {
      compete(total, part.value, part.count);
    }
  }

  // The result for `terms` elements. Positions come out counted from 1, or NA if there is none.
  FUSEMAT_INLINE double finish(const Accumulator& total, Index terms) const {
    if (locates()) {
      const bool found = total.count != nowhere && !is_missing(total.aside);
      return found ? static_cast<double>(total.count + 1) : na<double>();
    }
    if (is_missing(total.aside)) return total.aside;
    if (reducer == Reducer::prod) {
      constexpr Index beyond = 5000;  // Past any exponent of a double, and within an int.
      const Index power = total.count;
      return ldexp(total.value, static_cast<int>(power > beyond    ? beyond
                                                 : power < -beyond ? -beyond
                                                                   : power));
    }
    if (reducer == Reducer::squares) {
      const double drift = total.aside * (total.aside / static_cast<double>(terms));
      return drift <= total.value * 0.9375 ? total.value - drift + total.error : not_a_number();
    }
    if (!sums()) return total.value;
    if (reducer == Reducer::sum) return total.aside * huge_scale + (total.value + total.error);
    const auto count = static_cast<double>(terms - total.count);
    const double mean = total.value / count;
    const double correction = (fma(-mean, count, total.value) + total.error) / count;
    return total.aside / count * huge_scale + (mean + correction);
  }

 private:
  static constexpr Index nowhere = 0x7FFFFFFFFFFFFFFFLL;

  // NA outranks NaN.
  FUSEMAT_INLINE static void set_aside(Accumulator& total, double x) {
    total.aside = is_na(x) || is_na(total.aside) ? na<double>() : total.aside + x;
  }

  FUSEMAT_INLINE static void multiply(Accumulator& total, double x) {
    const double product = total.value * x;
    if (fabs(product) > 0x1p-500 && fabs(product) < 0x1p500) {
      total.value = product;
      return;
    }
    int left = 0;
    int right = 0;
    total.value = frexp(total.value, &left) * frexp(x, &right);
    if (is_finite(total.value)) total.count += left + right;
  }

  // Ties go to the lowest position.
  FUSEMAT_INLINE void compete(Accumulator& total, double x, Index position) const {
    const bool better = minimises() ? x < total.value : x > total.value;
    if (better || (locates() && x == total.value && position < total.count)) {
      total.value = x;
      if (locates()) total.count = position;
    }
  }
};

}  // namespace fusemat
