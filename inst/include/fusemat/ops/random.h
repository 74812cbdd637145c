// Random numbers as pure functions of a position and a seed, so that they fuse and every card
// draws the same stream. The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
#pragma once

#include "fusemat/ops/traits.h"

namespace fusemat::ops {

struct RandomBits {
  Word first, second;
};

FUSEMAT_INLINE RandomBits philox(Word counter, Word key) {
  auto a = static_cast<unsigned>(counter);
  auto b = static_cast<unsigned>(counter >> 32);
  unsigned c = 0;
  unsigned d = 0;
  auto key_low = static_cast<unsigned>(key);
  auto key_high = static_cast<unsigned>(key >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round) {
    const Word left = Word(0xD2511F53U) * a;
    const Word right = Word(0xCD9E8D57U) * c;
    a = static_cast<unsigned>(right >> 32) ^ b ^ key_low;
    b = static_cast<unsigned>(right);
    c = static_cast<unsigned>(left >> 32) ^ d ^ key_high;
    d = static_cast<unsigned>(left);
    key_low += 0x9E3779B9U;
    key_high += 0xBB67AE85U;
  }
  return {Word(b) << 32 | a, Word(d) << 32 | c};
}

// Strictly between 0 and 1.
FUSEMAT_INLINE double unit_interval(Word bits) {
  return from_word<double>(0x3FF0000000000000ULL | bits >> 12) - (1 - 0x1p-53);
}

// Operands: a position and a seed, both whole doubles.
struct Draw : RealArithmetic<2> {
  static constexpr Missing missing = Missing::own;
  static constexpr int cost = 3 * transcendental;
  FUSEMAT_INLINE static RandomBits bits(double position, double seed) {
    return philox(static_cast<Index>(position), static_cast<Index>(seed));
  }
};

struct Uniform : Draw {
  template <class T>
  FUSEMAT_INLINE static T apply(T position, T seed) {
    return static_cast<T>(unit_interval(bits(position, seed).first));
  }
};

// By the Box-Muller transform.
struct Normal : Draw {
  template <class T>
  FUSEMAT_INLINE static T apply(T position, T seed) {
    const RandomBits pair = bits(position, seed);
    return static_cast<T>(sqrt(-2 * log(unit_interval(pair.first))) *
                          cos(6.283185307179586 * unit_interval(pair.second)));
  }
};

}  // namespace fusemat::ops
