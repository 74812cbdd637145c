// The method of order_statistics.cpp for all columns at once: a sorted sample of rows gives each
// column a bracket, and only what lies inside is sorted.
#include "core/column_selection.h"

#include <algorithm>
#include <cmath>

#include "common/settings.h"
#include "core/elementwise.h"
#include "core/indexing.h"
#include "core/reduce.h"
#include "core/slices.h"
#include "core/windows.h"

namespace fusemat {
namespace {

// In columns of this length a bracket holds a third of the values.
constexpr Index least_rows_on_host = 1 << 12;
// A GPU sorts shorter columns in shared memory. Selection makes twenty launches and three waits.
constexpr Index least_rows_on_gpu = 17500;
constexpr Index least_on_gpu = 1 << 22;
// In standard deviations of a sample rank. About one column in 25 million misses.
constexpr double bracket_reach = 5.5;

Array number(const Array& like, double value) {
  return constant(like.card(), DType::float64, value);
}

// The same random rows of every column. The seed is fixed, so the work repeats exactly.
Array sorted_sample(const Array& x, Index size) {
  const Array one = number(x, 1);
  const Array draws = apply(Op::Uniform, {positions(x.card(), {size, 1}), one});
  const Shape shape{size, x.cols()};
  const Array rows = recycle(draws * static_cast<double>(x.rows()) + one, shape);
  return sort_columns(gather(x, rows, col_numbers(x.card(), shape) + one), false);
}

// Each column's sampled value just below or just above a rank, spread over x's shape.
Array bound(const Array& x, const Array& sample, Index rank, int side) {
  const auto size = static_cast<double>(sample.rows());
  const double share = static_cast<double>(rank) / static_cast<double>(x.rows());
  const double reach = bracket_reach * (std::sqrt(size * share * (1 - share)) + 1);
  const double row = std::floor(size * share + side * reach);
  if (row < 0 || row >= size) return number(x, side * infinity());
  return repeat_as_rows(block(sample, static_cast<Index>(row), 0, {1, x.cols()}), x.rows());
}

}  // namespace

std::optional<std::pair<Array, Array>> select_in_columns(const Array& x, Index low, Index high) {
  const bool pays = x.card().properties().is_host()
                        ? x.rows() >= least_rows_on_host
                        : x.rows() >= least_rows_on_gpu && x.size() >= least_on_gpu;
  if (x.size() == 0 || x.size() > max_int || !take_path("selection", pays)) return std::nullopt;
  const auto rows = static_cast<double>(x.rows());
  const Array sample = sorted_sample(x, static_cast<Index>(std::ceil(std::pow(rows, 2.0 / 3))));
  const auto count = [&](const Array& test) {
    return reduce(test, Sink::each_column, {Reducer::sum, false}, DType::float64);
  };
  const Array lowest = bound(x, sample, low, -1);
  const Array below = count(apply(Op::Less, {x, lowest}));
  const Array inside = apply(Op::And, {apply(Op::GreaterEqual, {x, lowest}),
                                       apply(Op::LessEqual, {x, bound(x, sample, high, 1)})});
  inside.view();
  const Array sizes = count(inside);

  // A missing value makes its column's counts NA, and so this test.
  const Array first = number(x, static_cast<double>(low)) - below;
  const Array last = number(x, static_cast<double>(high)) - below;
  const Array holds = apply(
      Op::And, {apply(Op::Greater, {first, number(x, 0)}), apply(Op::LessEqual, {last, sizes})});
  if (reduce_to_scalar(holds, Reducer::min) != 1) return std::nullopt;
  const Array places = which(inside, false);
  // Ties can fill a bracket with most of a column.
  if (!take_path("selection", 2 * places.size() <= x.size())) return std::nullopt;

  const Array columns = cast(apply(Op::Ceiling, {places / number(x, rows)}), DType::int32);
  const Slices::Sorted sorted = Slices(columns, sizes).sort(elements_at(x, places));
  return std::pair{elements_at(sorted.values, sorted.before + first),
                   elements_at(sorted.values, sorted.before + last)};
}

}  // namespace fusemat
