// What an element-wise operation declares about itself, and the NA rules that follow from it.
#pragma once

#include "fusemat/scalar.h"

namespace fusemat::ops {

constexpr int max_arity = 4;

// The one type that all operands are converted to, given their common type.
enum class Promote : unsigned char { none, to_number, to_real, to_logical };

// The result's type: the operands', or a fixed one.
enum class Yield : unsigned char { operand, logical, int32, float32, float64 };

enum class Missing : unsigned char {
  first,    // apply() may see anything; the first missing operand replaces its result.
  guarded,  // apply() sees no missing operand; the result is NA if any is NA, else NaN.
  own       // apply() deals with missing operands.
};

// Costs in additions, roughly. They decide whether a value used twice is stored or recomputed.
constexpr int cheap = 1;
constexpr int transcendental = 12;
constexpr int iterative = 100;

template <int N>
struct Operation {
  static constexpr int arity = N;
  static constexpr Promote promote = Promote::none;
  static constexpr Yield yield = Yield::operand;
  static constexpr Missing missing = Missing::own;
  // Raised when the result is missing although no operand is.
  static constexpr Flags warning = 0;
  // Whether objection(operands...) gives further flags, for results that are not missing.
  static constexpr bool objects = false;
  static constexpr int cost = cheap;
  // Whether apply() on reals gives NaN for any NaN operand. Generated code then leaves out the
  // rules for NA, and comes back to a cell only if it ends in NaN.
  static constexpr bool spreads_nan = false;
};

template <int N>
struct Arithmetic : Operation<N> {
  static constexpr Promote promote = Promote::to_number;
  static constexpr Missing missing = Missing::first;
};

template <int N>
struct RealArithmetic : Arithmetic<N> {
  static constexpr Promote promote = Promote::to_real;
};

template <int N>
struct Predicate : Operation<N> {
  static constexpr Yield yield = Yield::logical;
};

// A function of reals that warns "NaNs produced" outside its domain.
template <int N, int Cost = transcendental>
struct Function : Operation<N> {
  static constexpr Promote promote = Promote::to_real;
  static constexpr Missing missing = Missing::guarded;
  static constexpr Flags warning = nan_produced;
  static constexpr int cost = Cost;
};

// Whether Op ever runs on T.
template <class Op, class T>
constexpr bool accepts =
    same_type<T, int> ? Op::promote != Promote::to_real : Op::promote != Promote::to_logical;

template <class Op, class T, class... Rest>
FUSEMAT_INLINE auto apply_with_na(Flags& flags, T x, Rest... rest) {
  using Result = decltype(Op::apply(x, rest...));
  const bool absent = (is_missing(x) | ... | is_missing(rest));
  if constexpr (Op::missing == Missing::guarded) {
    if (absent) {
      if constexpr (same_type<Result, int>) {
        return na<int>();
      } else {
        return (is_na(x) || ... || is_na(rest)) ? na<Result>() : not_a_number<Result>();
      }
    }
  }
  const Result result = Op::apply(x, rest...);
  if constexpr (Op::objects) flags |= is_missing(result) ? 0 : Op::objection(x, rest...);
  constexpr Flags warning = same_type<Result, int> ? Op::warning : Op::warning & nan_produced;
  if constexpr (warning != 0) flags |= (is_missing(result) & !absent) ? warning : 0;
  if constexpr (Op::missing != Missing::first) {
    return result;
  } else if constexpr (same_type<Result, int>) {
    return absent ? na<int>() : result;
  } else {
    T first = x;
    ((first = is_missing(first) ? first : rest), ...);
    return absent ? first : result;
  }
}

// Op's value with R's rules for NA. Operands past its arity are ignored.
template <class Op, class T>
FUSEMAT_INLINE auto evaluate(Flags& flags, T a, [[maybe_unused]] T b = T(),
                             [[maybe_unused]] T c = T(), [[maybe_unused]] T d = T()) {
  if constexpr (Op::arity == 1) {
    return apply_with_na<Op>(flags, a);
  } else if constexpr (Op::arity == 2) {
    return apply_with_na<Op>(flags, a, b);
  } else if constexpr (Op::arity == 3) {
    return apply_with_na<Op>(flags, a, b, c);
  } else {
    return apply_with_na<Op>(flags, a, b, c, d);
  }
}

}  // namespace fusemat::ops
