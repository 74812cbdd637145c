// Distances between the rows of matrices, and the steps of a search for the nearest.
#pragma once

#include <bit>

#include "backend/metrics.h"

namespace fusemat {

// Each row of x with each row of y. Both are float or both double, with at least one column.
struct Pairs {
  View x, y;
  Measure measure;
  // Whether to use exact_distance() throughout. Otherwise sums may be fused, or made in float.
  // Minkowski's metric is always literal.
  bool literal = false;
};

// Where the distance of x's row i and y's row j goes: to a matrix, or, if y is the first rows of x,
// to the leading columns of a packed triangle that holds i > j alone.
struct Table {
  void* data;
  DType type;
  Index rows;
  bool packed;

  FUSEMAT_INLINE bool holds(Index i, Index j) const { return !packed || i > j; }
  // Add i for the element's offset.
  FUSEMAT_INLINE Index column(Index j) const {
    return packed ? j * (2 * rows - j - 3) / 2 - 1 : j * rows;
  }
  FUSEMAT_INLINE void set(Index offset, double distance) const {
    if (type == DType::float64) {
      static_cast<double*>(data)[offset] = distance;
    } else {
      static_cast<float*>(data)[offset] = convert<float>(distance);
    }
  }
};

// x y' and the rows' squared norms, all measured from one centre. Null if there are none.
struct Products {
  const double* cross = nullptr;  // Dense.
  const double* x_norms = nullptr;
  const double* y_norms = nullptr;

  FUSEMAT_INLINE double square(Index i, Index j, Index rows) const {
    return square_from_product(x_norms[i] + y_norms[j], cross[i + j * rows]);
  }
};

// In a search x holds the references and y the queries. Each query has a bit for each reference,
// which says that it may be among the nearest. Null stands for all of them.
struct Marks {
  static constexpr int group = 128;  // A query's bits are padded with zeros to a multiple of this.

  unsigned* data = nullptr;
  Index references = 0;

  FUSEMAT_INLINE Index words() const { return (references + group - 1) / group * (group / 32); }
  // The bits of a word that stand for references.
  FUSEMAT_INLINE unsigned used(Index word) const {
    const Index left = references - 32 * word;
    return left >= 32 ? ~0U : left > 0 ? (1U << left) - 1 : 0;
  }
  FUSEMAT_INLINE unsigned get(Index query, Index word) const {
    return data != nullptr ? data[query * words() + word] : used(word);
  }
};

struct Neighbour {
  double distance;
  int index;  // From 1.

  FUSEMAT_INLINE static Neighbour none() { return {infinity(), max_int}; }
  // A missing distance precedes nothing.
  FUSEMAT_INLINE bool precedes(const Neighbour& other) const {
    return distance < other.distance || (distance == other.distance && index < other.index);
  }
};

// Each query's k nearest so far, in order, followed by Neighbour::none().
struct Ranking {
  double* distances = nullptr;
  int* indices = nullptr;
  int k = 0;

  FUSEMAT_INLINE Neighbour get(Index query, int rank) const {
    return {distances[query * k + rank], indices[query * k + rank]};
  }
  FUSEMAT_INLINE Neighbour last(Index query) const { return get(query, k - 1); }
  // All that marking reads.
  FUSEMAT_INLINE double reach(Index query) const { return distances[query * k + k - 1]; }
  FUSEMAT_INLINE void set(Index query, int rank, const Neighbour& neighbour) const {
    distances[query * k + rank] = neighbour.distance;
    indices[query * k + rank] = neighbour.index;
  }
  Ranking from(Index query) const { return {distances + query * k, indices + query * k, k}; }
};

// The references that refine() examines.
struct Candidates {
  View columns;        // The references' transpose, in which a point is contiguous.
  const int* indices;  // What each is called in a ranking.
  Marks marks;
  Index first_query;  // What the first query is called, if the queries are references; else 0.

  // False if it shows without measuring that the reference with this index cannot enter.
  FUSEMAT_INLINE bool may_enter(int index, Index query, const Neighbour& last) const {
    const bool is_self = first_query != 0 && index == first_query + query;
    return !is_self && Neighbour{0, index}.precedes(last);
  }
};

// The place of the lowest bit that is set.
FUSEMAT_INLINE int lowest_bit(unsigned word) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(word)) - 1;
#else
  return std::countr_zero(word);
#endif
}

// The index of a query's marked reference if it has just one, and else 0.
FUSEMAT_INLINE int only_candidate(const Marks& marks, Index query) {
  int count = 0;
  int index = 0;
  for (Index word = 0; word < marks.words(); ++word) {
    const unsigned bits = marks.get(query, word);
    if (bits == 0) continue;
    count += (bits & (bits - 1)) == 0 ? 1 : 2;
    index = static_cast<int>(32 * word) + lowest_bit(bits) + 1;
  }
  return count == 1 ? index : 0;
}

// The threads of a warp all find their next candidates first, so that they measure together.
template <class T>
FUSEMAT_INLINE Neighbour best_candidate(const Pairs& pairs, const Marks& marks, Index query) {
  Neighbour best = Neighbour::none();
  Index word = 0;
  for (unsigned bits = marks.get(query, 0);; bits &= bits - 1) {
    while (bits == 0 && ++word < marks.words()) bits = marks.get(query, word);
    if (bits == 0) return best;
    const int reference = static_cast<int>(32 * word) + lowest_bit(bits);
    const double distance =
        exact_distance(pairs.measure, point_at<T>(pairs.x, reference), point_at<T>(pairs.y, query),
                       static_cast<int>(pairs.y.cols));
    if (Neighbour{distance, reference + 1}.precedes(best)) best = {distance, reference + 1};
  }
}

// What Distances::closest() does for one query.
template <class T>
FUSEMAT_INLINE void find_closest(const Pairs& pairs, const Marks& marks, Index query,
                                 const Ranking& found) {
  const int only = found.distances == nullptr ? only_candidate(marks, query) : 0;
  const Neighbour best = only != 0 ? Neighbour{0, only} : best_candidate<T>(pairs, marks, query);
  const bool exists = best.index != max_int;
  found.indices[query] = exists ? best.index : na<int>();
  if (found.distances != nullptr) found.distances[query] = exists ? best.distance : na<double>();
}

class Distances {
 public:
  virtual ~Distances() = default;

  // Writes every distance. Euclidean ones come from `products` where those do not cancel. The
  // table has the points' type, or is double if the pairs are literal.
  virtual void measure(const Pairs& pairs, const Products& products, const Table& table) = 0;

  // Marks at least the references that are no further from a query than its last neighbour,
  // allowing for the rounding of sums in the points' type.
  virtual void mark(const Pairs& pairs, const Ranking& ranking, const Marks& marks) = 0;

  // The same for Euclidean distances, from products in low precision about `centre`, which has the
  // points' type. Without a ranking it marks at least the nearest, and there are at most
  // `most_unranked` references.
  static constexpr Index most_unranked = 4096;
  virtual bool can_screen() = 0;
  virtual void screen(const Pairs& pairs, const void* centre, const Ranking& ranking,
                      const Marks& marks) = 0;

  // Enters the marked references in the ranking by exact_distance(), and writes how many there
  // were for each query.
  virtual void refine(const Pairs& pairs, const Candidates& candidates, const Ranking& ranking,
                      int* counts) = 0;

  // Writes each query's nearest marked reference, or NA. If `found` has no place for distances, a
  // query's only candidate is not measured.
  virtual void closest(const Pairs& pairs, const Marks& marks, const Ranking& found) = 0;
};

}  // namespace fusemat
