// Rearrangements at even steps: transposes, slices and broadcasts. They stay pending, and fuse.
#pragma once

#include "core/array.h"

namespace fusemat {

// Throws unless the window lies within a vector of `size` elements.
void require_inside(const Window& window, Index size);

Array window(const Array& x, const Window& selection);

Array transpose(const Array& x);
Array block(const Array& x, Index row, Index col, Shape shape);
Array diagonal(const Array& x);

// x repeated in storage order, and cut off, to fill the shape. x is not empty unless the shape is.
Array recycle(const Array& x, Shape shape);
// A matrix of `rows` rows, each of which is the vector x.
Array repeat_as_rows(const Array& x, Index rows);

// Each cell's row or column, counted from 0, as doubles.
Array row_numbers(Card& card, Shape shape);
Array col_numbers(Card& card, Shape shape);

// x as BLAS can read it. A transpose, a block and a scalar multiple are not computed but described.
struct ScaledFactor {
  Factor factor;
  double scale;
  Array owner;
};
ScaledFactor as_factor(const Array& x);

}  // namespace fusemat
