#include "linalg/distances.h"

#include "linalg/product.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// Up to this many terms, taking the definition literally costs no time worth saving.
constexpr double most_literal_terms = 1 << 22;

Measure simplified(Measure measure) {
  if (measure.metric != Metric::minkowski) return measure;
  if (measure.power == 1) measure.metric = Metric::manhattan;
  if (measure.power == 2) measure.metric = Metric::euclidean;
  return measure;
}

// Products are made in double. They cost a pass over memory, which pays from some width on.
bool products_pay(const PointSets& sets) {
  const Properties& card = sets.card().properties();
  const bool is_float = sets.x.type() == DType::float32;
  const bool has_quick_doubles = card.bytes_per_addition < 1;
  const Index narrowest = card.is_host() || is_float ? 96 : 64;
  const Index fewer = std::min(sets.x.rows(), sets.y.rows());
  // Centring takes a dozen launches. A few wide points make too few tiles to keep a card busy.
  const bool is_large = (fewer >= 128 && (card.is_host() || sets.terms() > 0x1p33)) ||
                        (fewer >= 32 && sets.x.cols() >= 2048);
  return (card.is_host() || has_quick_doubles) && sets.x.cols() >= narrowest && is_large;
}

// The means, rounded to a few bits of each column's spread. So whole numbers keep exact products,
// and with them their ties.
Array coarse_centre(const Array& x) {
  const Array mean = centre_of(x, DType::float64);
  const Array gaps = magnitude(cast(x, DType::float64) - repeat_as_rows(mean, x.rows()));
  const Array spread = centre_of(gaps, DType::float64);
  const Array exponent = apply(Op::Floor, {apply(Op::Log2, {spread})}) - constant_like(mean, 3);
  // A GPU's pow() may miss a power of two by a bit, which float drops.
  const Array step = cast(apply(Op::Power, {constant_like(mean, 2), exponent}), DType::float32);
  const Array rounded = apply(Op::Floor, {mean / step}) * step;
  return snapshot(where(apply(Op::IsFinite, {rounded}), rounded, mean));
}

struct CentredPoints {
  CentredPoints(const Array& x, const Array& centre)
      : points(snapshot(cast(x, DType::float64) - repeat_as_rows(centre, x.rows()))),
        norms(reduce(apply(Op::Square, {points}), Sink::each_row, {Reducer::sum, false},
                     DType::float64)) {}

  Array points, norms;
};

// A tile in which any product cancels is measured from differences after all. Whether that would be
// most of them, as with clusters in no order, going by one corner of the table. Waits for the card.
bool mostly_cancel(const CentredPoints& x, const CentredPoints& y) {
  const Index rows = std::min<Index>(128, x.points.rows() / 2);
  const Index cols = std::min<Index>(128, y.points.rows() / 2);
  const Index top = x.points.rows() - rows;
  const Index width = x.points.cols();
  const Array cross = product(block(x.points, top, 0, {rows, width}),
                              transpose(block(y.points, 0, 0, {cols, width})));
  const Array norms =
      repeat_as_rows(block(y.norms, 0, 0, {cols, 1}), rows) + block(x.norms, top, 0, {rows, 1});
  const Array sound = apply(Op::GreaterEqual, {norms - cross * 2, norms * least_uncancelled});
  return static_cast<double>(rows * cols) - reduce_to_scalar(sound, Reducer::sum, true) > 2;
}

// The part of the job that lies in `count` columns of the table.
struct Slice {
  Slice(const Pairs& all, const Table& whole, Index first, Index count)
      : top(whole.packed ? first : 0), pairs(all), table(whole) {
    pairs.x = row_block(all.x, top, all.x.rows - top);
    pairs.y = row_block(all.y, first, count);
    table.data =
        element(whole.data, whole.type, whole.column(first) + (whole.packed ? top + 1 : 0));
    table.rows = pairs.x.rows;
  }

  Index top;
  Pairs pairs;
  Table table;
};

// False, with nothing written, if products turn out not to pay.
bool measure_by_products(const PointSets& sets, const Table& table, Index cols) {
  Card& card = sets.card();
  const Array centre = coarse_centre(sets.x);
  const CentredPoints x(sets.x, centre);
  const CentredPoints y = table.packed ? x : CentredPoints(sets.y, centre);
  if (!take_path("distance_products", !mostly_cancel(x, y))) return false;
  const Index each = rows_per_step(card, sets.pairs, 8.0 * static_cast<double>(table.rows), true);
  const Dense cross(card, DType::float64, {table.rows, std::min(each, cols)});
  in_steps(card, cols, each, [&](Index first, Index count) {
    const Slice slice(sets.pairs, table, first, count);
    const Index rows = slice.table.rows;
    const View block{cross.view().data, DType::float64, rows, count, rows};
    multiply(card, 1, {row_block(x.points.view(), slice.top, rows)},
             {row_block(y.points.view(), first, count), true}, 0, block);
    const Products products{block.as<double>(), x.norms.view().as<double>() + slice.top,
                            y.norms.view().as<double>() + first};
    card.backend().distances().measure(slice.pairs, products, slice.table);
  });
  return true;
}

Array measure_all(const PointSets& sets, Shape shape, bool packed) {
  Card& card = sets.card();
  const DType type = sets.x.type();
  if (shape.size() == 0 || sets.x.cols() == 0) return constant(card, type, na<double>(), shape);
  Dense result(card, type, shape);
  const Table table{result.view().data, type, sets.x.rows(), packed};
  const Index cols = sets.y.rows() - (packed ? 1 : 0);
  const bool tries_products = sets.pairs.measure.metric == Metric::euclidean &&
                              !sets.pairs.literal &&
                              take_path("distance_products", products_pay(sets));
  if (!tries_products || !measure_by_products(sets, table, cols)) {
    in_steps(card, cols, rows_per_step(card, sets.pairs), [&](Index first, Index count) {
      const Slice slice(sets.pairs, table, first, count);
      card.backend().distances().measure(slice.pairs, {}, slice.table);
    });
  }
  return std::move(result).finish();
}

}  // namespace

PointSets::PointSets(const Array& first, const Array& second, Measure measure) {
  if (first.cols() != second.cols()) {
    fail(Error::shape, "the two sets of points have ", first.cols(), " and ", second.cols(),
         " columns");
  }
  if (std::max(first.rows(), second.rows()) >= max_int) {
    fail(Error::shape, "there must be fewer than ", max_int, " points");
  }
  const DType type = common_real_type(first, second);
  x = cast(first, type);
  y = first.node() == second.node() && first.shape() == second.shape() ? x : cast(second, type);
  pairs = {x.view(), y.view(), simplified(measure)};
  pairs.literal = pairs.measure.metric == Metric::minkowski ||
                  !take_path("distance_sums", terms() > most_literal_terms);
}

Array centre_of(const Array& x, DType type) {
  const Array mean = reduce(x, Sink::each_column, {Reducer::mean, true}, type);
  return snapshot(where(apply(Op::IsFinite, {mean}), mean, constant_like(mean, 0)));
}

Index rows_per_step(const Card& card, const Pairs& pairs, double bytes_per_row, bool by_products) {
  if (take_path("small_blocks", false)) return 37;
  // A pair costs about as much as eight of its terms, a power as 64, and a product as 1/8.
  const double cost = pairs.measure.metric == Metric::minkowski ? 64 : by_products ? 0.125 : 1;
  const double terms = cost * static_cast<double>(pairs.x.rows * (pairs.x.cols + 8));
  const double most_terms = is_gpu(card) ? 0x1p37 : 0x1p30 * card.properties().processors;
  const double most_bytes =
      std::min(is_gpu(card) ? 0x1p29 : 0x1p25, static_cast<double>(card.limit()) / 16);
  const auto rows = static_cast<Index>(
      std::min({most_terms / terms, most_bytes / std::max(bytes_per_row, 1e-3), 0x1p31}));
  constexpr Index tile = 128;
  return rows > tile ? rows / tile * tile : std::max<Index>(rows, 1);
}

Array distances_within(const Array& x, Measure measure) {
  const auto n = static_cast<double>(x.rows());
  const Shape shape = checked_shape(n * (n - 1) / 2, 1);
  return measure_all({x, x, measure}, shape, true);
}

Array unpacked(const Array& triangle, Index order) {
  const auto n = static_cast<double>(order);
  const Shape shape = checked_shape(n, n);
  if (triangle.size() != order * (order - 1) / 2) {
    fail(Error::shape, triangle.size(), " distances do not belong to ", order, " points");
  }
  const Array row = row_numbers(triangle.card(), shape);
  const Array col = col_numbers(triangle.card(), shape);
  const Array low = apply(Op::Smaller, {row, col});
  const Array place =
      low * (constant_like(low, 2 * n - 3) - low) * 0.5 + apply(Op::Larger, {row, col});
  const Array values =
      gather(as_real(triangle).reshaped({triangle.size(), 1}), place, constant_like(low, 1));
  return where(apply(Op::Equal, {row, col}), constant_like(values, 0), values);
}

Array distances_between(const Array& x, const Array& y, Measure measure) {
  const Shape shape = checked_shape(static_cast<double>(x.rows()), static_cast<double>(y.rows()));
  return measure_all({x, y, measure}, shape, false);
}

}  // namespace fusemat::linalg
