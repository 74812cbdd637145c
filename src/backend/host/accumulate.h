// Reductions that take their elements in order: within groups, and running down columns.
#pragma once

#include <type_traits>

#include "backend/view.h"
#include "fusemat/reducers.h"

namespace fusemat::host {

// Calls body(known, zero), where known::value is the reducer as a constant, so that a loop is free
// of the other reducers' branches. A mean adds as a sum does.
template <class Body>
void with_reducer(Reducer reducer, DType type, const Body& body) {
  const auto with = [&](auto known) { with_type(type, [&](auto zero) { body(known, zero); }); };
  switch (reducer) {
    case Reducer::prod: return with(std::integral_constant<Reducer, Reducer::prod>());
    case Reducer::squares: return with(std::integral_constant<Reducer, Reducer::squares>());
    case Reducer::min: return with(std::integral_constant<Reducer, Reducer::min>());
    case Reducer::max: return with(std::integral_constant<Reducer, Reducer::max>());
    case Reducer::which_min: return with(std::integral_constant<Reducer, Reducer::which_min>());
    case Reducer::which_max: return with(std::integral_constant<Reducer, Reducer::which_max>());
    default: return with(std::integral_constant<Reducer, Reducer::sum>());
  }
}

// Adds each element of a column to the total of its group, counted from 1.
void accumulate_groups(Reduction reduction, Accumulator* totals, Index groups, const View& column,
                       const int* group);

void run_scan(Reducer reducer, const View& from, const View& to);

}  // namespace fusemat::host
