// Ranks within columns.
#pragma once

#include "core/array.h"

namespace fusemat {

// What equal values get. The first six are those of R's rank(); `dense` numbers distinct values.
enum class Ties { average, first, last, random, max, min, dense };

// Doubles for `average`, and otherwise ints. Missing values come last, in their own order. Only
// `random` uses the seed.
Array rank_columns(const Array& x, Ties ties, double seed);

}  // namespace fusemat
