#include "backend/host/accumulate.h"

#include "backend/indexer.h"
#include "common/team.h"

namespace fusemat::host {
namespace {

template <Reducer reducer, class T, class Out>
void scan_column(const T* from, Out* to, Index count) {
  constexpr Reduction reduction{reducer, false};
  // A product's power of two, below which it has underflowed whatever its other part is.
  constexpr Index vanished = -2000;
  Accumulator total = reduction.start();
  for (Index i = 0; i < count; ++i) {
    reduction.add(total, convert<double>(from[i]), i);
    if (reducer == Reducer::prod && total.aside == 0 && total.count == 0) {
      to[i] = convert<Out>(total.value);
    } else if (reducer == Reducer::prod && total.count < vanished && fabs(total.value) < 0x1p500 &&
               total.aside == 0) {
      to[i] = convert<Out>(total.value * 0);
    } else {
      to[i] = convert<Out>(reduction.finish(total, 0));
    }
  }
}

}  // namespace

void accumulate_groups(Reduction reduction, Accumulator* totals, Index groups, const View& column,
                       const int* group) {
  with_reducer(reduction.reducer, column.type, [=](auto known, auto zero) {
    const Reduction adding{decltype(known)::value, reduction.na_rm};
    const auto* values = column.as<decltype(zero)>();
    for (Index row = 0, rows = column.rows, count = groups; row < rows; ++row) {
      const Index at = offset_of(group[row], count);
      if (at >= 0) adding.add(totals[at], convert<double>(values[row]), row);
    }
  });
}

void run_scan(Reducer reducer, const View& from, const View& to) {
  const Index batch = divide_up(1 << 16, from.rows);
  with_reducer(reducer, from.type, [&](auto known, auto zero) {
    using T = decltype(zero);
    constexpr Reducer running = decltype(known)::value;
    using Out = std::conditional_t<same_type<T, int> && running <= Reducer::prod, double, T>;
    share_tasks(divide_up(from.cols, batch), thread_limit(), [&](Index task, int) {
      for (Index col = task * batch; col < std::min(from.cols, (task + 1) * batch); ++col) {
        const Index top = col * from.rows;
        scan_column<running>(from.as<T>() + top, to.as<Out>() + top, from.rows);
      }
    });
  });
}

}  // namespace fusemat::host
