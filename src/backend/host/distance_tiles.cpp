// Distances from differences, in tiles that fit the cache. Sums are made in double and in the order
// of exact_distance(), so they give its bits.
// clang-format off
#include "backend/host/wide_vectors.h"
// clang-format on

#include <algorithm>

#include "backend/host/distances.h"
#include "common/team.h"

namespace fusemat::host {
namespace {

constexpr int tile_rows = Marks::group;
constexpr int tile_cols = 64;
constexpr int depth = 64;
// The sums that stay in registers.
constexpr int strip_rows = 8;
constexpr int strip_cols = 4;

template <int rows, int strip>
using Stage = double[rows / strip][depth][strip];

using Totals = double[tile_cols][tile_rows];

struct Tile {
  Index top, left;
  int rows, cols;
  Totals totals, present;
  Stage<tile_rows, strip_rows> x;
  Stage<tile_cols, strip_cols> y;
};

// The last strip is filled up with copies of the last row.
template <class T, int strips, int strip>
FUSEMAT_INLINE void fetch(double (&stage)[strips][depth][strip], const View& points) {
  for (int k = 0; k < points.cols; ++k) {
    const T* column = points.as<T>() + k * points.ld;
    int row = 0;
    for (; row + strip <= points.rows; row += strip) {
      std::copy_n(column + row, strip, stage[row / strip][k]);
    }
    for (int i = 0; row < points.rows && i < strip; ++i) {
      stage[row / strip][k][i] = column[std::min<Index>(row + i, points.rows - 1)];
    }
  }
}

template <Metric metric>
struct AllGaps {
  FUSEMAT_INLINE double operator()(double total, double gap) const {
    return with_gap<metric>(total, gap);
  }
};

template <Metric metric>
struct PresentGaps {
  FUSEMAT_INLINE double operator()(double total, double gap) const {
    return with_gap<metric>(total, is_missing(gap) ? 0 : gap);
  }
};

struct CountPresent {
  FUSEMAT_INLINE double operator()(double total, double gap) const {
    return total + (is_missing(gap) ? 0.0 : 1.0);
  }
};

// The sums are named one by one, as an array of them would not stay in registers.
template <class Step>
FUSEMAT_INLINE void add_strip(const Tile& tile, Totals& sums, int row, int col, int count) {
  const auto& x = tile.x[row / strip_rows];
  const auto& y = tile.y[col / strip_cols];
  auto* totals = sums + col;
#pragma omp simd
  for (int i = 0; i < strip_rows; ++i) {
    double a = totals[0][row + i];
    double b = totals[1][row + i];
    double c = totals[2][row + i];
    double d = totals[3][row + i];
    int k = 0;
    do {
      a = Step()(a, x[k][i] - y[k][0]);
      b = Step()(b, x[k][i] - y[k][1]);
      c = Step()(c, x[k][i] - y[k][2]);
      d = Step()(d, x[k][i] - y[k][3]);
    } while (++k < count);
    totals[0][row + i] = a;
    totals[1][row + i] = b;
    totals[2][row + i] = c;
    totals[3][row + i] = d;
  }
}

template <class Step>
FUSEMAT_WIDE_VECTORS void accumulate(Tile& tile, Totals& totals, const Pairs& pairs, double start) {
  for (int col = 0; col < divide_up(tile.cols, strip_cols) * strip_cols; ++col) {
#pragma omp simd
    for (int row = 0; row < tile_rows; ++row) totals[col][row] = start;
  }
  for (Index first = 0; first < pairs.x.cols; first += depth) {
    const int count = static_cast<int>(std::min<Index>(depth, pairs.x.cols - first));
    const View x = pairs.x.block(tile.top, first, tile.rows, count);
    const View y = pairs.y.block(tile.left, first, tile.cols, count);
    x.type == DType::float64 ? fetch<double>(tile.x, x) : fetch<float>(tile.x, x);
    y.type == DType::float64 ? fetch<double>(tile.y, y) : fetch<float>(tile.y, y);
    for (int row = 0; row < tile.rows; row += strip_rows) {
      for (int col = 0; col < tile.cols; col += strip_cols) {
        add_strip<Step>(tile, totals, row, col, count);
      }
    }
  }
}

FUSEMAT_WIDE_VECTORS bool has_missing_sums(const Tile& tile) {
  Index missing = 0;
  for (int j = 0; j < tile.cols; ++j) {
#pragma omp simd reduction(+ : missing)
    for (int i = 0; i < tile.rows; ++i) missing += is_missing(tile.totals[j][i]) ? 1 : 0;
  }
  return missing > 0;
}

template <Metric metric>
void add_up(Tile& tile, const Pairs& pairs) {
  accumulate<AllGaps<metric>>(tile, tile.totals, pairs, 0);
  if (!has_missing_sums(tile)) return;
  accumulate<PresentGaps<metric>>(tile, tile.totals, pairs, 0);
  accumulate<CountPresent>(tile, tile.present, pairs, 0);
  for (int j = 0; j < tile.cols; ++j) {
    for (int i = 0; i < tile.rows; ++i) {
      tile.totals[j][i] = completed(tile.totals[j][i], static_cast<int>(tile.present[j][i]),
                                    static_cast<int>(pairs.x.cols));
    }
  }
}

// A total is NA or negative if every difference is missing.
void sum_differences(Tile& tile, const Pairs& pairs) {
  const Metric metric = pairs.measure.metric;
  if (metric == Metric::euclidean) return add_up<Metric::euclidean>(tile, pairs);
  if (metric == Metric::manhattan) return add_up<Metric::manhattan>(tile, pairs);
  accumulate<AllGaps<Metric::maximum>>(tile, tile.totals, pairs, -1);
}

// The first of the tile's rows that the table holds in a column.
int first_held(const Tile& tile, const Table& table, int j) {
  if (!table.packed) return 0;
  return static_cast<int>(std::clamp<Index>(tile.left + j + 1 - tile.top, 0, tile.rows));
}

// False if any pair of the tile cancels.
FUSEMAT_WIDE_VECTORS bool take_products(Tile& tile, const Products& products, const Table& table) {
  Index cancelled = 0;
  for (int j = 0; j < tile.cols && cancelled == 0; ++j) {
#pragma omp simd reduction(+ : cancelled)
    for (int i = first_held(tile, table, j); i < tile.rows; ++i) {
      const double square = products.square(tile.top + i, tile.left + j, table.rows);
      tile.totals[j][i] = square;
      cancelled += square >= 0 ? 0 : 1;
    }
  }
  return cancelled == 0;
}

double measure_literally(const Pairs& pairs, Index row, Index col) {
  return with_real_type(pairs.x.type, [&](auto zero) {
    using T = decltype(zero);
    return exact_distance(pairs.measure, point_at<T>(pairs.x, row), point_at<T>(pairs.y, col),
                          static_cast<int>(pairs.x.cols));
  });
}

// Calls body(tile) for the tiles that the table needs.
template <class Body>
void for_each_tile(Backend& backend, const Pairs& pairs, const Table& table, const Body& body) {
  const Index down = divide_up(pairs.x.rows, tile_rows);
  const Index count = down * divide_up(pairs.y.rows, tile_cols);
  const auto threads = static_cast<int>(std::min<Index>(thread_limit(), count));
  const Buffer tiles = backend.scratch(threads * sizeof(Tile));
  constexpr Index run = 8;
  const Index each = count >= 4 * run * threads ? run : 1;
  share_tasks(divide_up(count, each), threads, [&](Index task, int thread) {
    Tile& tile = tiles.data<Tile>()[thread];
    for (Index at = task * each; at < std::min(count, (task + 1) * each); ++at) {
      tile.top = at % down * tile_rows;
      tile.left = at / down * tile_cols;
      tile.rows = static_cast<int>(std::min<Index>(tile_rows, pairs.x.rows - tile.top));
      tile.cols = static_cast<int>(std::min<Index>(tile_cols, pairs.y.rows - tile.left));
      if (table.holds(tile.top + tile.rows - 1, tile.left)) body(tile);
    }
  });
}

FUSEMAT_WIDE_VECTORS void mark_totals(const Tile& tile, int j, double limit, unsigned* words) {
  for (int word = 0; 32 * word < tile.rows; ++word) {
    const double* totals = tile.totals[j] + 32 * word;
    const Index count = std::min(32, tile.rows - 32 * word);
    Word bits = 0;
#pragma omp simd reduction(| : bits)
    for (Index i = 0; i < count; ++i) bits |= (totals[i] > limit ? Word(0) : Word(1)) << i;
    words[word] = static_cast<unsigned>(bits);
  }
}

// The tiles give the same bits as literal pairs, so only Minkowski's metric needs those.
bool has_sums(const Pairs& pairs) { return pairs.measure.metric != Metric::minkowski; }

}  // namespace

void HostDistances::measure(const Pairs& pairs, const Products& products, const Table& table) {
  const bool summed = has_sums(pairs);
  const bool root = pairs.measure.takes_square_root();
  for_each_tile(backend_, pairs, table, [&](Tile& tile) {
    if (summed && (products.cross == nullptr || !take_products(tile, products, table))) {
      sum_differences(tile, pairs);
    }
    for (int j = 0; j < tile.cols; ++j) {
      const Index offset = table.column(tile.left + j) + tile.top;
      for (int i = first_held(tile, table, j); i < tile.rows; ++i) {
        const double total =
            summed ? tile.totals[j][i] : measure_literally(pairs, tile.top + i, tile.left + j);
        table.set(offset + i, !(total >= 0) ? na<double>() : root ? sqrt(total) : total);
      }
    }
  });
}

void HostDistances::mark(const Pairs& pairs, const Ranking& ranking, const Marks& marks) {
  for_each_tile(backend_, pairs, {}, [&](Tile& tile) {
    if (has_sums(pairs)) sum_differences(tile, pairs);
    for (int j = 0; j < tile.cols; ++j) {
      const Index query = tile.left + j;
      unsigned* words = marks.data + query * marks.words() + tile.top / 32;
      std::fill_n(words, tile_rows / 32, 0);
      // Without sums, leaving every pair to refine() costs no more than measuring it here.
      if (!has_sums(pairs)) std::fill_n(tile.totals[j], tile.rows, 0);
      const double limit = with_real_type(pairs.x.type, [&](auto zero) -> double {
        return largest_total<decltype(zero)>(pairs.measure, ranking.reach(query), pairs.x.cols);
      });
      mark_totals(tile, j, limit, words);
    }
  });
}

}  // namespace fusemat::host
