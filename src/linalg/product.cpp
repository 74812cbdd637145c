#include "linalg/product.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/settings.h"
#include "core/dropping.h"
#include "core/elementwise.h"
#include "core/reduce.h"
#include "core/windows.h"
#include "linalg/emulation.h"

namespace fusemat::linalg {
namespace {

constexpr int double_digits = 53;

// Without a quick syrk, a triangle is covered by general products of this width, once the factor
// has enough elements for each of them to fill a GPU.
constexpr Index band_width = 128;
constexpr Index least_banded_size = 1 << 23;

void scale_in_place(Card& card, double beta, const View& c) {
  if (beta == 1) return;
  store_into(c, beta == 0 ? constant(card, c.type, 0, {c.rows, c.cols}) : borrow(card, c) * beta);
}

void multiply_directly(Card& card, double alpha, const Factor& a, const Factor& b, double beta,
                       const View& c) {
  ++card.backend().counters.kernels;
  if (!multiply_in_slices(card, {alpha, a, b, beta, c, std::nullopt}))
    card.backend().blas().gemm(alpha, a, b, beta, c);
}

// Covers a triangle of c = alpha a b + beta c with general products, `band` rows or columns each.
template <class Multiply>
void multiply_bands(Card& card, const Product& product, Index band, const Multiply& general) {
  const auto& [alpha, a, b, beta, c, triangle] = product;
  for (Index first = 0; first < c.rows; first += band) {
    const Index width = std::min(band, c.rows - first);
    const Index rows = triangle == Triangle::lower ? c.rows - first : width;
    const Index cols = triangle == Triangle::lower ? width : c.rows - first;
    general(card, alpha, a.block(first, 0, rows, a.cols()), b.block(0, first, a.cols(), cols), beta,
            c.block(first, first, rows, cols));
  }
}

// The lower triangle of c = alpha a y, where the weighted factor exists only a piece at a time.
void multiply_pieces(Card& card, double alpha, const Factor& a, const WeightedRows& y,
                     const View& c) {
  const bool host = card.properties().is_host();
  const Index order = c.rows;
  const Index piece_size = take_path("short_pieces", false) ? 1 : host ? 1 << 20 : 1 << 24;
  const Index pieces = divide_up(a.cols(), std::max(piece_size / order, 4 * order));
  const Index length = round_up(divide_up(a.cols(), pieces), 64);  // Keeps the columns aligned.
  const Index band =
      std::max(host ? band_width / 2 : band_width, order / 8 / band_width * band_width);
  for (Index first = 0; first < a.cols(); first += length) {
    const Shape shape{std::min(length, a.cols() - first), order};
    const Dense piece = writable_copy(
        apply(y.op, {block(y.rows, first, 0, shape), block(y.weights, first, 0, shape)}));
    const Factor left = a.block(0, first, order, shape.rows);
    const double beta = first > 0 ? 1 : 0;
    multiply_bands(card, {alpha, left, {piece.view()}, beta, c, Triangle::lower}, band, multiply);
  }
}

// alpha x (w x'), where w weighs the rows of x'. Only one triangle is computed.
Array weighted_gram(const Array& x, const WeightedRows& y, double alpha) {
  Card& card = x.card();
  Blas& blas = card.backend().blas();
  const ScaledFactor a = as_factor(x);
  const Array weights = block(y.weights, 0, 0, {x.cols(), 1});
  Dense result(card, x.type(), {x.rows(), x.rows()});
  card.last_product = {0, "one triangle of a weighted product"};
  if (y.op == Op::Multiply && a.scale == 1 &&
      blas.weighted_syrk(alpha, a.factor, weights.view(), result.view())) {
    ++card.backend().counters.kernels;
  } else {
    multiply_pieces(card, alpha * a.scale, a.factor, y, result.view());
  }
  blas.mirror(Triangle::lower, result.view());
  return std::move(result).finish();
}

std::optional<Array> weighted_product(const Array& x, const Array& y, double alpha) {
  const bool large = y.size() >= least_banded_size && y.cols() > 1;
  if (x.rows() != y.cols() || !take_path("weighted_gram", large)) return std::nullopt;
  for (const auto& [left, right] : {std::pair(x, y), std::pair(transpose(y), transpose(x))}) {
    const std::optional<WeightedRows> weighted = as_weighted_rows(right);
    if (weighted && are_transposes(left, weighted->rows))
      return weighted_gram(left, *weighted, alpha);
  }
  return std::nullopt;
}

// The operands have one real type. Without y, the product is x x'.
Array real_product(const Array& x, const Array* y, double alpha, bool lasting = false) {
  const Shape shape{x.rows(), y != nullptr ? y->cols() : x.rows()};
  if (shape.size() == 1) {
    x.card().last_product = {0, "the result is one sum"};
    const Array terms = x * (y != nullptr ? *y : x);
    return reduce(terms, Sink::whole, {Reducer::sum, false}, x.type()) * alpha;
  }
  if (std::max({shape.rows, shape.cols, x.cols()}) > max_int) {
    fail(Error::shape, "a matrix product cannot have an extent above ", max_int);
  }
  if (auto weighted = y != nullptr ? weighted_product(x, *y, alpha) : std::nullopt)
    return *weighted;
  const FactorPlan left = plan_factor(x);
  const FactorPlan right = y != nullptr ? plan_factor(*y) : left;
  const auto make = [=, symmetric = y == nullptr] {
    const ScaledFactor a = left.over(stored_for_now(left.source));
    const ScaledFactor b = symmetric ? a : right.over(stored_for_now(right.source));
    Card& card = a.owner.card();
    Dense result(card, a.owner.type(), shape);
    const double scale = alpha * a.scale * b.scale;
    if (symmetric) {
      multiply_symmetric(card, Triangle::lower, scale, a.factor, 0, result.view());
      card.backend().blas().mirror(Triangle::lower, result.view());
    } else {
      multiply(card, scale, a.factor, b.factor, 0, result.view());
    }
    return std::move(result).finish();
  };
  Array result = make();
  // These cost no more than a few passes over the result.
  const Index few_terms = x.card().properties().bytes_per_addition < 1 ? 128 : 16;
  if (lasting && x.cols() <= few_terms)
    allow_dropping(result, {make, x.cols()}, {left.source, right.source});
  return result;
}

// Converts under a transpose, not over it, so that BLAS still does the transposing.
Array cast_factor(const Array& x, DType type) {
  if (x.type() == type) return x;
  const Array flipped = transpose(x);
  return is_window(x) && !is_window(flipped) ? transpose(cast(flipped, type)) : cast(x, type);
}

double bits_of_largest(const Array& x) {
  if (x.type() == DType::logical) return 0;
  return std::log2(std::max(1.0, reduce_to_scalar(apply(Op::Abs, {x}), Reducer::max, true)));
}

// x in base `base`, lowest digit first, each digit with x's sign.
std::vector<Array> digits_of(Array x, double bits, int digit_bits) {
  const double base = std::ldexp(1, digit_bits);
  std::vector<Array> digits;
  for (int used = digit_bits; used < bits; used += digit_bits) {
    const Array high = apply(Op::Trunc, {x * (1 / base)});
    digits.push_back(x - high * base);
    x = high;
  }
  digits.push_back(x);
  return digits;
}

// Reads the ints as they are, with no copy in double.
std::optional<Array> emulated_integer_product(const Array& x, const Array& y, bool symmetric) {
  const Shape shape{x.rows(), y.cols()};
  if (!may_emulate(x.card(), shape, x.cols(), x.type(), symmetric)) return std::nullopt;
  const ScaledFactor a = as_factor(x);
  const ScaledFactor b = as_factor(y);
  Dense result(x.card(), DType::float64, shape);
  const auto triangle = symmetric ? std::optional(Triangle::lower) : std::nullopt;
  if (!emulate(x.card(), {1, a.factor, b.factor, 0, result.view(), triangle})) return std::nullopt;
  if (symmetric) x.backend().blas().mirror(Triangle::lower, result.view());
  return std::move(result).finish();
}

// Sums of whole numbers are exact in double below 2^53. Operands that could pass that are cut into
// digits whose products cannot, so the result is exact whenever a double can hold it.
Array integer_product(const Array& x, const Array& y, bool symmetric) {
  if (auto emulated = emulated_integer_product(x, y, symmetric)) return *emulated;
  const double inner_bits = std::log2(static_cast<double>(x.cols()));
  const double x_bits = bits_of_largest(x);
  const double y_bits = symmetric ? x_bits : bits_of_largest(y);
  const Array a = cast_factor(x, DType::float64);
  const Array b = cast_factor(y, DType::float64);
  if (x_bits + y_bits + inner_bits < double_digits - 1) {
    return real_product(a, symmetric ? nullptr : &b, 1);
  }
  // Three bits are spare for adding up to eight digit products.
  const int digit_bits = std::max(4, static_cast<int>((double_digits - 3 - inner_bits) / 2));
  const std::vector<Array> left = digits_of(a, x_bits, digit_bits);
  const std::vector<Array> right = digits_of(b, y_bits, digit_bits);
  Array total = constant(x.card(), DType::float64, 0, {x.rows(), y.cols()});
  for (std::size_t power = left.size() + right.size() - 1; power-- > 0;) {
    Array column = constant(x.card(), DType::float64, 0, total.shape());
    for (std::size_t i = 0; i < left.size() && i <= power; ++i) {
      if (power - i < right.size()) column = column + real_product(left[i], &right[power - i], 1);
    }
    total = total * std::ldexp(1, digit_bits) + column;
    total.view();
  }
  return total;
}

}  // namespace

Array product(const Array& x, const Array& y, double alpha, bool lasting) {
  require_same_card(x, y);
  if (x.cols() != y.rows()) {
    fail(Error::shape, "non-conformable arguments: ", x.shape().text(), " times ",
         y.shape().text());
  }
  const DType common = std::max(x.type(), y.type());
  const DType type = is_real(common) ? common : DType::float64;
  const Shape shape = checked_shape(static_cast<double>(x.rows()), static_cast<double>(y.cols()));
  if (x.size() == 0 || y.size() == 0) return constant(x.card(), type, 0, shape) * alpha;

  const bool symmetric = are_transposes(x, y);
  if (!is_real(common)) return integer_product(x, y, symmetric) * alpha;
  // BLAS skips the product when alpha is 0, and with it any NaN.
  const bool foldable = std::isnormal(static_cast<float>(alpha));
  const Array b = cast_factor(y, type);
  const Array result =
      real_product(cast_factor(x, type), symmetric ? nullptr : &b, foldable ? alpha : 1, lasting);
  return foldable ? result.reshaped(shape) : result.reshaped(shape) * alpha;
}

void multiply(Card& card, double alpha, const Factor& a, const Factor& b, double beta,
              const View& c) {
  if (c.size() == 0) return;
  if (a.cols() == 0) return scale_in_place(card, beta, c);
  if (!emulate(card, {alpha, a, b, beta, c, std::nullopt}))
    multiply_directly(card, alpha, a, b, beta, c);
}

void multiply_symmetric(Card& card, Triangle triangle, double alpha, const Factor& a, double beta,
                        const View& c) {
  if (a.view.size() == 0) return multiply(card, alpha, a, a.t(), beta, c);
  if (emulate(card, {alpha, a, a.t(), beta, c, triangle})) return;
  Backend& backend = card.backend();
  if (take_path("syrk", backend.blas().syrk_is_quick(a))) {
    ++backend.counters.kernels;
    return backend.blas().syrk(triangle, alpha, a, beta, c);
  }
  const bool banded = take_path("banded_syrk", a.view.size() >= least_banded_size);
  multiply_bands(card, {alpha, a, a.t(), beta, c, triangle}, banded ? band_width : c.rows,
                 multiply_directly);
}

}  // namespace fusemat::linalg
