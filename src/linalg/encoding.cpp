#include "linalg/encoding.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace fusemat::linalg {
namespace {

using namespace residues;

// The largest numbers up to 256 with no common factor.
constexpr unsigned primes_to_each_other[most_moduli] = {256, 255, 253, 251, 247, 241, 239, 233,
                                                        229, 227, 223, 217, 211, 199, 197, 193};

Modulus make_modulus(unsigned p, Wide product) {
  Modulus modulus{};
  modulus.p = p;
  modulus.reciprocal = static_cast<unsigned>((Word(1) << 32) / p);
  for (int j = 0; j < 8; ++j)
    modulus.powers[j / 4] |= static_cast<unsigned>((Word(1) << (8 * j)) % p) << (8 * (j % 4));
  modulus.start = static_cast<unsigned>((128 + p - (Word(1) << 63) % p) % p);
  modulus.bias = (1U << 31) / p * p;
  const auto others = static_cast<unsigned>(product / p % p);
  unsigned inverse = 1;
  while (inverse * others % p != 1) ++inverse;
  for (int i = 0; i < 4; ++i)
    modulus.weight[i] = static_cast<unsigned>(product / p * inverse >> (32 * i));
  modulus.share = static_cast<unsigned>((Word(inverse) << 32) / p);
  return modulus;
}

// By the number of moduli, from 1.
const Encoding& with_moduli(int count) {
  static const auto encodings = [] {
    std::array<Encoding, most_moduli> made{};
    Wide product = 1;
    for (int last = 0; last < most_moduli; ++last) {
      product *= primes_to_each_other[last];
      made[last].count = last + 1;
      made[last].product[0] = static_cast<Word>(product);
      made[last].product[1] = static_cast<Word>(product >> 64);
      for (int t = 0; t <= last; ++t)
        made[last].moduli[t] = make_modulus(primes_to_each_other[t], product);
    }
    return made;
  }();
  return encodings[count - 1];
}

// The largest element of the product that the moduli determine, less a margin for the rounding of
// the norms that are compared with it.
double capacity(const Encoding& encoding) {
  const double product = std::ldexp(static_cast<double>(encoding.product[1]), 64) +
                         static_cast<double>(encoding.product[0]);
  return safe_share * (1 - 0x1p-18) * product;
}

// No element of the product is larger than the two norms multiplied (Cauchy and Schwarz).
Verdict exact_encoding(const Survey& a, const Survey& b, Index length, int most_count) {
  const double bound = a.most[most_norm] * b.most[most_norm];
  const double largest = std::max(a.most[most_element], b.most[most_element]);
  Verdict verdict;
  // The runs of a long product are added in floating point.
  if (largest < 0x1p62 && (length <= longest_run || bound < 0x1p52)) {
    verdict.encoding.count = 1;
    verdict.encoding.direct = largest <= 127;
    if (verdict.encoding.direct) return verdict;
    for (int count = 1; count <= most_count; ++count) {
      if (bound <= capacity(with_moduli(count))) return {with_moduli(count)};
    }
  }
  return {{}, "the whole numbers are too large"};
}

// The native product's rms error on normal data, in units of u |a| |b|, and that data's peakedness.
constexpr double native_rms_error = 0.22;
constexpr double normal_peakedness = 1.16;
constexpr double tolerated_rms_ratio = 1.4;

// Rounding the scaled lines a and b errs by at most (|a|_1 + |b|_1) / 2 + k / 4. That must stay
// within the ordinary bound k u sum |a| |b|, whose sum is at least
//   k q(a) q(b) cos^2(angle(a) + angle(b)) / root_excess^2
// for q the mean square root, and the angles between each line's roots and a constant line.
Verdict rounding_encoding(const Survey& a, const Survey& b, Index length, DType type) {
  const auto k = static_cast<double>(length);
  const double unit = type == DType::float32 ? 0x1p-24 : 0x1p-53;
  const auto angle = [](const Survey& x) {
    return std::acos(1 - x.most[most_unevenness] - 0x1p-20);
  };
  const double overlap = std::cos(angle(a) + angle(b));
  const double peaks[] = {a.most[most_peakedness], b.most[most_peakedness]};
  const double heavy_tails =
      std::max(1.0, peaks[0] * peaks[1] / (normal_peakedness * normal_peakedness));
  // Combining, scaling and storing round too, once for each run.
  const double allowed = (k - 4 * std::ceil(k / longest_run)) * unit;

  for (int count = usual_product_count(type); overlap > 0 && count <= most_moduli; ++count) {
    Encoding encoding = with_moduli(count);
    encoding.reach = std::sqrt(capacity(encoding)) - std::sqrt(k) / 2;
    const double least_norm = encoding.reach / 2;
    const double inverse_q[] = {peaks[0] * std::sqrt(k) / least_norm,
                                peaks[1] * std::sqrt(k) / least_norm};
    const double worst = (inverse_q[0] / 2 + inverse_q[1] / 2 + inverse_q[0] * inverse_q[1] / 4) *
                         root_excess * root_excess / (overlap * overlap);
    const double rms = 1 / (std::sqrt(6.0) * least_norm * unit);
    if (worst <= allowed && rms * heavy_tails <= tolerated_rms_ratio * native_rms_error)
      return {encoding};
  }
  return {{}, "the elements are too sparse or too unequal"};
}

}  // namespace

int usual_product_count(DType type) { return type == DType::float32 ? 7 : 14; }

Verdict choose_encoding(const Survey& a, const Survey& b, Index length, DType type) {
  // Within these norms the native product neither overflows nor loses accuracy to underflow.
  const double range = type == DType::float32 ? 0x1p45 : 0x1p400;
  for (const Survey* x : {&a, &b}) {
    if (!is_finite(x->most[most_norm])) return {{}, "an element is missing, infinite or huge"};
    if (std::max(x->most[most_norm], x->most[most_inverse_norm]) > range)
      return {{}, "the elements are near overflow or underflow"};
  }
  if (a.most[most_fractional] == 0 && b.most[most_fractional] == 0) {
    const Verdict exact =
        exact_encoding(a, b, length, is_real(type) ? usual_product_count(type) : most_moduli);
    if (exact.objection == nullptr || !is_real(type)) return exact;
  }
  return rounding_encoding(a, b, length, type);
}

}  // namespace fusemat::linalg
