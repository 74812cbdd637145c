// Distances between rows, by stats::dist()'s rules, in the operands' common real type.
#pragma once

#include <algorithm>

#include "backend/distances.h"
#include "core/array.h"

namespace fusemat::linalg {

// The lower triangle, packed column after column.
Array distances_within(const Array& x, Measure measure);

// The symmetric matrix of such a triangle, with zeros on its diagonal. It stays pending.
Array unpacked(const Array& triangle, Index order);

// A row for each row of x, and a column for each row of y.
Array distances_between(const Array& x, const Array& y, Measure measure);

// The rest is shared with the search for neighbours.

// Two sets of points in one real type, stored. They must have equally many columns.
struct PointSets {
  PointSets(const Array& first, const Array& second, Measure measure);

  Card& card() const { return x.card(); }
  double terms() const { return static_cast<double>(x.size()) * static_cast<double>(y.rows()); }

  Array x, y;
  Pairs pairs;
};

inline View row_block(const View& points, Index first, Index count) {
  return points.block(first, 0, count, points.cols);
}

// The column means, with 0 where there is no finite one.
Array centre_of(const Array& x, DType type);

// How many rows of y to take at a time, so that an interrupt is seen soon and each step needs
// little memory.
Index rows_per_step(const Card& card, const Pairs& pairs, double bytes_per_row = 0,
                    bool by_products = false);

// Calls body(first, count) for each step. Between them it looks for an interrupt, and now and then
// waits, so that little work is ever queued.
template <class Body>
void in_steps(Card& card, Index total, Index each, const Body& body) {
  for (Index first = 0; first < total; first += each) {
    if (first / each % 8 == 7) card.synchronize();
    if (first > 0) hooks().check_interrupt();
    body(first, std::min(each, total - first));
  }
}

}  // namespace fusemat::linalg
