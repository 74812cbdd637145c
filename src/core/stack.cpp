#include "core/stack.h"

#include <algorithm>

#include "core/elementwise.h"
#include "core/windows.h"

namespace fusemat {

Array stack(const std::vector<Array>& parts) {
  DType type = DType::logical;
  double rows = 0;
  for (const Array& part : parts) {
    require_same_card(parts[0], part);
    type = std::max(type, part.type());
    rows += static_cast<double>(part.rows());
  }
  const Shape shape = checked_shape(rows, static_cast<double>(parts.at(0).cols()));
  for (const Array& part : parts) {
    if (part.size() == shape.size()) return cast(part, type).reshaped(shape);
  }
  Dense whole(parts[0].card(), type, shape);
  Index row = 0;
  for (const Array& part : parts) {
    store_into(whole.view().block(row, 0, part.rows(), shape.cols), cast(part, type));
    row += part.rows();
  }
  return std::move(whole).finish();
}

Array resized(const Array& x, Index size) {
  if (size <= x.size()) return recycle(x, {size, 1});
  return stack({x.reshaped({x.size(), 1}),
                constant(x.card(), x.type(), na<double>(), {size - x.size(), 1})});
}

}  // namespace fusemat
