// Distances from differences, in tiles that fit the cache. Sums are made in double and in the order
// of exact_distance(), so they give its bits; a pair with a missing difference is measured again.
// clang-format off
#include "backend/host/wide_vectors.h"
// clang-format on

#include <algorithm>

#include "backend/host/distances.h"
#include "common/threads.h"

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

struct Tile {
  Index top, left;
  int rows, cols;
  double totals[tile_cols][tile_rows];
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
FUSEMAT_INLINE void add_strip(Tile& tile, int row, int col, int count, bool first) {
  const auto& x = tile.x[row / strip_rows];
  const auto& y = tile.y[col / strip_cols];
  // A maximum stays negative if every difference is missing.
  constexpr double start = metric == Metric::maximum ? -1 : 0;
#pragma omp simd
  for (int i = 0; i < strip_rows; ++i) {
    for (int j = 0; first && j < strip_cols; ++j) tile.totals[col + j][row + i] = start;
  }
  using Lanes = double __attribute__((vector_size(32), aligned(8), may_alias));
  constexpr int lanes = sizeof(Lanes) / sizeof(double);
  constexpr int parts = strip_rows / lanes;
  const auto kept = [&](int s) {
    return reinterpret_cast<Lanes*>(&tile.totals[col + s / parts][row + s % parts * lanes]);
  };
  Lanes sums[strip_cols * parts];
#pragma GCC unroll 8
  for (int s = 0; s < strip_cols * parts; ++s) sums[s] = *kept(s);
  for (int k = 0; k < count; ++k) {
#pragma GCC unroll 8
    for (int s = 0; s < strip_cols * parts; ++s) {
      const Lanes gap = *reinterpret_cast<const Lanes*>(&x[k][s % parts * lanes]) - y[k][s / parts];
      using Bits = Index __attribute__((vector_size(32)));
      const auto size = Lanes(Bits(gap) & 0x7FFFFFFFFFFFFFFFLL);
      if constexpr (metric == Metric::euclidean) sums[s] += gap * gap;
      if constexpr (metric == Metric::manhattan) sums[s] += size;
      if constexpr (metric == Metric::maximum) sums[s] = size > sums[s] ? size : sums[s];
    }
  }
#pragma GCC unroll 8
  for (int s = 0; s < strip_cols * parts; ++s) *kept(s) = sums[s];
}

FUSEMAT_WIDE_VECTORS void sum_differences(Tile& tile, const Pairs& pairs) {
  const Metric metric = pairs.measure.metric;
  for (Index first = 0; first < pairs.x.cols; first += depth) {
    const int count = static_cast<int>(std::min<Index>(depth, pairs.x.cols - first));
    const View x = pairs.x.block(tile.top, first, tile.rows, count);
    const View y = pairs.y.block(tile.left, first, tile.cols, count);
    x.type == DType::float64 ? fetch<double>(tile.x, x) : fetch<float>(tile.x, x);
    y.type == DType::float64 ? fetch<double>(tile.y, y) : fetch<float>(tile.y, y);
    for (int row = 0; row < tile.rows; row += strip_rows) {
      for (int col = 0; col < tile.cols; col += strip_cols) {
        if (metric == Metric::euclidean) {
          add_strip<Metric::euclidean>(tile, row, col, count, first == 0);
        } else if (metric == Metric::manhattan) {
          add_strip<Metric::manhattan>(tile, row, col, count, first == 0);
        } else {
          add_strip<Metric::maximum>(tile, row, col, count, first == 0);
        }
      }
    }
  }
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
  parallel_for(divide_up(count, each), threads, [&](Index task, int thread) {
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
        const double total = summed ? tile.totals[j][i] : -1;
        table.set(offset + i, !(total >= 0) ? measure_literally(pairs, tile.top + i, tile.left + j)
                              : root        ? sqrt(total)
                                            : total);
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
      const double last = ranking.last(query).distance;
      mark_totals(tile, j, largest_total<double>(pairs.measure, last, pairs.x.cols), words);
    }
  });
}

}  // namespace fusemat::host
