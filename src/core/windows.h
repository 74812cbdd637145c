// Rearrangements at even steps: transposes, slices and broadcasts. They stay pending, and fuse.
#pragma once

#include <optional>

#include "common/operations.h"
#include "core/array.h"

namespace fusemat {

// Throws unless the window lies within a vector of `size` elements.
void require_inside(const Window& window, Index size);

// The distance from each of a window's elements to the next, if it is always the same.
std::optional<Index> even_step(const Window& window);

// Where `outer`, a window on `inner`, lies in what `inner` is a window on, if that is at even
// steps.
std::optional<Strides> look_through(const Window& inner, const Window& outer);

Array window(const Array& x, const Window& selection);

// Whether x is a pending rearrangement of another value.
bool is_window(const Array& x);

Array transpose(const Array& x);
// Whether one of the two is known to be the other's transpose. No element is read.
bool are_transposes(const Array& x, const Array& y);
Array block(const Array& x, Index row, Index col, Shape shape);
Array diagonal(const Array& x);

// x repeated in storage order, and cut off, to fill the shape. x is not empty unless the shape is.
Array recycle(const Array& x, Shape shape);
// A matrix of `rows` rows, each of which is the vector x.
Array repeat_as_rows(const Array& x, Index rows);

// Each cell's row or column, counted from 0, as doubles.
Array row_numbers(Card& card, Shape shape);
Array col_numbers(Card& card, Shape shape);

// x as `rows` times or over `weights`, which are the same all along each row, if it is pending so.
struct WeightedRows {
  Op op;
  Array rows, weights;
};
std::optional<WeightedRows> as_weighted_rows(const Array& x);

// x as BLAS can read it. A transpose, a block and a scalar multiple are not computed but described.
struct ScaledFactor {
  Factor factor;
  double scale;
  Array owner;
};
ScaledFactor as_factor(const Array& x);

// The same description, before anything is computed.
struct FactorPlan {
  Array source;
  Index offset;
  Factor layout;  // Without its data.
  double scale;

  // `values` has the source's elements.
  ScaledFactor over(const Array& values) const;
};
FactorPlan plan_factor(const Array& x);

}  // namespace fusemat
