#include "backend/host/accumulate.h"

#include <cmath>

#include "backend/indexer.h"
#include "fusemat/program.h"

namespace fusemat::host {
namespace {

// Calls body(make, zero), where make() gives the reduction as a constant, so that its loop is free
// of the other reducers' branches.
template <class Body>
void specialised(Reduction reduction, DType type, const Body& body) {
  const bool na_rm = reduction.na_rm;
  with_type(type, [&](auto zero) {
    if (reduction.sums()) {
      body([=] { return Reduction{Reducer::sum, na_rm}; }, zero);
    } else if (reduction.reducer == Reducer::prod) {
      body([=] { return Reduction{Reducer::prod, na_rm}; }, zero);
    } else if (reduction.minimises()) {
      body([=] { return Reduction{Reducer::which_min, na_rm}; }, zero);
    } else {
      body([=] { return Reduction{Reducer::which_max, na_rm}; }, zero);
    }
  });
}

constexpr int lanes = 8;

// Sums whole groups of `lanes` elements with vector instructions, and returns how many elements
// that was. It takes none if one of them needs the general code.
template <class T>
int sum_in_lanes(Accumulator& total, const T* values, int count) {
  double sums[lanes] = {};
  double errors[lanes] = {};
  const int taken = count / lanes * lanes;
  int missing = 0;
  for (int first = 0; first < taken; first += lanes) {
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) {
      if constexpr (same_type<T, double>) {
        add_exactly(sums[lane], errors[lane], values[first + lane]);
      } else {
        sums[lane] += values[first + lane];
      }
    }
  }
  if constexpr (same_type<T, int>) {
#pragma omp simd reduction(| : missing)
    for (int i = 0; i < taken; ++i) missing |= is_missing(values[i]);
  }
  for (const double sum : sums) missing |= !(std::abs(sum) < huge_term);
  if (missing != 0) return 0;
  for (int lane = 0; lane < lanes; ++lane) {
    add_exactly(total.value, total.error, sums[lane]);
    total.error += errors[lane];
  }
  return taken;
}

}  // namespace

void accumulate_run(Reduction reduction, Accumulator& total, const void* values, DType type,
                    int count, Index position) {
  specialised(reduction, type, [&](auto make, auto zero) {
    const auto* run = static_cast<const decltype(zero)*>(values);
    const int taken = make().sums() && count >= 4 * lanes ? sum_in_lanes(total, run, count) : 0;
    Accumulator local = total;
    for (int i = taken; i < count; ++i) make().add(local, convert<double>(run[i]), position + i);
    total = local;
  });
}

void accumulate_rows(Reduction reduction, Accumulator* totals, const View& values, Index position) {
  specialised(reduction, values.type, [&](auto make, auto zero) {
    using T = decltype(zero);
    for (Index col = 0; col < values.cols; ++col) {
      const T* column = values.as<T>() + col * values.ld;
      for (Index row = 0, rows = values.rows; row < rows; ++row) {
        // Most values lose to the best so far, and a missing one fails this test.
        const double x = convert<double>(column[row]);
        if (make().locates() &&
            (make().minimises() ? x > totals[row].value : x < totals[row].value))
          continue;
        make().add(totals[row], column[row], position + col);
      }
    }
  });
}

void accumulate_groups(Reduction reduction, Accumulator* totals, Index groups, const View& column,
                       const int* group) {
  specialised(reduction, column.type, [&](auto make, auto zero) {
    const auto* values = column.as<decltype(zero)>();
    for (Index row = 0, rows = column.rows; row < rows; ++row) {
      const Index at = offset_of(group[row], groups);
      if (at >= 0) make().add(totals[at], convert<double>(values[row]), row);
    }
  });
}

void run_scan(Reducer reducer, const View& from, const View& to) {
  const Reduction reduction{reducer, false};
  specialised(reduction, from.type, [&](auto make, auto zero) {
    const auto* values = from.as<decltype(zero)>();
    Accumulator total = reduction.start();
    const Reduction plain{make().locates() ? Reducer::max : make().reducer, false};
    for (Index i = 0, count = from.size(); i < count; ++i) {
      make().add(total, convert<double>(values[i]), i);
      write_number(to.data, to.type, i, plain.finish(total, 0));
    }
  });
}

}  // namespace fusemat::host
