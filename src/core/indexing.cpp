#include "core/indexing.h"

#include <algorithm>
#include <optional>

#include "common/error.h"
#include "core/elementwise.h"
#include "core/update.h"
#include "core/windows.h"

namespace fusemat {
namespace {

Indexer& indexer_of(Card& card) {
  ++card.backend().counters.kernels;
  return card.backend().indexer();
}

void require_int_count(Index count, const char* what) {
  if (count > max_int) fail(Error::shape, what, " takes at most ", max_int, " elements on a card");
}

}  // namespace

Array which(const Array& mask, bool keep_na) {
  const DType type = mask.size() > max_int ? DType::float64 : DType::int32;
  if (mask.size() == 0) return constant(mask.card(), type, 0, {0, 1});
  const Array flags = cast(mask, DType::logical);
  std::optional<Dense> found;
  indexer_of(mask.card()).which(flags.view(), keep_na, [&](Index count) {
    return found.emplace(mask.card(), type, Shape{count, 1}).view();
  });
  if (!found) fail(Error::device, "the card did not count the TRUE values");
  return std::move(*found).finish();
}

Array scatter(const Array& x, const Array& index, const Array& values, bool distinct) {
  require_same_card(x, index);
  require_same_card(x, values);
  if (index.size() == 0 || x.size() == 0) return x;
  if (values.size() == 0) fail(Error::shape, "replacement has length zero");
  const Shape shape{index.size(), 1};
  Array places = cast(index, is_real(index.type()) ? DType::float64 : DType::int32).reshaped(shape);
  // x's undo record keeps the positions, so they must not be x.
  if (places.node() == x.node()) places = writable_copy(places).finish();
  places.view();
  return update(
      x, recycle(cast(values, x.type()), shape),
      [&](const Array& from) {
        return gather(from.reshaped({from.size(), 1}), places, constant_like(places, 1));
      },
      [places, distinct](const View& target, const Array& written) {
        const bool single = is_constant(written);
        const Array source = single ? block(written, 0, 0, {1, 1}) : written;
        indexer_of(places.card()).scatter(target, places.view(), source.view(), distinct || single);
      });
}

Array sort_columns(const Array& x, bool decreasing) {
  if (x.rows() <= 1 || x.size() == 0) return x;
  if (x.cols() > 1) require_int_count(x.size(), "sorting the columns of a matrix");
  const View source = x.view();
  Dense sorted(x.card(), x.type(), x.shape());
  indexer_of(x.card()).sort(source, decreasing, sorted.view());
  return std::move(sorted).finish();
}

Array order_columns(const Array& x, bool decreasing) {
  if (x.rows() <= 1 || x.size() == 0) return constant(x.card(), DType::int32, 1, x.shape());
  require_int_count(x.size(), "ordering");
  const View source = x.view();
  Dense order(x.card(), DType::int32, x.shape());
  indexer_of(x.card()).order(source, decreasing, order.view());
  return std::move(order).finish();
}

Array reduce_groups(const Array& x, const Array& group, Index groups, Reduction reduction,
                    DType type) {
  require_same_card(x, group);
  if (group.size() != x.rows()) fail(Error::shape, "incorrect length for 'group'");
  require_int_count(std::max(x.rows(), groups), "grouping");
  Array untouched =
      constant(x.card(), type, reduction.finish(reduction.start(), 0), {groups, x.cols()});
  if (x.size() == 0 || groups == 0) return untouched;
  const Array numbers = cast(group, DType::int32);
  Dense totals = writable_copy(untouched);
  indexer_of(x.card()).reduce_groups(x.view(), numbers.view(), reduction, totals.view());
  return std::move(totals).finish();
}

Array tabulate(const Array& bin, Index bins) {
  require_int_count(std::max(bin.size(), bins), "counting");
  Array zeros = constant(bin.card(), DType::int32, 0, {bins, 1});
  if (bin.size() == 0 || bins == 0) return zeros;
  const Array numbers = cast(bin, DType::int32);
  Dense counts = writable_copy(zeros);
  indexer_of(bin.card()).tabulate(numbers.view(), counts.view());
  return std::move(counts).finish();
}

}  // namespace fusemat
