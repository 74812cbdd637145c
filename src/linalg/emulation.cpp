#include "linalg/emulation.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "backend/int8_engine.h"
#include "common/error.h"
#include "common/settings.h"
#include "core/elementwise.h"
#include "linalg/encoding.h"

namespace fusemat::linalg {
namespace {

using residues::Encoding;
using residues::Survey;

// A triangle is covered by this many bands of columns.
constexpr Index bands = 8;

// How many times quicker than cuBLAS a product of TF32 slices is.
constexpr double slices_gain = 2;

// Its tiles are 256 x 64, and a sum of few terms would be less accurate than a native one.
bool suits_slices(Card& card, Shape result, Index inner, DType type) {
  if (type != DType::float32 || !card.backend().blas().can_slice()) return false;
  const auto [narrow, wide] = std::minmax(result.rows, result.cols);
  const double work = static_cast<double>(result.size()) * static_cast<double>(inner);
  return take_path("slices", narrow >= 48 && wide >= 512 && inner >= 256 && work >= 1e9);
}

// Costs in int8 operations, from a card's attributes and the shape. No timing enters, so the same
// input always takes the same path.
class Costs {
 public:
  Costs(Card& card, Shape result, Index inner, DType type, bool symmetric)
      : cells_(static_cast<double>(result.size()) * (symmetric ? 0.55 : 1)),
        elements_(static_cast<double>(inner) *
                  static_cast<double>(result.rows + (symmetric ? 0 : result.cols))),
        size_(size_of(type)),
        one_product_(2 * cells_ * static_cast<double>(inner)),
        native_(one_product_ *
                card.backend().blas().int8().advantage(is_real(type) ? type : DType::float64) /
                (!symmetric && suits_slices(card, result, inner, type) ? slices_gain : 1)),
        wait_(per_wait * card.properties().processors),
        slowdown_(result.size() / (symmetric ? 2 * bands : 1) <
                          filling_cells * card.properties().processors
                      ? 1.15
                      : 1) {}

  bool pays(int count) const {
    const double bytes = elements_ * (size_ + count) + cells_ * (6 * count + size_);
    return survey() + count * one_product_ * slowdown_ + per_byte * bytes < 0.9 * native_;
  }
  // A refusal wastes the survey, and a look at one corner wastes a wait.
  bool can_survey() const { return survey() < 0.08 * native_; }
  bool can_glance() const { return wait_ < 0.02 * native_; }

 private:
  // An H200 does 1400 TOP/s, moves 4.2 TB/s, and stands idle for 50 us when the host waits for it.
  static constexpr double per_byte = 330;
  static constexpr double per_wait = 5e8;

  double survey() const { return per_byte * elements_ * size_ + 2 * wait_; }

  double cells_, elements_, size_, one_product_, native_, wait_, slowdown_;
};

// The norms and surveys of both factors' lines. Waits for the card.
class Surveyed {
 public:
  Surveyed(Card& card, const Factor& a, const Factor& b, bool same)
      : memory_(writable_copy(
            constant(card, DType::float64, 0, {header + a.rows() + (same ? 0 : b.rows()), 1}))) {
    Int8Engine& engine = card.backend().blas().int8();
    auto* on_card = memory_.view().as<Survey>();
    double* norms = memory_.view().as<double>() + header;
    row_norms = col_norms = norms;
    engine.survey(a, norms, on_card);
    if (!same) {
      col_norms = norms + a.rows();
      engine.survey(b, norms + a.rows(), on_card + 1);
    }
    card.backend().download(memory_.view().block(0, 0, header, 1), surveys, DType::float64);
    if (same) surveys[1] = surveys[0];
  }

  Survey surveys[2];
  const double* row_norms;
  const double* col_norms;

 private:
  static constexpr Index header = 2 * Index(residues::extreme_count);
  Dense memory_;
};

bool looks_whole(Card& card, const Factor& a, const Factor& b) {
  const auto corner = [](const Factor& x) {
    return x.block(0, 0, std::min<Index>(x.rows(), 64), std::min<Index>(x.cols(), 64));
  };
  const Surveyed corners(card, corner(a), corner(b), false);
  return corners.surveys[0].most[residues::most_fractional] +
             corners.surveys[1].most[residues::most_fractional] ==
         0;
}

// The result is computed in blocks. Their size changes the speed, and never a bit of the result.
struct Blocks {
  Index rows, cols, length;
  int count;
  bool shared;  // The right-hand planes are part of the left-hand ones.

  Index left_bytes() const { return count * rows * length; }
  Index right_bytes() const { return shared ? 0 : count * cols * length; }
  Index bytes() const { return left_bytes() + right_bytes() + 4 * Index(count) * rows * cols; }
};

// With some to spare. The driver is slow to ask, so it is asked only if the pool must grow.
bool has_room(Card& card, std::size_t bytes) {
  bytes += bytes / 8;
  if (card.statistics().memory_used + bytes > card.limit()) return false;
  const std::size_t cached = card.backend().cached_bytes();
  return card.properties().is_host() || bytes <= cached ||
         bytes <= cached + card.backend().free_bytes();
}

// An update is a step in factorising a matrix whose order is c.ld, and may take that much again.
Index workspace_allowed(const Product& product) {
  const Index order = std::min<Index>(product.c.ld, 1 << 24);
  const bool limited = product.beta != 0 && path_setting("emulate") != Path::always;
  return limited ? order * order * size_of(product.c.type) : std::numeric_limits<Index>::max();
}

// Whether that leaves blocks large enough to be quick.
bool is_allowed_enough(const Product& product) {
  constexpr Index quick = 4096;
  const Blocks blocks{std::min(product.c.rows, quick), std::min(product.c.cols, quick),
                      product.a.cols(), usual_product_count(product.c.type), false};
  return blocks.bytes() <= workspace_allowed(product);
}

std::optional<Blocks> choose_blocks(Card& card, const Product& product, int count, Index least) {
  // Larger blocks gain nothing, and fresh memory has its price.
  constexpr Index most_sum_bytes = Index(1) << 31;
  constexpr Index most_extent = 1 << 15;
  const auto share_of = [](Index extent, Index most) {
    return round_up(divide_up(extent, divide_up(extent, most)),
                    extent > 2048 ? 256 : Planes::line_unit);
  };
  const Index rows = product.c.rows;
  const Index cols = product.c.cols;
  const Index length = product.a.cols();
  Index most_rows = most_extent;
  Index most_cols = std::clamp<Index>(
      most_sum_bytes / (4 * Index(count) * std::min(rows, most_rows)), 1024, most_extent);
  if (product.triangle) most_cols = std::min(most_cols, std::max<Index>(least / 2, cols / bands));
  while (true) {
    const Blocks blocks{
        share_of(rows, most_rows), share_of(cols, most_cols),
        round_up(divide_up(length, divide_up(length, residues::longest_run)), Planes::length_unit),
        count, product.triangle && rows <= most_rows};
    if (blocks.bytes() <= workspace_allowed(product) && has_room(card, blocks.bytes()))
      return blocks;
    most_rows = std::min(most_rows, rows);
    most_cols = std::min(most_cols, cols);
    if (std::max(most_rows, most_cols) <= least) return std::nullopt;
    (most_rows > most_cols ? most_rows : most_cols) /= 2;
  }
}

class Emulation {
 public:
  Emulation(Card& card, const Product& product, const Surveyed& surveyed, const Encoding& encoding,
            const Blocks& blocks)
      : engine_(card.backend().blas().int8()),
        product_(product),
        surveyed_(surveyed),
        encoding_(encoding),
        blocks_(blocks),
        workspace_(card, blocks.bytes()) {}

  void run() {
    const Index inner = product_.a.cols();
    for (Index k = 0; k < inner; k += blocks_.length) {
      for (Index top = 0; top < product_.c.rows; top += blocks_.rows) {
        run_rows(top, k, std::min(blocks_.length, inner - k));
      }
    }
  }

 private:
  Planes split(const Factor& lines, const double* norms, Index offset) {
    const Index count = round_up(lines.rows(), Planes::line_unit);
    const Index length = round_up(lines.cols(), Planes::length_unit);
    const Planes planes{workspace_.data<signed char>() + offset, count, length, count * length,
                        encoding_.count};
    engine_.split(lines, norms, encoding_, planes);
    return planes;
  }

  static Planes part(Planes planes, Index first, Index count) {
    planes.data += first * planes.length;
    planes.lines = round_up(count, Planes::line_unit);
    return planes;
  }

  void run_rows(Index top, Index k, Index length) {
    const View& c = product_.c;
    const Index bottom = std::min(c.rows, top + blocks_.rows);
    const Planes left =
        split(product_.a.block(top, k, bottom - top, length), surveyed_.row_norms + top, 0);
    int* sums = reinterpret_cast<int*>(workspace_.data<char>() + blocks_.left_bytes() +
                                       blocks_.right_bytes());
    for (Index col = 0; col < c.cols; col += blocks_.cols) {
      const Index width = std::min(blocks_.cols, c.cols - col);
      const Index first = product_.triangle == Triangle::lower ? std::max(top, col) : top;
      const Index end =
          product_.triangle == Triangle::upper ? std::min(bottom, col + width) : bottom;
      if (first >= end) continue;
      const Planes rows = part(left, first - top, end - first);
      const Planes cols = blocks_.shared ? part(left, col, width)
                                         : split(product_.b.t().block(col, k, width, length),
                                                 surveyed_.col_norms + col, blocks_.left_bytes());
      engine_.multiply(rows, cols, sums);
      engine_.combine(
          {sums, rows.lines, cols.lines, surveyed_.row_norms + first, surveyed_.col_norms + col},
          encoding_, product_.alpha, k == 0 ? product_.beta : 1,
          c.block(first, col, end - first, width));
    }
  }

  Int8Engine& engine_;
  const Product& product_;
  const Surveyed& surveyed_;
  const Encoding& encoding_;
  Blocks blocks_;
  Buffer workspace_;
};

constexpr const char* no_gain = "int8 products would not be quicker";
constexpr const char* no_room = "there is no room for the workspace";

// Sets `writing` once all memory has been taken.
ProductPath attempt(Card& card, const Product& product, bool& writing) {
  const DType type = product.a.view.type;
  const Index inner = product.a.cols();
  const Shape shape{product.c.rows, product.c.cols};
  const bool symmetric = product.triangle.has_value();
  const bool forced = path_setting("emulate") == Path::always;
  if (!may_emulate(card, shape, inner, type, symmetric)) return {0, no_gain};
  if (!hooks().may_emulate()) return {0, "options(fusemat.emulate = FALSE)"};
  if (!is_allowed_enough(product)) return {0, no_room};
  const Costs costs(card, shape, inner, type, symmetric);
  const bool only_whole_pays =
      is_real(type) && !(costs.pays(usual_product_count(type)) && costs.can_survey());
  if (!forced && only_whole_pays && !looks_whole(card, product.a, product.b.t()))
    return {0, no_gain};

  const Surveyed surveyed(card, product.a, product.b.t(), symmetric);
  const Verdict verdict = choose_encoding(surveyed.surveys[0], surveyed.surveys[1], inner, type);
  if (verdict.objection != nullptr) return {0, verdict.objection};
  const int count = verdict.encoding.count;
  if (!forced && !costs.pays(count)) return {0, no_gain};
  const auto blocks = choose_blocks(card, product, count, forced ? 2 * Planes::line_unit : 1024);
  if (!blocks) return {0, no_room};
  ++card.backend().counters.kernels;
  Emulation emulation(card, product, surveyed, verdict.encoding, *blocks);
  writing = true;
  emulation.run();
  return {count, verdict.encoding.reach == 0 ? "whole numbers, exact" : "within the native error"};
}

}  // namespace

bool may_emulate(Card& card, Shape result, Index inner, DType type, bool symmetric) {
  // Int8 products are at full speed only on large tiles.
  if (std::min({result.rows, result.cols, inner}) < 512) return take_path("emulate", false);
  const Costs costs(card, result, inner, type, symmetric);
  const bool worth_a_look = !is_real(type) || costs.can_glance() ||
                            (costs.pays(usual_product_count(type)) && costs.can_survey());
  return take_path("emulate", worth_a_look && costs.pays(1));
}

bool emulate(Card& card, const Product& product) {
  bool writing = false;
  try {
    card.last_product = attempt(card, product, writing);
  } catch (const Error& error) {
    if (writing || std::strcmp(error.kind(), Error::memory) != 0) throw;
    card.last_product = {0, no_room};
  }
  return card.last_product.int8_products > 0;
}

bool multiply_in_slices(Card& card, const Product& product) {
  const auto& [alpha, a, b, beta, c, triangle] = product;
  if (!suits_slices(card, {c.rows, c.cols}, a.cols(), c.type) || !hooks().may_emulate())
    return false;
  try {
    card.backend().blas().sliced_gemm(alpha, a, b, beta, c);
  } catch (const Error& error) {
    if (std::strcmp(error.kind(), Error::memory) != 0) throw;
    return false;
  }
  card.last_product = {0, "three TF32 products"};
  return true;
}

}  // namespace fusemat::linalg
