#include "linalg/working.h"

#include <algorithm>
#include <cmath>

namespace fusemat::linalg {
namespace {

Array upload_order(Card& card, const std::vector<int>& order) {
  return upload(card, order.data(), DType::int32, DType::float64, {std::ssize(order), 1});
}

Array from_one(const Array& numbers) { return numbers + constant_like(numbers, 1); }

}  // namespace

DType common_real_type(const Array& x, const Array& y) {
  require_same_card(x, y);
  const DType wider = std::max(x.type(), y.type());
  return is_real(wider) ? wider : DType::float64;
}

void require_square(const Array& x, const char* name) {
  if (x.rows() != x.cols()) {
    fail(Error::shape, "'", name, "' (", x.shape().text(), ") must be square");
  }
}

void fail_not_finite(const char* name) {
  fail(not_finite_error, "infinite or missing values in '", name, "'");
}

bool is_safe_size(double size, DType type) {
  const double limit = type == DType::float64 ? 0x1p200 : 0x1p24;
  return size >= 1 / limit && size <= limit;
}

double safe_scale(double size, DType type) {
  if (size == 0 || is_safe_size(size, type)) return 1;
  // The scale and its reciprocal must both be normal numbers of the type.
  const int reach = type == DType::float64 ? 1022 : 126;
  return std::ldexp(1.0, std::clamp(-std::ilogb(size), -reach, reach));
}

Array cells_where(Op comparison, Card& card, Shape shape) {
  return apply(comparison, {row_numbers(card, shape), col_numbers(card, shape)});
}

Array identity(Card& card, DType type, Shape shape) {
  return cast(cells_where(Op::Equal, card, shape), type);
}

Array keep_triangle(const Array& x, Triangle triangle, bool unit) {
  const bool lower = triangle == Triangle::lower;
  if (unit) {
    return where(cells_where(lower ? Op::Greater : Op::Less, x.card(), x.shape()), x,
                 identity(x.card(), x.type(), x.shape()));
  }
  return where(cells_where(lower ? Op::GreaterEqual : Op::LessEqual, x.card(), x.shape()), x,
               constant_like(x, 0));
}

Array take_rows(const Array& x, const std::vector<int>& order) {
  const Shape shape{std::ssize(order), x.cols()};
  return gather(x, recycle(upload_order(x.card(), order), shape),
                from_one(col_numbers(x.card(), shape)));
}

Array take_columns(const Array& x, const std::vector<int>& order) {
  const Shape shape{x.rows(), std::ssize(order)};
  return gather(x, from_one(row_numbers(x.card(), shape)),
                repeat_as_rows(upload_order(x.card(), order), shape.rows));
}

Array probes(Card& card, DType type, Shape shape) {
  constexpr double seed = 7340033;  // Any will do that a user's data is unlikely to come from.
  const Array at = positions(card, shape);
  return snapshot(cast(apply(Op::Normal, {at, constant_like(at, seed)}), type));
}

ScaledFactor plain_factor(const Array& x) {
  ScaledFactor described = as_factor(x);
  return described.scale == 1 ? described : ScaledFactor{{x.view()}, 1, x};
}

void fill(Card& card, const View& target, double value) {
  if (target.size() == 0) return;
  store_into(target, constant(card, target.type, value, {target.rows, target.cols}));
}

// Rectangles are only written, which is several times cheaper than reading and masking them.
void clear_outside(Card& card, Triangle triangle, const View& a) {
  const Index n = a.rows;
  if (n <= block_size(is_gpu(card) ? 1024 : 64)) {
    if (n > 1) store_into(a, keep_triangle(borrow(card, a), triangle));
    return;
  }
  const Index half = n / 2;
  const Index rest = n - half;
  fill(card,
       triangle == Triangle::lower ? a.block(0, half, half, rest) : a.block(half, 0, rest, half),
       0);
  clear_outside(card, triangle, a.block(0, 0, half, half));
  clear_outside(card, triangle, a.block(half, half, rest, rest));
}

Index first_true(const Array& test) {
  const Array at = positions(test.card(), test.shape());
  const double first =
      reduce_to_scalar(where(test, at, constant_like(at, infinity())), Reducer::min, true);
  return is_finite(first) ? static_cast<Index>(first) + 1 : 0;
}

bool all_within(const Array& x, const Array& bound) {
  const Array holds =
      apply(Op::And, {apply(Op::LessEqual, {magnitude(x), bound}), apply(Op::IsFinite, {bound})});
  return reduce_to_scalar(holds, Reducer::min) > 0;
}

}  // namespace fusemat::linalg
