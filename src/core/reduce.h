// Reductions and scans. They launch at once, and fuse their pending input.
#pragma once

#include "core/array.h"

namespace fusemat {

// One value per row or column, or one in all. Accumulates in double, and gives `type`.
Array reduce(const Array& x, Sink over, Reduction reduction, DType type);

// Waits for the card.
double reduce_to_scalar(const Array& x, Reducer reducer, bool na_rm = false);

// R's cumsum(), cumprod(), cummin() and cummax(), with their types.
Array cumulate(const Array& x, Reducer reducer);
// The same for each column.
Array cumulate_columns(const Array& x, Reducer reducer);

}  // namespace fusemat
