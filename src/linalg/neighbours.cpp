// References are taken in a shuffled order and in rounds of growing size. In each, a quick pass
// marks those that could beat a query's last neighbour so far, and only they are measured. A round
// that brings the references seen to g times their number is expected to mark (g - 1) k for each
// query.
#include "linalg/neighbours.h"

#include "core/indexing.h"
#include "linalg/distances.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

constexpr Index growth = 3;
constexpr Index largest_round = 1 << 16;
// Measuring a marked pair costs about as much as marking this many from their differences.
constexpr double measuring_cost = 32;

bool may_screen(const PointSets& sets, bool pays) {
  return sets.pairs.measure.metric == Metric::euclidean && sets.x.cols() <= ScreenBounds::widest &&
         take_path("neighbour_screen", pays) && sets.card().backend().distances().can_screen();
}

class MarkBuffer {
 public:
  MarkBuffer(Card& card, Index references, Index queries)
      : references_(references), buffer_(card, queries * bytes_per_query(references)) {}

  static Index bytes_per_query(Index references) { return 4 * Marks{nullptr, references}.words(); }
  Marks marks() const { return {buffer_.data<unsigned>(), references_}; }

 private:
  Index references_;
  Buffer buffer_;
};

// Rankings for all the queries.
class Rankings {
 public:
  Rankings(Card& card, Index k, Index queries)
      : distances(card, DType::float64, {k, queries}), indices(card, DType::int32, {k, queries}) {}

  Ranking from(Index query) const {
    const View view = distances.view();
    return Ranking{view.as<double>(), indices.view().as<int>(), static_cast<int>(view.rows)}.from(
        query);
  }

  // Neighbour::none(), and any missing distance, become NA.
  Neighbours finish(DType type) && {
    const Array index = transpose(std::move(indices).finish());
    const Array distance = transpose(std::move(distances).finish());
    const Array absent = apply(Op::Or, {apply(Op::Equal, {index, constant_like(index, max_int)}),
                                        apply(Op::IsNa, {distance})});
    const auto blanked = [&](const Array& x) {
      return where(absent, constant_like(x, na<double>()), x);
    };
    return {snapshot(blanked(index)), snapshot(cast(blanked(distance), type))};
  }

  Dense distances, indices;
};

// Marks each query's nearest references without a screen. The least of its quick distances is
// within the allowance that mark() makes for rounding.
void mark_closest(Card& card, const Pairs& pairs, const Marks& marks) {
  Distances& backend = card.backend().distances();
  Dense table(card, pairs.x.type, {pairs.x.rows, pairs.y.rows});
  backend.measure(pairs, {}, {table.view().data, pairs.x.type, pairs.x.rows, false});
  const Array least =
      reduce(std::move(table).finish(), Sink::each_column, {Reducer::min, true}, DType::float64);
  backend.mark(pairs, {least.view().as<double>(), nullptr, 1}, marks);
}

// One neighbour among few references.
Neighbours find_closest(const PointSets& sets, bool wants_distances) {
  Card& card = sets.card();
  Distances& backend = card.backend().distances();
  const Index count = sets.x.rows();
  const bool is_slight = sets.pairs.literal || count <= 2 || (is_gpu(card) && sets.x.size() < 96);
  const bool screens = count > 1 && may_screen(sets, !is_slight);
  const bool marks = screens || (!is_slight && count >= 8 && sets.x.cols() >= 16);
  const bool measures = wants_distances || !screens;
  const Array centre = screens ? centre_of(sets.x, sets.x.type()) : Array();
  Dense indices(card, DType::int32, {sets.y.rows(), 1});
  Dense distances(card, DType::float64, {measures ? sets.y.rows() : 0, 1});
  const Index bytes = MarkBuffer::bytes_per_query(count) + (marks && !screens ? 8 * count : 0);
  const Index each = rows_per_step(card, sets.pairs, static_cast<double>(bytes), screens);
  in_steps(card, sets.y.rows(), each, [&](Index first, Index rows) {
    Pairs pairs = sets.pairs;
    pairs.y = row_block(pairs.y, first, rows);
    const MarkBuffer buffer(card, count, marks ? rows : 0);
    if (screens) {
      backend.screen(pairs, centre.view().data, {}, buffer.marks());
    } else if (marks) {
      mark_closest(card, pairs, buffer.marks());
    }
    backend.closest(pairs, buffer.marks(),
                    {measures ? distances.view().as<double>() + first : nullptr,
                     indices.view().as<int>() + first, 1});
  });
  return {std::move(indices).finish(), cast(std::move(distances).finish(), sets.x.type())};
}

// For a large k: sorts the distances of a few queries at a time.
void rank_by_sorting(const PointSets& sets, const Search& search, const Rankings& rankings) {
  Card& card = sets.card();
  const Index count = sets.x.rows();
  constexpr double bytes_per_pair = 40;  // With the sort's own.
  const Index each = rows_per_step(card, sets.pairs, bytes_per_pair * static_cast<double>(count));
  in_steps(card, sets.y.rows(), each, [&](Index first, Index rows) {
    Pairs pairs = sets.pairs;
    pairs.y = row_block(pairs.y, first, rows);
    pairs.literal = true;
    Dense table(card, DType::float64, {count, rows});
    const View all = table.view();
    card.backend().distances().measure(pairs, {}, {all.data, all.type, count, false});
    if (search.skips_self) {
      fill(card, {all.as<double>() + first, all.type, 1, rows, count + 1}, na<double>());
    }
    const Array distances = std::move(table).finish();
    const Shape shape{search.k, rows};
    const Array order = block(order_columns(distances, false), 0, 0, shape);
    const Array col = col_numbers(card, shape) + constant(card, DType::float64, 1);
    store_into(rankings.indices.view().block(0, first, search.k, rows), order);
    store_into(rankings.distances.view().block(0, first, search.k, rows),
               gather(distances, order, col));
  });
}

class Rounds {
 public:
  Rounds(const PointSets& sets, const Search& search, const Rankings& rankings)
      : sets_(sets),
        search_(search),
        rankings_(rankings),
        card_(sets.card()),
        counts_(card_, DType::int32, {sets.y.rows(), 1}) {}

  void run() {
    const Index count = sets_.x.rows();
    const Index opening = std::max<Index>(32, 2 * search_.k);
    const bool marks = count > opening && take_path("neighbour_rounds", sets_.terms() > 1 << 18);
    arrange(marks);
    fill(card_, rankings_.distances.view(), Neighbour::none().distance);
    fill(card_, rankings_.indices.view(), Neighbour::none().index);
    play(0, marks ? opening : count, Marking::everything);
    if (!marks) return;

    Marking marking = sets_.pairs.literal ? Marking::literal : Marking::differences;
    if (may_screen(sets_, !sets_.pairs.literal)) {
      marking = Marking::screen;
      centre_ = centre_of(sets_.x, sets_.x.type());
    }
    for (Index seen = opening; seen < count;) {
      const Index size = std::min({(growth - 1) * seen, largest_round, count - seen});
      play(seen, size, marking);
      if (seen + size < count && marking != Marking::literal && marked_too_many(seen, size)) {
        marking = marking == Marking::screen ? Marking::differences : Marking::literal;
      }
      hooks().check_interrupt();
      seen += size;
    }
  }

 private:
  // A screen cannot tell apart points that are close for their distance from the centre, and
  // differences mark every pair that has a missing value.
  enum class Marking { everything, screen, differences, literal };

  void arrange(bool shuffles) {
    const Shape shape = sets_.x.shape();
    const Array one = constant(card_, DType::float64, 1);
    if (shuffles) {
      indices_ = order_columns(probes(card_, DType::float32, {shape.rows, 1}), false);
      references_ =
          snapshot(gather(sets_.x, recycle(indices_, shape), col_numbers(card_, shape) + one));
    } else {
      indices_ = cast(positions(card_, {shape.rows, 1}) + one, DType::int32);
      references_ = sets_.x;
    }
    columns_ = snapshot(transpose(references_));
  }

  void play(Index start, Index size, Marking marking) {
    Distances& backend = card_.backend().distances();
    Pairs pairs = sets_.pairs;
    pairs.x = row_block(references_.view(), start, size);
    pairs.literal = marking == Marking::literal;
    const auto bytes = static_cast<double>(MarkBuffer::bytes_per_query(size));
    const Index each = rows_per_step(card_, pairs, bytes, marking == Marking::screen);
    in_steps(card_, sets_.y.rows(), each, [&](Index first, Index rows) {
      pairs.y = row_block(sets_.pairs.y, first, rows);
      const Ranking ranking = rankings_.from(first);
      const MarkBuffer buffer(card_, size, marking == Marking::everything ? 0 : rows);
      if (marking == Marking::screen) {
        backend.screen(pairs, centre_.view().data, ranking, buffer.marks());
      } else if (marking != Marking::everything) {
        backend.mark(pairs, ranking, buffer.marks());
      }
      const Candidates candidates{columns_.view().block(0, start, pairs.x.cols, size),
                                  indices_.view().as<int>() + start, buffer.marks(),
                                  search_.skips_self ? first + 1 : 0};
      backend.refine(pairs, candidates, ranking, counts_.view().as<int>() + first);
    });
  }

  // Waits for the card.
  bool marked_too_many(Index seen, Index size) const {
    const double marked = reduce_to_scalar(borrow(card_, counts_.view()), Reducer::mean);
    const double expected = static_cast<double>((search_.k + 1) * size) / static_cast<double>(seen);
    return marked > 2 * expected + static_cast<double>(size) / measuring_cost;
  }

  const PointSets& sets_;
  const Search& search_;
  const Rankings& rankings_;
  Card& card_;
  Dense counts_;
  Array indices_, references_, columns_, centre_;
};

}  // namespace

Neighbours nearest(const Array& references, const Array& queries, const Search& search) {
  const PointSets sets(references, queries, search.measure);
  Card& card = sets.card();
  const Index count = references.rows();
  const Index others = std::max<Index>(0, count - (search.skips_self ? 1 : 0));
  if (search.k > others) {
    fail(Error::argument, "`k` is ", search.k, ", but a point has at most ", others, " neighbours");
  }
  const Shape shape =
      checked_shape(static_cast<double>(queries.rows()), static_cast<double>(search.k));
  if (shape.size() == 0 || references.cols() == 0) {
    return {constant(card, DType::int32, na<double>(), shape),
            constant(card, sets.x.type(), na<double>(), shape)};
  }
  // A thread to a query needs many queries, unless there is little to do.
  const bool has_one_pass =
      search.k == 1 && !search.skips_self && count <= Distances::most_unranked;
  if (has_one_pass && take_path("neighbour_closest", count <= 128 || queries.rows() >= 4 * count)) {
    return find_closest(sets, search.wants_distances);
  }
  Rankings rankings(card, search.k, queries.rows());
  // A ranking costs time in proportion to k^2, and a sort to the number of references.
  if (take_path("neighbour_sort", search.k > 64 && search.k * search.k > 16 * count)) {
    rank_by_sorting(sets, search, rankings);
  } else {
    Rounds(sets, search, rankings).run();
  }
  return std::move(rankings).finish(sets.x.type());
}

}  // namespace fusemat::linalg
