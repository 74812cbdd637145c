// The values at given places in sorted order, without sorting where that is quicker.
#pragma once

#include <vector>

#include "core/array.h"

namespace fusemat {

struct OrderStatistics {
  std::vector<double> values;
  bool any_missing;  // Whether x holds NA or NaN anywhere.
};

// `ranks` rise and count from 1. Missing values rank last. Waits for the card.
OrderStatistics order_statistics(const Array& x, const std::vector<Index>& ranks);

}  // namespace fusemat
