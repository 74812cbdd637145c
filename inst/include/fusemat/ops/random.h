// Random numbers as pure functions of a position and a seed, so that they fuse and every card
// draws the same stream. The generator is Philox2x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
#pragma once

#include "fusemat/ops/traits.h"
#include "fusemat/special/normal.h"

namespace fusemat::ops {

constexpr unsigned golden_step = 0x9E3779B9U;

FUSEMAT_INLINE Word philox(Word counter, unsigned key) {
  auto low = static_cast<unsigned>(counter);
  auto high = static_cast<unsigned>(counter >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round, key += golden_step) {
    const Word product = Word(0xD256D193U) * low;
    low = static_cast<unsigned>(product >> 32) ^ high ^ key;
    high = static_cast<unsigned>(product);
  }
  return Word(high) << 32 | low;
}

// Strictly between 0 and 1. The seed's bits past the key's 32 go to the top of the counter.
FUSEMAT_INLINE double unit_draw(double position, double seed) {
  const Word key = static_cast<Index>(seed);
  const Word bits =
      philox(static_cast<Index>(position) ^ (key >> 32 << 43), static_cast<unsigned>(key));
  return from_word<double>(0x3FF0000000000000ULL | bits >> 12) - (1 - 0x1p-53);
}

// The first operands are a position and a seed, both whole doubles.
template <int N, int Cost>
struct Draw : RealArithmetic<N> {
  static constexpr Missing missing = Missing::own;
  static constexpr int cost = Cost;
};

struct Uniform : Draw<2, 2 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T position, T seed) {
    return static_cast<T>(unit_draw(position, seed));
  }
};

// By inversion, as R does.
struct Normal : Draw<2, 4 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T position, T seed) {
    return static_cast<T>(special::normal_quantile(unit_draw(position, seed), false));
  }
};

// Where a random permutation of 0 ... total - 1 takes the position. A Feistel network permutes a
// square of just over `total` cells, and is followed until it comes back among them (Black and
// Rogaway, 2002). It mixes too slowly for totals below a few thousand.
struct Shuffle : Draw<3, 4 * transcendental> {
  template <class T>
  FUSEMAT_INLINE static T apply(T position, T seed, T total) {
    if (!(position >= 0 && position < total && total <= T(0x1p48))) return not_a_number<T>();
    const Word key = philox(static_cast<Index>(seed), 0);
    const double side = floor(sqrt(static_cast<double>(total))) + 1;
    const auto modulus = static_cast<unsigned>(side);
    auto row = static_cast<unsigned>(position / side);
    auto col = static_cast<unsigned>(position - row * side);
    while (true) {
      for (unsigned round = 0; round < 10; round += 2) {
        row = turned(row, scrambled(col, key, round), modulus);
        col = turned(col, scrambled(row, key, round + 1), modulus);
      }
      const double place = row * side + col;
      if (place < total) return static_cast<T>(place);
    }
  }

  // The multipliers are MurmurHash3's.
  FUSEMAT_INLINE static unsigned scrambled(unsigned x, Word key, unsigned round) {
    x = (x ^ (static_cast<unsigned>(key) + round * golden_step)) * 0xCC9E2D51U;
    x = (x ^ x >> 16 ^ static_cast<unsigned>(key >> 32)) * 0x85EBCA6BU;
    return (x ^ x >> 13) * 0xC2B2AE35U;
  }

  FUSEMAT_INLINE static unsigned turned(unsigned x, unsigned share, unsigned modulus) {
    x += static_cast<unsigned>(Word(share) * modulus >> 32);
    return x >= modulus ? x - modulus : x;
  }
};

}  // namespace fusemat::ops
