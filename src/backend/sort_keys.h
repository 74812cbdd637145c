// Elements as unsigned integers in the same order, so that one radix sort serves every type.
#pragma once

#include <type_traits>

#include "fusemat/scalar.h"

namespace fusemat {

template <class T>
using Key = std::conditional_t<sizeof(T) == 8, Word, unsigned>;

template <class T>
constexpr Key<T> last_key = ~Key<T>(0);

template <class T>
constexpr Key<T> sign_bit = Key<T>(1) << (8 * sizeof(T) - 1);

// Missing values come last in either direction, NaN before NA. from_key() undoes it.
template <class T>
FUSEMAT_INLINE Key<T> to_key(T x, bool decreasing) {
  if (is_missing(x)) return is_na(x) ? last_key<T> : last_key<T> - 1;
  const auto bits = static_cast<Key<T>>(to_word(x));
  if constexpr (same_type<T, int>) {
    return ((decreasing ? 0 - bits : bits) ^ sign_bit<T>)-1;
  } else {
    const Key<T> key = (bits & sign_bit<T>) != 0 ? ~bits : bits | sign_bit<T>;
    return decreasing ? ~key : key;
  }
}

template <class T>
FUSEMAT_INLINE T from_key(Key<T> key, bool decreasing) {
  if (key == last_key<T>) return na<T>();
  if constexpr (same_type<T, int>) {
    const Key<T> bits = (key + 1) ^ sign_bit<T>;
    return from_word<T>(decreasing ? 0 - bits : bits);
  } else {
    if (key == last_key<T> - 1) return not_a_number<T>();
    if (decreasing) key = ~key;
    return from_word<T>((key & sign_bit<T>) != 0 ? key ^ sign_bit<T> : ~key);
  }
}

// For order(), where NA ties with NaN and -0 with 0.
template <class T>
FUSEMAT_INLINE Key<T> to_tying_key(T x, bool decreasing) {
  return is_missing(x) ? last_key<T> : to_key(x == 0 ? T(0) : x, decreasing);
}

}  // namespace fusemat
