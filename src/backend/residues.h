// The arithmetic of products by the Chinese remainder theorem (Ozaki, Uchino and Imamura's second
// scheme), for the host compiler and nvcc alike. docs/products.md explains the method.
//
// A "line" is a row of the left factor or a column of the right one. Each is scaled by a power of
// two and rounded to whole numbers, whose product is known exactly from its remainders.
#pragma once

#include "fusemat/scalar.h"

namespace fusemat::residues {

using Wide = unsigned __int128;

constexpr int most_moduli = 16;

// Sums of int8 products over this many terms leave room in an int32 for Modulus::bias.
constexpr Index longest_run = 1023 * Index(128);

// Moments --------------------------------------------------------------------------------------

// rough_root(x) lies between sqrt(x) and sqrt(root_excess * x).
constexpr double root_excess = 1.125;

FUSEMAT_INLINE double rough_root(double x) {
  return x == 0 ? 0 : from_word<double>((to_word(x) >> 1) + 0x1FF8000000000000ULL);
}

// What the guard needs to know about part of a line.
struct Moments {
  double roots = 0;
  double squared_roots = 0;
  double squares = 0;  // Not finite if an element is not.
  double largest = 0;
  int fractional = 0;

  FUSEMAT_INLINE void add(double x) {
    const double size = fabs(x);
    const double root = rough_root(size);
    roots += root;
    squared_roots = fma(root, root, squared_roots);
    squares = fma(x, x, squares);
    largest = size > largest ? size : largest;
    fractional |= size < 0x1p52 && (size + 0x1p52) - 0x1p52 != size;
  }

  FUSEMAT_INLINE void merge(const Moments& part) {
    roots += part.roots;
    squared_roots += part.squared_roots;
    squares += part.squares;
    largest = part.largest > largest ? part.largest : largest;
    fractional |= part.fractional;
  }
};

// Each is the most over an operand's lines, of which those of zeros count for nothing.
enum Extreme {
  most_norm,
  most_inverse_norm,
  most_element,
  most_fractional,
  most_unevenness,  // 1 - cos(angle between the line's roots and a constant line).
  most_peakedness,  // Root mean square over mean square root.
  extreme_count
};

struct Survey {
  double most[extreme_count];
};

FUSEMAT_INLINE Survey survey_line(const Moments& line, Index length) {
  if (!is_finite(line.squares)) return {{infinity()}};
  if (line.largest == 0) return {};
  const double norm = sqrt(line.squares);
  const auto count = static_cast<double>(length);
  return {{norm, 1 / norm, line.largest, static_cast<double>(line.fractional),
           fabs(1 - line.roots / sqrt(line.squared_roots * count)),
           norm * sqrt(count) / line.squared_roots}};
}

// Splitting ------------------------------------------------------------------------------------

struct Modulus {
  unsigned p;
  unsigned reciprocal;  // floor(2^32 / p)
  unsigned powers[2];   // 256^j mod p in byte j.
  unsigned start;       // (128 - 2^63) mod p
  unsigned bias;        // The multiple of p nearest below 2^31.
  unsigned weight[4];   // The number below P that is 1 mod p and 0 mod the others, low part first.
  unsigned share;       // 2^32 weight / P
};

struct Encoding {
  int count;     // Of int8 products.
  bool direct;   // The elements are int8 as they stand, and there are no moduli.
  double reach;  // No scaled line has a larger norm. 0 leaves whole numbers unscaled.
  Word product[2];
  Modulus moduli[most_moduli];

  // The largest e with 2^e norm <= reach.
  FUSEMAT_INLINE int exponent(double norm) const {
    if (reach == 0 || norm == 0) return 0;
    return static_cast<int>(static_cast<Index>(to_word(reach) - to_word(norm)) >> 52);
  }
};

FUSEMAT_INLINE double power_of_two(int exponent) {
  return from_word<double>(static_cast<Word>(1023 + exponent) << 52);
}

// The whole number nearest to x scale, plus 2^63. Ints are never scaled.
template <class T>
FUSEMAT_INLINE Word to_biased(T x, double scale) {
  return static_cast<Word>(same_type<T, int> ? static_cast<Index>(x) : llrint(x * scale)) ^
         (Word(1) << 63);
}

FUSEMAT_INLINE unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
#ifdef __CUDA_ARCH__
  return __dp4a(a, b, sum);
#else
  for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 255) * (b >> shift & 255);
  return sum;
#endif
}

FUSEMAT_INLINE unsigned high_product(unsigned a, unsigned b) {
  return static_cast<unsigned>(Word(a) * b >> 32);
}

// 128 more than an int8 that is congruent to the number.
FUSEMAT_INLINE unsigned shifted_residue(Word biased, const Modulus& modulus) {
  const unsigned sum =
      dot_bytes(static_cast<unsigned>(biased), modulus.powers[0],
                dot_bytes(static_cast<unsigned>(biased >> 32), modulus.powers[1], modulus.start));
  // The sum is below 2^20, so this quotient is exact.
  return sum - modulus.p * high_product(sum, modulus.reciprocal + 1);
}

// The same when the number is an int8 itself.
FUSEMAT_INLINE unsigned shifted_byte(Word biased) {
  return (static_cast<unsigned>(biased) + 128) & 255;
}

// Combining ------------------------------------------------------------------------------------

// Rebuilds one element of the product from its sums. `limbs` is 2 while P < 2^64, and otherwise 4.
template <int limbs>
class Combiner {
 public:
  FUSEMAT_INLINE void add(int sum, const Modulus& modulus) {
    const unsigned positive = static_cast<unsigned>(sum) + modulus.bias;
    const unsigned rest = positive - modulus.p * high_product(positive, modulus.reciprocal);
    for (int i = 0; i < limbs; ++i) parts_[i] += Word(rest) * modulus.weight[i];
    multiples_ += Word(rest) * modulus.share;
  }

  // Exact if a double can hold it. Its size must be below safe_share * P.
  FUSEMAT_INLINE double value(const Encoding& encoding) const {
    const Word multiple = (multiples_ + (Word(1) << 31)) >> 32;
    Wide total = 0 - (Wide(encoding.product[1]) << 64 | encoding.product[0]) * multiple;
    for (int i = 0; i < limbs; ++i) total += Wide(parts_[i]) << (32 * i);
    const auto low = static_cast<Index>(static_cast<Word>(total));
    if constexpr (limbs == 2) return static_cast<double>(low);
    const auto high = static_cast<Index>(static_cast<Word>(total >> 64) + (low < 0 ? 1 : 0));
    return fma(static_cast<double>(high), 0x1p64, static_cast<double>(low));
  }

 private:
  Word parts_[limbs] = {};
  Word multiples_ = 0;
};

// The multiple of P is found to within 2^-19, so the product must stay that far from P / 2.
constexpr double safe_share = 0.5 - 0x1p-16;

constexpr int most_narrow_moduli = 8;

// alpha times an element of the unscaled product, plus beta times what is there.
template <class T>
FUSEMAT_INLINE void deliver(T& cell, double scaled, int exponent, double alpha, double beta) {
  const double term = alpha * (scaled * power_of_two(-exponent));
  cell = static_cast<T>(beta == 0 ? term : fma(beta, static_cast<double>(cell), term));
}

}  // namespace fusemat::residues
