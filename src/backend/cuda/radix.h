// CUB's radix sort. Each kind is slow to compile, so there are four, in a file of their own.
#pragma once

#include <bit>

#include "backend/cuda/context.h"

namespace fusemat::cuda {

// Two arrays of one size. The data are in `current`, and a sort may swap the two.
template <class T>
struct Alternating {
  T* current;
  T* spare;
};

// K is unsigned or double. Doubles are in the order of their bits where they are NaN.
template <class K>
void radix_sort(Context& context, Alternating<K>& keys, Index count);

// Stable, on the keys' lowest `bits`. K is unsigned or Word.
template <class K>
void radix_sort(Context& context, Alternating<K>& keys, Alternating<int>& positions, Index count,
                int bits);

// The number of bits that the values 0 ... most need.
inline int bits_for(Index most) { return std::bit_width(static_cast<Word>(most) | 1); }

}  // namespace fusemat::cuda
