#include "linalg/structure.h"

#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// For each of `count` rows or columns of a Kronecker product, the operand's own, counted from 1.
Array source_numbers(Card& card, Index own, Index other, bool first) {
  const Array at = positions(card, {own, 1});
  const Array numbers = at + constant_like(at, 1);
  return snapshot(first ? repeat_as_rows(numbers, other) : recycle(numbers, {own, other}));
}

// all.equal()'s test: missing values lie in the same places, and where the two differ, the mean
// difference is within `tolerance`, relative to `target` unless that is itself so small.
bool nearly_equal(const Array& target, const Array& current, double tolerance) {
  const auto missing = [](const Array& x) { return apply(Op::IsNa, {x}); };
  const auto differs = [&] { return apply(Op::NotEqual, {target, current}); };
  const auto total = [](const Array& x) { return reduce_to_scalar(x, Reducer::sum, true); };
  // One pass settles the usual case, in which all agree or are missing together.
  const Array lone = apply(Op::NotEqual, {missing(target), missing(current)});
  const double count = total(apply(Op::Or, {lone, differs()}));
  if (count == 0) return true;
  if (total(lone) > 0) return false;

  const auto mean_where_different = [&](const Array& x) {
    return reduce_to_scalar(where(differs(), magnitude(x), constant_like(x, na<double>())),
                            Reducer::mean, true);
  };
  const Array wide = cast(target, DType::float64);
  const double size = mean_where_different(wide);
  const double difference = mean_where_different(wide - current);
  return (is_finite(size) && size > tolerance ? difference / size : difference) <= tolerance;
}

}  // namespace

Array diagonal_matrix(const Array& values, Shape shape) {
  Array zero = constant(values.card(), values.type(), 0, shape);
  if (shape.size() == 0) return zero;
  if (values.size() == 0) fail(Error::shape, "'x' must have positive length");
  const Array by_row = recycle(recycle(values, {shape.rows, 1}), shape);
  return where(cells_where(Op::Equal, values.card(), shape), by_row, zero);
}

Array kronecker_operand(const Array& x, Shape other, bool first) {
  Card& card = x.card();
  const Shape shape = checked_shape(static_cast<double>(x.rows()) * other.rows,
                                    static_cast<double>(x.cols()) * other.cols);
  if (shape.size() == 0) return constant(card, x.type(), 0, shape);
  return gather(x, recycle(source_numbers(card, x.rows(), other.rows, first), shape),
                repeat_as_rows(source_numbers(card, x.cols(), other.cols, first), shape.rows));
}

bool is_symmetric(const Array& x, double tolerance, double edge_tolerance) {
  const Index n = x.rows();
  if (x.cols() != n) return false;
  if (n <= 1) return true;
  for (const Index at : {Index{0}, Index{1}, n - 2, n - 1}) {
    const Array row = block(x, at, 0, {1, n}).reshaped({n, 1});
    if (!is_missing(edge_tolerance) &&
        !nearly_equal(row, block(x, 0, at, {n, 1}), edge_tolerance)) {
      return false;
    }
  }
  return nearly_equal(x, transpose(x), tolerance);
}

}  // namespace fusemat::linalg
