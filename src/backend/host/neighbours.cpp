// The steps of a search: a screen by BLAS in float, and the exact measuring of what it leaves.
// clang-format off
#include "backend/host/wide_vectors.h"
// clang-format on

#include <algorithm>

#include "backend/host/distances.h"
#include "common/team.h"

namespace fusemat::host {
namespace {

constexpr Index task_rows = 64;
constexpr Index most_scores = 1 << 21;  // At a time, so that they stay in the last cache.

// Calls body(row) for each of `count` rows.
template <class Body>
void for_each_row(Index count, Index each, const Body& body) {
  share_tasks(divide_up(count, each), thread_limit(), [&](Index task, int) {
    for (Index row = task * each; row < std::min(count, (task + 1) * each); ++row) body(row);
  });
}

// Points less the centre, in float, and their squared norms.
class Centred {
 public:
  Centred(Backend& backend, Index rows, Index cols)
      : values_(backend.scratch(rows * cols * sizeof(float))),
        norms_(backend.scratch(rows * sizeof(float))) {}

  // Points that are not tame become zeros.
  View assign(const View& points, const void* centre) {
    const View view{values_.data(), DType::float32, points.rows, points.cols, points.rows};
    constexpr Index each = 8 * task_rows;
    share_tasks(divide_up(points.rows, each), thread_limit(), [&](Index task, int) {
      const Index top = task * each;
      const Index rows = std::min(each, points.rows - top);
      with_real_type(points.type, [&](auto zero) {
        subtract(points.block(top, 0, rows, points.cols),
                 static_cast<const decltype(zero)*>(centre), view.block(top, 0, rows, points.cols),
                 norms() + top);
      });
    });
    return view;
  }
  float* norms() const { return norms_.data<float>(); }

 private:
  template <class T>
  static void subtract(const View& from, const T* centre, const View& to, float* norms) {
    std::fill_n(norms, from.rows, 0);
    for (Index col = 0; col < from.cols; ++col) {
      const T* source = from.as<T>() + col * from.ld;
      float* target = to.as<float>() + col * to.ld;
#pragma omp simd
      for (Index row = 0; row < from.rows; ++row) {
        target[row] = static_cast<float>(source[row] - centre[col]);
        norms[row] += target[row] * target[row];
      }
    }
    for (Index row = 0; row < from.rows; ++row) {
      if (ScreenBounds::is_tame(norms[row])) continue;
      for (Index col = 0; col < from.cols; ++col) to.as<float>()[row + col * to.ld] = 0;
    }
  }

  Buffer values_, norms_;
};

FUSEMAT_WIDE_VECTORS float lowest_ceiling(ScreenBounds bounds, const float* products,
                                          const float* offsets, int count) {
  float lowest = infinity<float>();
#pragma omp simd reduction(min : lowest)
  for (int i = 0; i < count; ++i) {
    const float ceiling = bounds.ceiling(products[i] + offsets[i], offsets[i]);
    const float usable = is_missing(ceiling) ? infinity<float>() : ceiling;
    lowest = usable < lowest ? usable : lowest;
  }
  return lowest;
}

FUSEMAT_WIDE_VECTORS void mark_scores(const float* products, const float* offsets, float limit,
                                      const Marks& marks, Index query) {
  for (Index word = 0; word < marks.words(); ++word) {
    const Index first = 32 * word;
    const auto count = static_cast<int>(std::min<Index>(32, marks.references - first));
    unsigned bits = 0;
#pragma omp simd reduction(| : bits)
    for (int i = 0; i < count; ++i) {
      bits |= (products[first + i] + offsets[first + i] > limit ? 0U : 1U) << i;
    }
    marks.data[query * marks.words() + word] = bits;
  }
}

template <class T>
int refine_query(const Pairs& pairs, const Candidates& candidates, const Ranking& ranking,
                 Index query) {
  int count = 0;
  for (Index word = 0; word < candidates.marks.words(); ++word) {
    for (unsigned bits = candidates.marks.get(query, word); bits != 0; bits &= bits - 1, ++count) {
      const Neighbour last = ranking.last(query);
      const Index reference = 32 * word + lowest_bit(bits);
      const int index = candidates.indices[reference];
      if (!candidates.may_enter(index, query, last)) continue;
      const Neighbour next{
          exact_distance(pairs.measure, point_at<T>(candidates.columns, reference, true),
                         point_at<T>(pairs.y, query), static_cast<int>(pairs.y.cols)),
          index};
      if (!next.precedes(last)) continue;
      int rank = ranking.k - 1;
      for (; rank > 0 && next.precedes(ranking.get(query, rank - 1)); --rank) {
        ranking.set(query, rank, ranking.get(query, rank - 1));
      }
      ranking.set(query, rank, next);
    }
  }
  return count;
}

}  // namespace

void HostDistances::screen(const Pairs& pairs, const void* centre, const Ranking& ranking,
                           const Marks& marks) {
  const Index count = pairs.x.rows;
  const Index width = pairs.x.cols;
  const ScreenBounds bounds(width);
  Centred references(backend_, count, width);
  const View x = references.assign(pairs.x, centre);
  float* offsets = references.norms();
  std::transform(offsets, offsets + count, offsets,
                 [&](float norm) { return bounds.offset(norm); });

  const Index most = std::min(pairs.y.rows, std::max(task_rows, most_scores / (count + width)));
  Centred queries(backend_, most, width);
  const Buffer products = backend_.scratch(most * count * sizeof(float));
  for (Index first = 0; first < pairs.y.rows; first += most) {
    const Index rows = std::min(most, pairs.y.rows - first);
    const View y = queries.assign(pairs.y.block(first, 0, rows, width), centre);
    backend_.blas().gemm(-2, {x}, {y, true}, 0,
                         {products.data(), DType::float32, count, rows, count});
    for_each_row(rows, divide_up(1 << 15, count), [&](Index row) {
      const float* own = products.data<float>() + row * count;
      const float norm = queries.norms()[row];
      float limit = 0;
      if (ranking.k > 0) {
        const double last = ranking.reach(first + row);
        limit = bounds.limit_for_square(largest_total<float>(pairs.measure, last, 0), norm);
      } else {
        const float ceiling = lowest_ceiling(bounds, own, offsets, static_cast<int>(count));
        limit = bounds.limit_for_ceiling(ceiling, norm);
      }
      mark_scores(own, offsets, limit, marks, first + row);
    });
  }
}

void HostDistances::refine(const Pairs& pairs, const Candidates& candidates, const Ranking& ranking,
                           int* counts) {
  with_real_type(pairs.y.type, [&](auto zero) {
    for_each_row(pairs.y.rows, task_rows, [&](Index query) {
      counts[query] = refine_query<decltype(zero)>(pairs, candidates, ranking, query);
    });
  });
}

void HostDistances::closest(const Pairs& pairs, const Marks& marks, const Ranking& found) {
  with_real_type(pairs.y.type, [&](auto zero) {
    for_each_row(pairs.y.rows, 8 * task_rows,
                 [&](Index query) { find_closest<decltype(zero)>(pairs, marks, query, found); });
  });
}

}  // namespace fusemat::host
