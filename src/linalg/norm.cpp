#include "linalg/norm.h"

#include <cmath>
#include <utility>

#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

Array squares(const Array& x) { return apply(Op::Square, {cast(x, DType::float64)}); }

double frobenius(const Array& x) {
  const double plain = std::sqrt(reduce_to_scalar(squares(x), Reducer::sum));
  if (x.type() != DType::float64 || is_safe_size(plain, DType::float64)) return plain;
  const double largest = norm(x, Norm::largest);
  if (largest == 0 || !is_finite(largest)) return largest;
  const double scale = safe_scale(largest, DType::float64);
  return std::sqrt(reduce_to_scalar(squares(x * scale), Reducer::sum)) / scale;
}

}  // namespace

double norm(const Array& x, Norm kind) {
  if (x.size() == 0) return 0;
  if (kind == Norm::frobenius) return frobenius(x);
  if (kind == Norm::largest) return reduce_to_scalar(magnitude(x), Reducer::max);
  const Sink over = kind == Norm::one ? Sink::each_column : Sink::each_row;
  return reduce_to_scalar(reduce(magnitude(x), over, {Reducer::sum, false}, DType::float64),
                          Reducer::max);
}

Array lengths(const Array& x, Sink over) {
  return apply(Op::Sqrt, {reduce(squares(x), over, {Reducer::sum, false}, DType::float64)});
}

double rounding_level(const Array& x) { return (32 + 4 * std::sqrt(x.rows())) * epsilon(x.type()); }

double finite_size(const Array& x, const char* name) {
  const double largest = norm(x, Norm::largest);
  if (!is_finite(largest)) fail_not_finite(name);
  return largest;
}

ScaledCopy scaled_copy(const Array& x, const char* name) {
  Dense values = writable_copy(as_real(x));
  const Array copy = borrow(x.card(), values.view());
  const double scale = safe_scale(finite_size(copy, name), copy.type());
  if (scale != 1) store_into(values.view(), copy * scale);
  return {std::move(values), scale};
}

}  // namespace fusemat::linalg
