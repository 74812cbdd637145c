// clang-format off
#include "backend/host/wide_vectors.h"
// clang-format on

#include "backend/host/lanes.h"

#include <algorithm>
#include <cstring>

#include "backend/host/accumulate.h"

namespace fusemat::host {
namespace {

// Compilers vectorise the plain loop with masked stores, which are many times slower on some CPUs.
constexpr int width = 4;
using Vector = double __attribute__((vector_size(width * sizeof(double)), may_alias));

constexpr bool has_lanes(Reducer reducer) { return reducer != Reducer::prod; }

// A term is ordinary if its size is below this. Missing ones never are.
template <class T>
constexpr double ordinary_below = same_type<T, int> ? 0x1p31 : huge_term;

template <class T>
FUSEMAT_INLINE void load(double& to, const T* from, int) {
  to = *from;
}

template <class T>
FUSEMAT_INLINE void load(Vector& to, const T* from, int stride) {
  typedef T Narrow __attribute__((vector_size(width * sizeof(T))));  // NOLINT(modernize-use-using)
  Narrow narrow;
  if (stride == 1) {
    std::memcpy(&narrow, from, sizeof narrow);
  } else {
    narrow = Narrow{from[0], from[stride], from[2 * stride], from[3 * stride]};
  }
  to = __builtin_convertvector(narrow, Vector);
}

// Adds the ordinary terms of `count` V's worth of lanes, which stay in registers meanwhile. Returns
// whether there were other terms.
template <Reducer reducer, class T, class V, int count>
FUSEMAT_INLINE bool add_block(const Deal& deal, int first, Running& running) {
  constexpr int lanes = same_type<V, double> ? 1 : width;
  constexpr bool minimises = reducer == Reducer::min || reducer == Reducer::which_min;
  constexpr bool squares = reducer == Reducer::squares;
  constexpr bool adds = reducer == Reducer::sum || squares;
  const V neutral = V() + (adds ? 0 : minimises ? infinity() : -infinity());
  V value[count];
  V detail[count];
  V drift[count] = {};
  auto* kept_values = reinterpret_cast<V*>(running.values + first);
  auto* kept_details = reinterpret_cast<V*>(running.details + first);
#pragma GCC unroll 2
  for (int k = 0; k < count; ++k) {
    value[k] = kept_values[k];
    detail[k] = kept_details[k];
  }
  decltype(V() < V()) all_ordinary = V() == V();
  const int stride = deal.stride;
  const T* terms = static_cast<const T*>(deal.values) + first * stride;
  V position = V() + static_cast<double>(deal.position);
  const double advance = deal.one_reduction ? deal.jump : 1;
  for (int step = 0; step < deal.steps; ++step, terms += deal.jump, position += advance) {
#pragma GCC unroll 2
    for (int k = 0; k < count; ++k) {
      V x;
      load(x, terms + k * lanes * stride, stride);
      const auto ordinary = (x < ordinary_below<T>)&(x > -ordinary_below<T>);
      all_ordinary &= ordinary;
      x = ordinary ? x : neutral;
      if constexpr (squares) {
        drift[k] += x;
        x *= x;
      }
      if constexpr (adds) {
        // Knuth's error-free addition. Plain sums of floats and ints need none.
        const V sum = value[k] + x;
        const V taken = sum - value[k];
        if (same_type<T, double> || squares) detail[k] += (value[k] - (sum - taken)) + (x - taken);
        value[k] = sum;
      } else {
        const auto better = minimises ? x < value[k] : x > value[k];
        if (reducer >= Reducer::which_min) detail[k] = better ? position : detail[k];
        value[k] = better ? x : value[k];
      }
    }
  }
#pragma GCC unroll 2
  for (int k = 0; k < count; ++k) {
    kept_values[k] = value[k];
    kept_details[k] = detail[k];
    if constexpr (squares) reinterpret_cast<V*>(running.drifts + first)[k] += drift[k];
  }
  if constexpr (lanes == 1) {
    return !all_ordinary;
  } else {
    return (all_ordinary[0] & all_ordinary[1] & all_ordinary[2] & all_ordinary[3]) == 0;
  }
}

template <Reducer reducer, class T>
FUSEMAT_WIDE_VECTORS bool add_ordinary(Deal deal, Running& running) {
  bool others = false;
  int lane = 0;
  for (; lane + 2 * width <= deal.lanes; lane += 2 * width)
    others |= add_block<reducer, T, Vector, 2>(deal, lane, running);
  for (; lane + width <= deal.lanes; lane += width)
    others |= add_block<reducer, T, Vector, 1>(deal, lane, running);
  for (; lane < deal.lanes; ++lane) others |= add_block<reducer, T, double, 1>(deal, lane, running);
  return others;
}

template <Reducer reducer, class T>
void add_others(const Deal& deal, bool na_rm, Accumulator* totals) {
  for (int step = 0; step < deal.steps; ++step) {
    const T* terms = static_cast<const T*>(deal.values) + step * deal.jump;
    for (int i = 0; i < deal.lanes; ++i) {
      const T term = terms[i * deal.stride];
      if (has_lanes(reducer) && fabs(static_cast<double>(term)) < ordinary_below<T>) continue;
      const Index position = deal.position + step * (deal.one_reduction ? deal.jump : 1);
      Reduction{reducer, na_rm}.add(totals[i], convert<double>(term), position);
    }
  }
}

}  // namespace

void Lanes::start(int count) {
  count_ = count;
  has_others_ = false;
  std::fill_n(running_.values, count, reduction_.start().value);
  std::fill_n(running_.details, count, reduction_.locates() ? -1 : 0);
  if (reduction_.reducer == Reducer::squares) std::fill_n(running_.drifts, count, 0);
}

void Lanes::add(const Deal& deal) {
  with_reducer(reduction_.reducer, type_, [&](auto known, auto zero) {
    using T = decltype(zero);
    constexpr Reducer reducer = decltype(known)::value;
    if constexpr (has_lanes(reducer)) {
      if (!add_ordinary<reducer, T>(deal, running_)) return;
    }
    if (!has_others_) std::fill_n(others_, count_, reduction_.start());
    has_others_ = true;
    add_others<reducer, T>(deal, reduction_.na_rm, others_);
  });
}

void Lanes::add_run(const void* values, int count, Index position) {
  const int dealt = count / for_runs * for_runs;
  if (dealt > 0) add({values, for_runs, 1, dealt / for_runs, for_runs, position, true});
  if (dealt < count)
    add({element(values, type_, dealt), count - dealt, 1, 1, 0, position + dealt, true});
}

Accumulator Lanes::total(int lane, Reduction reduction) const {
  Accumulator total = reduction.start();
  const double detail = running_.details[lane];
  total.value = running_.values[lane];
  if (!reduction.locates()) total.error = detail;
  if (reduction.locates() && detail >= 0) total.count = static_cast<Index>(detail);
  if (reduction.reducer == Reducer::squares) total.aside = running_.drifts[lane];
  if (has_others_) reduction.merge(total, others_[lane]);
  return total;
}

void Lanes::totals(Accumulator* out, Index stride) const {
  for (int lane = 0; lane < count_; ++lane) out[lane * stride] = total(lane, reduction_);
}

Accumulator Lanes::merged() const {
  const Accumulator start = reduction_.start();
  Accumulator all = start;
  for (int lane = 0; lane < count_; ++lane) {
    Accumulator part = total(lane, reduction_);
    if (reduction_.locates() && part.count != start.count) part.count += lane;
    reduction_.merge(all, part);
  }
  return all;
}

void Lanes::finish(Index terms, void* output, DType type) const {
  with_reducer(reduction_.reducer, type, [&](auto known, auto zero) {
    using Out = decltype(zero);
    const Reduction reduction{decltype(known)::value, false};
    const Reduction last{reduction_.reducer == Reducer::mean ? Reducer::mean : reduction.reducer,
                         false};
    for (int lane = 0; lane < count_; ++lane) {
      static_cast<Out*>(output)[lane] = convert<Out>(last.finish(total(lane, reduction), terms));
    }
  });
}

}  // namespace fusemat::host
