// Feeds runs of elements to reductions.
#pragma once

#include "backend/view.h"
#include "fusemat/reducers.h"

namespace fusemat::host {

// Adds `count` elements, the first of which is at `position`, to one total.
void accumulate_run(Reduction reduction, Accumulator& total, const void* values, DType type,
                    int count, Index position);

// Adds each column of `values` to the rows' totals. The first column is at `position`.
void accumulate_rows(Reduction reduction, Accumulator* totals, const View& values, Index position);

// Adds each element of one column to the total of its group, counted from 1, if there is one.
void accumulate_groups(Reduction reduction, Accumulator* totals, Index groups, const View& column,
                       const int* group);

void run_scan(Reducer reducer, const View& from, const View& to);

}  // namespace fusemat::host
