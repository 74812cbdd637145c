#include "core/subscripts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/error.h"
#include "common/settings.h"
#include "core/elementwise.h"
#include "core/indexing.h"
#include "core/node.h"
#include "core/reduce.h"
#include "core/update.h"
#include "core/windows.h"

namespace fusemat {
namespace {

// Copying a slice of this size takes a GPU no longer than the launch does.
constexpr std::size_t small_slice_bytes = 1 << 20;
// A value smaller than this is cheap to keep alive, and updates copy it.
constexpr std::size_t small_source_bytes = 1 << 16;
// Below this size a GPU works even places out in every cell sooner than it launches a kernel.
constexpr Index few_cells = 1 << 22;

Array compared(Op op, const Array& x, double y) { return apply(op, {x, constant_like(x, y)}); }

Array choose(const Array& test, double yes, const Array& no) {
  return apply(Op::Select, {test, constant_like(no, yes), no});
}

// R truncates an index, and takes an infinite one for NA.
Array whole_numbers(const Array& x) {
  if (!is_real(x.type())) return cast(x, DType::int32);
  const Array whole = apply(Op::Trunc, {cast(x, DType::float64)});
  return choose(apply(Op::IsInfinite, {whole}), na<double>(), whole);
}

// The highest of the numbers if each is a position. This common case takes one pass and one wait.
std::optional<double> highest_position(const Array& numbers) {
  const double flag = is_real(numbers.type()) ? infinity() : max_int;
  const double highest =
      reduce_to_scalar(choose(compared(Op::Less, numbers, 1), flag, numbers), Reducer::max);
  return highest < flag ? std::optional(highest) : std::nullopt;
}

Subscript without_zeros(const Array& numbers, Index extent, double lowest, double highest) {
  if (lowest > 0) return Subscript::list(extent, numbers, highest);
  const Array kept = which(compared(Op::NotEqual, numbers, 0), true);
  const Array column = numbers.reshaped({numbers.size(), 1});
  return Subscript::list(extent, gather(column, kept, constant_like(kept, 1)), highest);
}

// Where the cells lie that the rows of a matrix name.
Array places_of(const Array& cells, const std::vector<Index>& extents) {
  Index size = 1;
  std::vector<Array> columns;
  Array places = constant(cells.card(), DType::float64, 1);
  for (const Index extent : extents) {
    const auto k = std::ssize(columns);
    columns.push_back(as_real(whole_numbers(block(cells, 0, k, {cells.rows(), 1}))));
    places = places + compared(Op::Subtract, columns.back(), 1) * static_cast<double>(size);
    size *= extent;
  }
  // The first unusual entry of a row decides: NA, zero, negative or out of bounds.
  for (std::size_t k = extents.size(); k-- > 0;) {
    const Array outside = compared(Op::Greater, columns[k], static_cast<double>(extents[k]));
    places = apply(Op::Select, {compared(Op::Less, columns[k], 1), columns[k],
                                choose(outside, static_cast<double>(size + 1), places)});
  }
  places.view();
  const auto highest = highest_position(places);
  const double lowest = highest ? 1 : reduce_to_scalar(places, Reducer::min, true);
  if (lowest < 0) fail(Error::index, "negative values are not allowed in a matrix subscript");
  if ((highest ? *highest : reduce_to_scalar(places, Reducer::max, true)) >
      static_cast<double>(size)) {
    fail(Error::index, "subscript out of bounds");
  }
  if (highest) places.node()->as_index = std::make_unique<AsIndex>(AsIndex{{}, {}, *highest});
  return without_zeros(places, size, lowest, 0).listed;
}

// An index is often used several times in a row, as in x[i] <- y[i] + x[i]. A long one is worked
// out again, since its places would take memory for as long as it lives.
template <class Find>
Array remembered(const Array& index, const std::vector<Index>& extents, const Find& find) {
  std::unique_ptr<AsIndex>& known = index.node()->as_index;
  if (known && known->extents == extents) return known->places;
  Array places = find();
  const bool own_memory = places.node()->kind == Node::Kind::stored;
  if (own_memory && places.size() < few_cells)
    known = std::make_unique<AsIndex>(AsIndex{extents, places, 0});
  return places;
}

// Counted from 1, in the narrowest type that can count `size` elements.
Array listed_places(Card& card, const Subscript& subscript, Index size) {
  const DType type = size < max_int ? DType::int32 : DType::float64;
  if (!subscript.is_even()) return cast(subscript.listed, type);
  const Array first = constant(card, DType::float64, static_cast<double>(subscript.first + 1));
  if (subscript.count == 1) return cast(first, type);
  const Array counted = positions(card, {subscript.count, 1});
  return cast(counted * static_cast<double>(subscript.step) + first, type);
}

// A subscript's places for each cell of a result, in which it chooses rows or columns.
Array places_in_cells(Card& card, const Subscript& subscript, Shape shape, bool down) {
  if (subscript.is_even() && subscript.extent < max_int &&
      take_path("places_in_cells", shape.size() < few_cells && !card.properties().is_host())) {
    const Strides strides{subscript.first + 1, down ? subscript.step : 0,
                          down ? 0 : subscript.step};
    return cast(window(positions(card, {subscript.extent + 1, 1}), {shape, strides}), DType::int32);
  }
  const Array places = listed_places(card, subscript, subscript.extent);
  return down ? recycle(places, shape) : repeat_as_rows(places, shape.rows);
}

Window window_of(const Subscript& rows, const Subscript& cols) {
  return {{rows.count, cols.count},
          {rows.first + cols.first * rows.extent, rows.step, cols.step * rows.extent}};
}

// Two neighbouring extents as one.
Subscript merged(Card& card, const Subscript& rows, const Subscript& cols) {
  if (cols.extent == 1 && cols.is_even()) return rows;
  const Index extent = rows.extent * cols.extent;
  const Shape shape{rows.count, cols.count};
  if (rows.is_even() && cols.is_even()) {
    const Window both = window_of(rows, cols);
    if (const auto step = even_step(both)) {
      return Subscript::even(extent, shape.size(), both.strides.offset, *step);
    }
  }
  const Array col = listed_places(card, cols, extent);
  const Array before =
      compared(Op::Multiply, compared(Op::Subtract, col, 1), static_cast<double>(rows.extent));
  const Array row = recycle(listed_places(card, rows, extent), shape);
  return Subscript::list(extent, row + repeat_as_rows(before, rows.count), 0,
                         rows.distinct && cols.distinct);
}

// Any array as a matrix: its last extent, and all the others as one.
std::pair<Subscript, Subscript> as_two(Card& card, const Subscripts& subscripts) {
  Subscript rows = subscripts[0];
  if (subscripts.size() == 1) return {rows, Subscript::even(1, 1)};
  for (std::size_t k = 1; k + 1 < subscripts.size(); ++k) rows = merged(card, rows, subscripts[k]);
  return {rows, subscripts.back()};
}

// A pending slice keeps its whole source alive, and if an update then takes the source's memory,
// reading the slice costs a copy of the source. A long column is left to fuse with its reader.
void detach_if_small(const Array& slice, const Array& source) {
  const std::size_t own = slice.node()->bytes();
  const std::size_t pinned = measure(*slice.node()).bytes;
  const bool worth_it =
      own <= small_slice_bytes || pinned >= 256 * own || source.node()->undo_bytes;
  if (take_path("detach_slices", pinned >= std::max(8 * own, small_source_bytes) && worth_it)) {
    slice.view();
  }
}

}  // namespace

Index count_of(const Subscripts& subscripts) {
  double count = 1;
  for (const Subscript& subscript : subscripts) count *= static_cast<double>(subscript.count);
  return checked_shape(count, 1).rows;
}

Subscript logical_subscript(const Array& mask, Index extent) {
  if (mask.size() == 0) return Subscript::even(extent, 0);
  const Array places = remembered(mask, {extent}, [&] {
    return which(recycle(mask, {std::max(extent, mask.size()), 1}), true);
  });
  return Subscript::list(extent, places, static_cast<double>(mask.size()), true);
}

Subscript numeric_subscript(const Array& numbers, Index extent) {
  if (numbers.size() == 0) return Subscript::even(extent, 0);
  const Array whole = whole_numbers(numbers);
  std::unique_ptr<AsIndex>& known = numbers.node()->as_index;
  if (known && known->extents.empty()) return Subscript::list(extent, whole, known->highest);
  if (const auto highest = highest_position(whole)) {
    known = std::make_unique<AsIndex>(AsIndex{{}, {}, *highest});
    return Subscript::list(extent, whole, *highest);
  }
  const double lowest = reduce_to_scalar(whole, Reducer::min, true);
  const double highest = reduce_to_scalar(whole, Reducer::max, true);
  if (lowest >= 0) return without_zeros(whole, extent, lowest, highest);
  require_only_negative(highest, any_missing(whole));
  const Array all = constant(numbers.card(), DType::logical, 1, {extent, 1});
  return logical_subscript(scatter(all, apply(Op::Negate, {whole}), constant_like(all, 0)), extent);
}

Subscript matrix_subscript(const Array& cells, const std::vector<Index>& extents) {
  const Index size = std::accumulate(extents.begin(), extents.end(), Index(1), std::multiplies());
  if (cells.rows() == 0) return Subscript::even(size, 0);
  return Subscript::list(size,
                         remembered(cells, extents, [&] { return places_of(cells, extents); }), 0);
}

void require_only_negative(double highest, bool any_missing) {
  if (highest > 0 || any_missing) {
    fail(Error::index, "only 0's may be mixed with negative subscripts");
  }
}

bool any_missing(const Array& x) {
  if (const auto& known = x.node()->as_index; known && known->extents.empty()) return false;
  return reduce_to_scalar(apply(Op::IsNa, {x}), Reducer::max) > 0;
}

Array extract(const Array& x, const Subscripts& subscripts) {
  Card& card = x.card();
  const Index count = count_of(subscripts);
  if (count == 0) return constant(card, x.type(), 0, {0, 1});
  const auto [rows, cols] = as_two(card, subscripts);
  Array slice;
  if (rows.is_even() && cols.is_even()) {
    slice = window(x, window_of(rows, cols));
  } else if (subscripts.size() == 1) {
    slice = gather(x.reshaped({x.size(), 1}), rows.listed, constant_like(rows.listed, 1));
  } else {
    const Shape shape{rows.count, cols.count};
    slice = gather(x.reshaped({rows.extent, cols.extent}), places_in_cells(card, rows, shape, true),
                   places_in_cells(card, cols, shape, false));
  }
  detach_if_small(slice, x);
  return slice.reshaped({count, 1});
}

Index first_place(const Subscripts& subscripts) {
  Index place = 0;
  for (auto subscript = subscripts.rbegin(); subscript != subscripts.rend(); ++subscript) {
    place = place * subscript->extent + subscript->first;
  }
  return place;
}

void download_element(const Array& x, Index place, void* data, DType host_type) {
  const Array source =
      x.node()->kind == Node::Kind::stored
          ? borrow(x.card(), x.reshaped({x.size(), 1}).view().block(place, 0, 1, 1))
          : window(x, {{1, 1}, {place, 1, 0}});
  download(source, data, host_type);
}

Array replace(const Array& x, const Subscripts& subscripts, const Array& values) {
  require_same_card(x, values);
  Array target = cast(x, std::max(x.type(), values.type()));
  const Index count = count_of(subscripts);
  if (count == 0) return target;
  const auto [rows, cols] = as_two(x.card(), subscripts);
  Array written = recycle(cast(values, target.type()), {count, 1});
  if (!rows.is_even() || !cols.is_even()) {
    const Subscript all = merged(x.card(), rows, cols);
    return scatter(target, all.listed, written, all.distinct);
  }
  const Window selection = window_of(rows, cols);
  if (count == x.size() && even_step(selection) == 1) return written;
  return replace_window(target, selection, written);
}

Array replace_where(const Array& x, const Array& mask, const Array& value) {
  const Array chosen = apply(Op::And, {mask, apply(Op::Not, {apply(Op::IsNa, {mask})})});
  return apply(Op::Select, {chosen, value, x});
}

}  // namespace fusemat
