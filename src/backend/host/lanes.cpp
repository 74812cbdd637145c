// clang-format off
#include "backend/host/wide_vectors.h"
// clang-format on

#include "backend/host/lanes.h"

#include <algorithm>

#include "backend/host/accumulate.h"

namespace fusemat::host {
namespace {

// Neither missing nor huge. It takes a T that has been widened, as vector code has it.
template <class T>
FUSEMAT_INLINE bool is_ordinary(double x) {
  return same_type<T, int> ? x > -0x1p31 : fabs(x) < huge_term;
}

// Adds the ordinary values, and returns whether there were others.
template <Reducer reducer, bool dense, class T>
FUSEMAT_WIDE_VECTORS bool add_ordinary(const Deal& deal, double* values, double* details) {
  constexpr bool minimises = reducer == Reducer::min || reducer == Reducer::which_min;
  constexpr double neutral =
      reducer == Reducer::sum ? 0 : (minimises ? 1 : -1) * __builtin_huge_val();
  const int lanes = deal.lanes;
  const int stride = dense ? 1 : deal.stride;
  Word others = 0;
  for (int step = 0; step < deal.steps; ++step) {
    const T* terms = static_cast<const T*>(deal.values) + step * deal.jump;
    const auto position =
        static_cast<double>(deal.position + step * (deal.one_reduction ? deal.jump : 1));
    const double apart = deal.one_reduction ? 1 : 0;
#pragma omp simd reduction(| : others)
    for (int i = 0; i < lanes; ++i) {
      const double term = terms[i * stride];
      const double x = is_ordinary<T>(term) ? term : neutral;
      others |= to_word(is_ordinary<T>(term) ? 0.0 : 1.0);
      if constexpr (reducer == Reducer::sum && same_type<T, double>) {
        add_exactly(values[i], details[i], x);
      } else if constexpr (reducer == Reducer::sum) {
        values[i] += x;
      } else {
        const bool better = minimises ? x < values[i] : x > values[i];
        values[i] = better ? x : values[i];
        if constexpr (reducer >= Reducer::which_min)
          details[i] = better ? position + apart * i : details[i];
      }
    }
  }
  return others != 0;
}

template <Reducer reducer, class T>
void add_others(const Deal& deal, bool na_rm, Accumulator* totals) {
  for (int step = 0; step < deal.steps; ++step) {
    const T* terms = static_cast<const T*>(deal.values) + step * deal.jump;
    for (int i = 0; i < deal.lanes; ++i) {
      const T term = terms[i * deal.stride];
      if (reducer != Reducer::prod && is_ordinary<T>(term)) continue;
      const Index position = deal.position + (deal.one_reduction ? step * deal.jump + i : step);
      Reduction{reducer, na_rm}.add(totals[i], convert<double>(term), position);
    }
  }
}

}  // namespace

void Lanes::start(int count) {
  count_ = count;
  has_others_ = false;
  std::fill_n(values_, count, reduction_.start().value);
  std::fill_n(details_, count, reduction_.sums() ? 0 : -1);
}

void Lanes::add(const Deal& deal) {
  with_reducer(reduction_.reducer, type_, [&](auto known, auto zero) {
    using T = decltype(zero);
    constexpr Reducer reducer = decltype(known)::value;
    if constexpr (reducer != Reducer::prod) {
      const bool others = deal.stride == 1
                              ? add_ordinary<reducer, true, T>(deal, values_, details_)
                              : add_ordinary<reducer, false, T>(deal, values_, details_);
      if (!others) return;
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
  total.value = values_[lane];
  if (reduction.sums()) total.error = details_[lane];
  if (reduction.locates() && details_[lane] >= 0) total.count = static_cast<Index>(details_[lane]);
  if (has_others_) reduction.merge(total, others_[lane]);
  return total;
}

void Lanes::totals(Accumulator* out, Index stride) const {
  for (int lane = 0; lane < count_; ++lane) out[lane * stride] = total(lane, reduction_);
}

Accumulator Lanes::merged() const {
  Accumulator all = reduction_.start();
  for (int lane = 0; lane < count_; ++lane) reduction_.merge(all, total(lane, reduction_));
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
