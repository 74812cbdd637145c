// Builds pending values: nothing here launches work, unless a graph has grown too large.
#pragma once

#include <initializer_list>
#include <vector>

#include "common/operations.h"
#include "core/array.h"

namespace fusemat {

Array constant(Card& card, DType type, double value, Shape shape = {1, 1});
// Whether x is known, without reading it, to hold one value throughout.
bool is_constant(const Array& x);
// A single value on x's card, of x's type.
Array constant_like(const Array& x, double value);
// 0, 1, 2 ... in storage order, as doubles.
Array positions(Card& card, Shape shape);

Array cast(const Array& x, DType type);
// Logicals and ints as double; reals as they are.
Array as_real(const Array& x);

// Applies a row of the operation table. Operands are promoted to one type and recycled, and the
// result has the shape of the first of the largest, or of the first empty one.
Array apply(Op op, std::vector<Array> operands);

// The value at (row, col), counted from 1, for each pair of recycled indices; NA where there is
// none.
Array gather(const Array& source, const Array& row, const Array& col);

inline Array operator+(const Array& x, const Array& y) { return apply(Op::Add, {x, y}); }
inline Array operator-(const Array& x, const Array& y) { return apply(Op::Subtract, {x, y}); }
inline Array operator*(const Array& x, const Array& y) { return apply(Op::Multiply, {x, y}); }
inline Array operator/(const Array& x, const Array& y) { return apply(Op::Divide, {x, y}); }
inline Array operator*(const Array& x, double y) {
  return y == 1 ? as_real(x) : as_real(x) * constant_like(as_real(x), y);
}

}  // namespace fusemat
