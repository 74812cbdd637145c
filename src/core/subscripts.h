// Reading and replacing the elements that R's subscripts choose. Even steps make a window, and
// anything else a gather or a scatter.
#pragma once

#include <vector>

#include "core/array.h"

namespace fusemat {

// The chosen places along one extent of an array.
struct Subscript {
  Index extent = 0;
  Index count = 0;
  // Unless they are listed, the places are within the extent, at even steps and counted from 0.
  Index first = 0;
  Index step = 1;
  Array listed;        // Counted from 1. They may repeat, be NA or lie past the extent.
  double highest = 0;  // How long the extent must be to hold them all, if that is any longer.
  bool distinct = true;

  static Subscript even(Index extent, Index count, Index first = 0, Index step = 1) {
    return {extent, count, first, step, {}, 0, true};
  }
  static Subscript list(Index extent, const Array& places, double highest, bool distinct = false) {
    return {extent, places.size(), 0, 1, places.reshaped({places.size(), 1}), highest, distinct};
  }
  bool is_even() const { return !listed.node(); }
};

// One for each extent of an array, or one for all its elements.
using Subscripts = std::vector<Subscript>;

Index count_of(const Subscripts& subscripts);

// R's kinds of index, held on a card. Each waits for the card, unless it has met the same
// positions before.
Subscript logical_subscript(const Array& mask, Index extent);
Subscript numeric_subscript(const Array& numbers, Index extent);
// Each row of `cells` names one element of an array.
Subscript matrix_subscript(const Array& cells, const std::vector<Index>& extents);

// Throws unless an index that has negative numbers has nothing else but zeros.
void require_only_negative(double highest, bool any_missing);

// Waits for the card.
bool any_missing(const Array& x);

// The chosen elements as one column, with NA where x has none.
Array extract(const Array& x, const Subscripts& subscripts);

// The place of the first chosen element, for even subscripts.
Index first_place(const Subscripts& subscripts);

// Copies one element to host memory, without a kernel if x is stored.
void download_element(const Array& x, Index place, void* data, DType host_type);

// x with the chosen elements replaced by recycled values, in the higher of the two types.
Array replace(const Array& x, const Subscripts& subscripts, const Array& values);

// The same for a single value and a recycled mask. It stays pending, and does not wait.
Array replace_where(const Array& x, const Array& mask, const Array& value);

}  // namespace fusemat
