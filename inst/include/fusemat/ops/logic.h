// Comparisons, three-valued logic, tests, selection and conversions.
#pragma once

#include "fusemat/ops/traits.h"

namespace fusemat::ops {

struct Comparison : Predicate<2> {
  static constexpr Missing missing = Missing::first;
};

#define FUSEMAT_COMPARISON(Name, symbol)        \
  struct Name : Comparison {                    \
    template <class T>                          \
    FUSEMAT_INLINE static int apply(T x, T y) { \
      return x symbol y;                        \
    }                                           \
  };
FUSEMAT_COMPARISON(Equal, ==)
FUSEMAT_COMPARISON(NotEqual, !=)
FUSEMAT_COMPARISON(Less, <)
FUSEMAT_COMPARISON(LessEqual, <=)
FUSEMAT_COMPARISON(Greater, >)
FUSEMAT_COMPARISON(GreaterEqual, >=)
#undef FUSEMAT_COMPARISON

template <int N>
struct Connective : Predicate<N> {
  static constexpr Promote promote = Promote::to_logical;
};

struct Not : Connective<1> {
  FUSEMAT_INLINE static int apply(int x) { return is_missing(x) ? x : x == 0; }
};

struct And : Connective<2> {
  FUSEMAT_INLINE static int apply(int x, int y) {
    return (x == 0) | (y == 0) ? 0 : is_missing(x) | is_missing(y) ? na<int>() : 1;
  }
};

struct Or : Connective<2> {
  FUSEMAT_INLINE static int apply(int x, int y) {
    return Not::apply(And::apply(Not::apply(x), Not::apply(y)));
  }
};

struct IsNa : Predicate<1> {
  template <class T>
  FUSEMAT_INLINE static int apply(T x) {
    return is_missing(x);
  }
};

struct IsNan : Predicate<1> {
  template <class T>
  FUSEMAT_INLINE static int apply(T x) {
    return is_missing(x) && !is_na(x);
  }
};

struct IsFinite : Predicate<1> {
  template <class T>
  FUSEMAT_INLINE static int apply(T x) {
    return is_finite(x);
  }
};

struct IsInfinite : Predicate<1> {
  template <class T>
  FUSEMAT_INLINE static int apply(T x) {
    return !is_finite(x) && !is_missing(x);
  }
};

// A logical test does not take part in choosing the type, as it is the lowest.
struct Select : Operation<3> {
  template <class T>
  FUSEMAT_INLINE static T apply(T test, T yes, T no) {
    return is_missing(test) ? na<T>() : test != 0 ? yes : no;
  }
};

struct AsLogical : Predicate<1> {
  template <class T>
  FUSEMAT_INLINE static int apply(T x) {
    return is_missing(x) ? na<int>() : x != 0;
  }
};

template <class To, Yield Type>
struct Conversion : Operation<1> {
  static constexpr Yield yield = Type;
  template <class T>
  FUSEMAT_INLINE static To apply(T x) {
    return convert<To>(x);
  }
};

struct AsInt : Conversion<int, Yield::int32> {
  static constexpr Flags warning = integer_range;
};
struct AsFloat : Conversion<float, Yield::float32> {};
struct AsDouble : Conversion<double, Yield::float64> {};

}  // namespace fusemat::ops
