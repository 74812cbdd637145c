// What a distance is, and how far its quick estimates can be off. Read by the host compiler and
// nvcc.
#pragma once

#include "backend/view.h"

namespace fusemat {

enum class Metric : unsigned char { euclidean, manhattan, maximum, minkowski };

struct Measure {
  Metric metric = Metric::euclidean;
  double power = 2;  // Minkowski's.
  bool root = true;  // False leaves a Euclidean distance squared.

  FUSEMAT_INLINE bool takes_square_root() const { return metric == Metric::euclidean && root; }
};

// One row of a matrix, in either layout.
template <class T>
struct Point {
  const T* data;
  Index step;

  FUSEMAT_INLINE double operator[](Index k) const { return data[k * step]; }
};

template <class T>
FUSEMAT_INLINE Point<T> point_at(const View& points, Index row, bool transposed = false) {
  const T* data = static_cast<const T*>(points.data);
  return transposed ? Point<T>{data + row * points.ld, 1} : Point<T>{data + row, points.ld};
}

// Small whole powers by multiplication, which is many times quicker than pow().
FUSEMAT_CALL double raised(double x, double power) {
  if (power > 8 || power != floor(power)) return pow(x, power);
  double result = x;
  for (int left = static_cast<int>(power); left > 1; --left) result *= x;
  return result;
}

// The total with one more difference, which is not missing. A maximum ignores one that is.
template <Metric metric, class T>
FUSEMAT_INLINE T with_gap(T total, T gap, [[maybe_unused]] double power = 0) {
  if constexpr (metric == Metric::euclidean) return total + gap * gap;
  if constexpr (metric == Metric::manhattan) return total + fabs(gap);
  if constexpr (metric == Metric::maximum) return fabs(gap) > total ? fabs(gap) : total;
  if constexpr (metric == Metric::minkowski) return total + raised(fabs(gap), power);
}

// A sum over the columns that are present, scaled up to all of them.
FUSEMAT_INLINE double completed(double total, int present, int width) {
  if (present == width) return total;
  return present == 0 ? na<double>() : total / (static_cast<double>(present) / width);
}

// The definition, with stats::dist()'s rules: a column whose difference is missing is left out, and
// the sum is scaled up for it. It works in double, column after column, on every card.
class Tally {
 public:
  // Adds the differences gap(0) ... gap(count - 1).
  template <class Gap>
  FUSEMAT_INLINE void add(const Measure& measure, int count, const Gap& gap) {
    switch (measure.metric) {
      case Metric::euclidean: return add_by<Metric::euclidean>(measure, count, gap);
      case Metric::manhattan: return add_by<Metric::manhattan>(measure, count, gap);
      case Metric::maximum: return add_by<Metric::maximum>(measure, count, gap);
      default: return add_by<Metric::minkowski>(measure, count, gap);
    }
  }

  FUSEMAT_INLINE double distance(const Measure& measure, int width) const {
    if (present_ == 0) return na<double>();
    if (measure.metric == Metric::maximum) return total_;
    const double total = completed(total_, present_, width);
    if (measure.metric == Metric::minkowski) return raised(total, 1 / measure.power);
    return measure.takes_square_root() ? sqrt(total) : total;
  }

 private:
  template <Metric metric, class Gap>
  FUSEMAT_INLINE void add_by(const Measure& measure, int count, const Gap& gap) {
#ifdef __CUDA_ARCH__
#pragma unroll(metric == Metric::minkowski ? 1 : 8)
#endif
    for (int k = 0; k < count; ++k) {
      const double next = gap(k);
      present_ += is_missing(next) ? 0 : 1;
      total_ = with_gap<metric>(total_, is_missing(next) ? 0 : next, measure.power);
    }
  }

  double total_ = 0;
  int present_ = 0;
};

template <class T>
FUSEMAT_INLINE double exact_distance(const Measure& measure, Point<T> x, Point<T> y, int width) {
  Tally tally;
  tally.add(measure, width, [&](int k) { return x[k] - y[k]; });
  return tally.distance(measure, width);
}

// A sum over `width` columns in T, before any root, that no pair within `distance` can exceed.
template <class T>
FUSEMAT_INLINE T largest_total(const Measure& measure, double distance, Index width) {
  constexpr double rounding = same_type<T, float> ? 0x1p-22 : 0x1p-50;
  constexpr double underflow = same_type<T, float> ? 0x1p-126 : 0x1p-1022;
  const double total = measure.takes_square_root() ? distance * distance : distance;
  const auto terms = static_cast<double>(width + 8);
  return static_cast<T>(total * (1 + terms * rounding) + terms * underflow);
}

constexpr double least_uncancelled = 1.0 / 16;

// |x|^2 + |y|^2 - 2 x'y, or NaN if more than four bits cancel or it is near the ends of the range.
FUSEMAT_INLINE double square_from_product(double norms, double product) {
  const double square = norms - 2 * product;
  return square >= norms * least_uncancelled && norms > 0x1p-900 && norms < 0x1p900
             ? square
             : not_a_number();
}

// The bounds of a screen. With a and b a query and a reference less the centre, rounded to float,
// the squared distance lies within error * (|a|^2 + |b|^2) of the computed |a|^2 + |b|^2 - 2 a'b.
//
// A factor may be cut to two bfloat16 terms, which leaves 2^-16 of it, and the product of the small
// terms dropped: 3 * 2^-16 in all. A tensor core truncates, losing at most 18 * 2^-23 of the sum in
// each of the 3 * width / 16 steps, and the norms lose width * 2^-24. The rest of the allowance
// covers the few other roundings.
class ScreenBounds {
 public:
  explicit ScreenBounds(Index width)
      : error_(0x1p-14F + static_cast<float>(width + 16) * 0x1p-21F) {}

  // Beyond this width the error nears the size of the distances.
  static constexpr Index widest = 1 << 16;

  // Whether a point of this squared norm can be screened. One that cannot is always marked.
  FUSEMAT_INLINE static bool is_tame(float norm) { return norm < 0x1p100F; }

  // A pair's score is offset(|b|^2) - 2 a'b.
  FUSEMAT_INLINE float offset(float reference_norm) const {
    return is_tame(reference_norm) ? reference_norm * (1 - error_) : -infinity<float>();
  }
  // The most that the pair's |b|^2 - 2 a'b can be, apart from the query's share of the error. It is
  // NaN for a reference that is not tame.
  FUSEMAT_INLINE float ceiling(float score, float offset) const {
    return score + fabsf(offset) * (2 * error_ / (1 - error_));
  }
  // Pairs that score above these limits are further apart than `square`, or than the pair with
  // this ceiling. Nothing is above NaN.
  FUSEMAT_INLINE float limit_for_square(float square, float query_norm) const {
    return square - tamed(query_norm) * (1 - error_) + underflow;
  }
  FUSEMAT_INLINE float limit_for_ceiling(float ceiling, float query_norm) const {
    return ceiling + 2 * error_ * tamed(query_norm) + underflow;
  }

 private:
  static constexpr float underflow = 0x1p-100F;

  FUSEMAT_INLINE static float tamed(float norm) {
    return is_tame(norm) ? norm : not_a_number<float>();
  }

  float error_;
};

}  // namespace fusemat
