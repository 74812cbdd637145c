// All columns are handled as one vector, in which "places" count from 1.
#include "core/ranks.h"

#include "core/elementwise.h"
#include "core/indexing.h"
#include "core/reduce.h"
#include "core/slices.h"
#include "core/windows.h"

namespace fusemat {
namespace {

Array whole(const Array& like, Index value) {
  return constant(like.card(), DType::int32, static_cast<double>(value));
}

Array reversed(const Array& x) { return window(x, {{x.size(), 1}, {x.size() - 1, -1, 0}}); }

// For each cell, how many places come before its column.
Array column_offsets(const Array& x) {
  if (x.cols() == 1) return whole(x, 0);
  return cast(col_numbers(x.card(), x.shape()), DType::int32) * whole(x, x.rows());
}

Array order_of(const Array& x) {
  const Array order = order_columns(x, false);
  return x.cols() == 1 ? order : order + column_offsets(x);
}

Array order_with_shuffled_ties(const Array& x, double seed) {
  const Array counters = positions(x.card(), x.shape());
  const Array draws = apply(Op::Uniform, {counters, constant_like(counters, seed)});
  const Array shuffle = order_of(apply(Op::Select, {apply(Op::IsNa, {x}), whole(x, 0), draws}));
  return elements_at(shuffle, order_of(elements_at(x, shuffle)));
}

Array true_if_missing(const Array& test) { return apply(Op::Or, {test, apply(Op::IsNa, {test})}); }

// The rank of each place, given the columns in sorted order.
Array sorted_ranks(const Array& sorted, Ties ties) {
  const Array one = whole(sorted, 1);
  const Array offset = column_offsets(sorted);
  const Array place = cast(positions(sorted.card(), sorted.shape()), DType::int32) + one;
  if (ties == Ties::first || ties == Ties::random) return place - offset;

  sorted.view();
  const Array differs =
      true_if_missing(apply(Op::NotEqual, {sorted, elements_at(sorted, place - one)}));
  const Array starts = apply(Op::Or, {differs, apply(Op::Equal, {place, offset + one})});
  if (ties == Ties::dense) {
    const Array runs = cumulate(starts, Reducer::sum);
    return runs - elements_at(runs, offset + one) + one;
  }
  const auto first = [&] { return cumulate(starts * place, Reducer::max) - offset; };
  const auto last = [&] {
    const Array ends = true_if_missing(elements_at(starts, as_real(place) + one));
    const Array marks = apply(Op::Select, {ends, place, whole(sorted, sorted.size())});
    return reversed(cumulate(reversed(marks), Reducer::min)) - offset;
  };
  switch (ties) {
    case Ties::min: return first();
    case Ties::max: return last();
    case Ties::last: return last() - (place - offset) + first();
    default: return (as_real(last()) + first()) * 0.5;
  }
}

}  // namespace

Array rank_columns(const Array& x, Ties ties, double seed) {
  const DType type = ties == Ties::average ? DType::float64 : DType::int32;
  Array blank = constant(x.card(), type, 0, x.shape());
  if (x.size() == 0) return blank;
  const Array order = ties == Ties::random ? order_with_shuffled_ties(x, seed) : order_of(x);
  return scatter(blank, order, sorted_ranks(elements_at(x, order), ties), true);
}

}  // namespace fusemat
