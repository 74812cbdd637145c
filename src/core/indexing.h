// Selection, scattering, sorting and grouping. They launch at once. Positions count from 1.
#pragma once

#include "core/array.h"

namespace fusemat {

// The positions of TRUE: ints, or doubles in a longer vector. With `keep_na` an NA gives NA.
// Waits for the card.
Array which(const Array& mask, bool keep_na);

// x with x[index] replaced by `values`, which are recycled and converted to x's type. Positions
// that are NA or outside x are skipped. The last of equal positions wins; `distinct` promises that
// there are none, which is quicker. In a run of updates it costs what it writes.
Array scatter(const Array& x, const Array& index, const Array& values, bool distinct = false);

// Each column sorted, with NaN and then NA last.
Array sort_columns(const Array& x, bool decreasing);

// The stable order within each column. Missing values tie, and come last.
Array order_columns(const Array& x, bool decreasing);

// A groups x cols matrix. `group` gives each row's number, and rows of no group are left out.
Array reduce_groups(const Array& x, const Array& group, Index groups, Reduction reduction,
                    DType type);

// How often each of 1 ... bins occurs.
Array tabulate(const Array& bin, Index bins);

}  // namespace fusemat
