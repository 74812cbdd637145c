#include "core/slices.h"

#include <algorithm>

#include "common/error.h"
#include "common/settings.h"
#include "core/column_selection.h"
#include "core/elementwise.h"
#include "core/indexing.h"
#include "core/reduce.h"
#include "core/windows.h"

namespace fusemat {
namespace {

// On a GPU a wait takes about as long as the pass that counts this many values.
constexpr Index worth_a_wait = 1 << 23;

Array select(const Array& test, const Array& yes, const Array& no) {
  return apply(Op::Select, {test, yes, no});
}

Array number(const Array& like, double value) {
  return constant(like.card(), DType::float64, value);
}

Array midway(const Array& low, const Array& high) {
  const Array total = low + high;
  return select(apply(Op::IsFinite, {total}), total * 0.5, low * 0.5 + high * 0.5);
}

// The columns' variances in one pass, about the means of a sample of rows. Empty if that failed.
std::optional<Array> one_pass_variances(const Array& x) {
  const Index sampled = std::min(x.rows(), std::clamp<Index>(x.rows() / 256, 4, 1024));
  const Array sample = window(x, {{sampled, x.cols()}, {0, x.rows() / sampled, x.rows()}});
  const Array guess = reduce(sample, Sink::each_column, {Reducer::mean, false}, DType::float64);
  const Array squares = reduce(x - repeat_as_rows(guess, x.rows()), Sink::each_column,
                               {Reducer::squares, false}, DType::float64);
  if (!is_finite(reduce_to_scalar(squares, Reducer::max))) return std::nullopt;
  return squares / number(x, static_cast<double>(x.rows() - 1));
}

}  // namespace

Array elements_at(const Array& x, const Array& places) {
  return gather(x.reshaped({x.size(), 1}), places, constant(x.card(), DType::int32, 1));
}

Array Slices::fit(const Array& x) const {
  if (x.size() != shape_.size()) fail(Error::shape, x.size(), " elements are not ", shape_.text());
  return x.reshaped(shape_);
}

Array Slices::reduce(const Array& x, Reduction reduction, DType type) const {
  return groups_ ? reduce_groups(fit(x), groups_->codes, count_, reduction, type)
                 : fusemat::reduce(fit(x), Sink::each_column, reduction, type);
}

Array Slices::sizes(const Array& x, bool na_rm) const {
  if (na_rm) {
    return reduce(apply(Op::Not, {apply(Op::IsNa, {x})}), {Reducer::sum, false}, DType::float64);
  }
  if (groups_) return as_real(groups_->sizes);
  return constant(x.card(), DType::float64, static_cast<double>(shape_.rows), {count_, 1});
}

Array Slices::spread(const Array& v) const {
  if (v.size() != count_) fail(Error::shape, v.size(), " values do not match ", count_, " slices");
  return groups_ ? elements_at(v, groups_->codes) : repeat_as_rows(v, shape_.rows);
}

Slices::Sorted Slices::sort(const Array& x) const {
  if (!groups_) {
    return {sort_columns(fit(x), false),
            positions(x.card(), {count_, 1}) * static_cast<double>(shape_.rows)};
  }
  const Array by_value = order_columns(fit(x), false);
  const Array by_group = order_columns(elements_at(groups_->codes, by_value), false);
  const Array lengths = sizes(x, false);
  return {elements_at(x, elements_at(by_value, by_group)),
          cumulate(lengths, Reducer::sum) - lengths};
}

Array variances(const Array& x, const Slices& slices, bool na_rm, std::optional<Array> center) {
  const bool long_on_gpu = !x.card().properties().is_host() && x.size() >= 2 * worth_a_wait;
  if (!center && !na_rm && slices.are_columns() && slices.fit(x).rows() > 1 && x.size() > 0 &&
      take_path("one_pass_variance", long_on_gpu && slices.fit(x).rows() >= 64)) {
    if (auto quick = one_pass_variances(slices.fit(x))) return *quick;
  }
  const Array unknown = number(x, na<double>());
  if (!center) {
    // A NaN gives NA, as in base R. The centre comes first below so that its NA prevails.
    const bool cleans = is_real(x.type()) && !na_rm;
    center = slices.reduce(cleans ? select(apply(Op::IsNa, {x}), unknown, x) : x,
                           {Reducer::mean, na_rm}, DType::float64);
  }
  const Array deviations = slices.spread(cast(*center, DType::float64)) - x;
  Array squares =
      slices.reduce(apply(Op::Square, {deviations}), {Reducer::sum, na_rm}, DType::float64);
  // The NaN that comes of an infinite value must not be removed with the missing ones.
  if (na_rm) squares = squares + *center * 0.0;
  const Array freedom = slices.sizes(x, na_rm) - number(x, 1);
  return select(apply(Op::Greater, {freedom, number(x, 0)}), squares / freedom, unknown);
}

Array root_mean_squares(const Array& x, const Slices& slices) {
  const Array squares = apply(Op::Square, {cast(x, DType::float64)});
  const auto over_present = [&](bool na_rm) {
    const Array one = number(x, 1);
    const Array totals = slices.reduce(squares, {Reducer::sum, na_rm}, DType::float64);
    return apply(Op::Sqrt, {totals / apply(Op::Larger, {slices.sizes(x, na_rm) - one, one})});
  };
  if (take_path("assume_complete", x.card().properties().is_host() || x.size() >= worth_a_wait)) {
    Array roots = over_present(false);
    if (!is_missing(reduce_to_scalar(roots, Reducer::max))) return roots;
  }
  return over_present(true);
}

Array medians(const Array& x, const Slices& slices, bool na_rm) {
  if (slices.are_columns()) {
    const Array columns = slices.fit(x);
    const Index rows = columns.rows();
    if (const auto middle = select_in_columns(columns, (rows + 1) / 2, rows / 2 + 1)) {
      return midway(cast(middle->first, DType::float64), cast(middle->second, DType::float64));
    }
  }
  const Slices::Sorted sorted = slices.sort(x);
  const auto kth = [&](const Array& k) {
    return cast(elements_at(sorted.values, sorted.before + k), DType::float64);
  };
  const Array size = slices.sizes(x, na_rm);
  const Array middle = (size + number(x, 1)) * 0.5;
  const Array mean = midway(kth(apply(Op::Floor, {middle})), kth(apply(Op::Ceiling, {middle})));
  const Array unknown =
      na_rm ? apply(Op::Equal, {size, number(x, 0)}) : apply(Op::IsNa, {kth(size)});
  return select(unknown, number(x, na<double>()), mean);
}

}  // namespace fusemat
