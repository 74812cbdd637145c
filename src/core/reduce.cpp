#include "core/reduce.h"

#include "core/elementwise.h"
#include "core/evaluate.h"

namespace fusemat {
namespace {

Array scan(const Array& x, Reducer reducer, DType type) {
  const View source = x.view();
  Dense running(x.card(), type, x.shape());
  if (x.size() > 0) {
    ++x.backend().counters.kernels;
    x.backend().scan(reducer, source, running.view());
  }
  return std::move(running).finish();
}

// From the first total that overflows, all are NA.
Array integer_cumsum(const Array& x) {
  const Array totals = scan(x, Reducer::sum, DType::float64);
  const Array sizes = apply(Op::Abs, {totals});
  if (reduce_to_scalar(sizes, Reducer::max, true) <= max_int) return cast(totals, DType::int32);
  const Array peaks = scan(sizes, Reducer::max, DType::float64);
  const Array lost = apply(Op::Greater, {peaks, constant_like(peaks, max_int)});
  const Array capped = apply(Op::Select, {lost, constant_like(totals, max_int), totals});
  return cast(capped, DType::int32) + lost;  // This overflows, and warns, exactly there.
}

}  // namespace

Array reduce(const Array& x, Sink over, Reduction reduction, DType type) {
  const Shape shape{over == Sink::each_row      ? x.rows()
                    : over == Sink::each_column ? x.cols()
                                                : 1,
                    1};
  if (x.size() == 0) return constant(x.card(), type, reduction.finish(reduction.start(), 0), shape);
  Dense result(x.card(), type, shape);
  evaluate_reduction(x, over, reduction, result.view());
  return std::move(result).finish();
}

double reduce_to_scalar(const Array& x, Reducer reducer, bool na_rm) {
  const Reduction reduction{reducer, na_rm};
  if (x.size() == 0) return reduction.finish(reduction.start(), 0);
  evaluate_reduction(x, Sink::whole, reduction, {x.backend().mailbox(), DType::float64, 1, 1, 1});
  return x.card().read_mailbox();
}

Array cumulate(const Array& x, Reducer reducer) {
  return cumulate_columns(x.reshaped({x.size(), 1}), reducer).reshaped(x.shape());
}

Array cumulate_columns(const Array& x, Reducer reducer) {
  if (is_real(x.type())) return scan(x, reducer, x.type());
  if (reducer == Reducer::sum) return integer_cumsum(x);
  return scan(x, reducer, reducer == Reducer::prod ? DType::float64 : DType::int32);
}

}  // namespace fusemat
