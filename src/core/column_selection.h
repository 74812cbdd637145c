// Two neighbouring order statistics of every column, without sorting the columns.
#pragma once

#include <optional>
#include <utility>

#include "core/array.h"

namespace fusemat {

// Each column's values at the ranks `low` and `high`, which count from 1. Nothing if sorting is
// quicker, or x holds a missing value. Waits for the card.
std::optional<std::pair<Array, Array>> select_in_columns(const Array& x, Index low, Index high);

}  // namespace fusemat
