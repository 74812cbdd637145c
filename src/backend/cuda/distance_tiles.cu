// Distances from differences, a tile of pairs to a block and 32 sums to a thread. The sums ignore
// the rules for missing values; a pair whose sum shows that they matter is measured again.
#include "backend/cuda/distances.h"

namespace fusemat::cuda {
namespace {

constexpr int threads = 256;
constexpr int thread_rows = 4;  // Of x, a warp apart.
constexpr int thread_cols = 8;  // Rows of y, which a warp shares.
constexpr int tile_rows = 32 * thread_rows;
constexpr int tile_cols = threads / 32 * thread_cols;
constexpr int depth = 16;
static_assert(tile_rows == Marks::group);

// The results go to the marks if there are any, and else to the table.
struct Job {
  Pairs pairs;
  Products products;
  Table table;
  Ranking ranking;
  Marks marks;
  unsigned row_tiles;
};

// A tile's first pair, and a thread's.
struct Place {
  Index top, left, row, col;
};

template <class T>
using Totals = T[thread_cols][thread_rows];

template <class T>
struct Stage {
  T x[depth][tile_rows];
  T y[depth][tile_cols];
};

// Rows past the end repeat the last one.
template <class T, int rows>
__device__ __forceinline__ void fetch(T (&staged)[depth][rows], const View& points, Index top,
                                      Index first, int count) {
  const int row = threadIdx.x % rows;
  const int lead = threadIdx.x / rows;
  const T* source = static_cast<const T*>(points.data) + min(top + row, points.rows - 1) +
                    (first + lead) * points.ld;
#pragma unroll
  for (int k = 0; k < depth; k += threads / rows) {
    if (lead + k < count) staged[lead + k][row] = __ldg(source + k * points.ld);
  }
}

template <Metric metric, class T>
__device__ __forceinline__ void add_stage(Totals<T>& totals, const Stage<T>& stage, int count) {
#pragma unroll 2
  for (int k = 0; k < count; ++k) {
    T x[thread_rows];
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) x[i] = stage.x[k][threadIdx.x % 32 + 32 * i];
#pragma unroll
    for (int j = 0; j < thread_cols; ++j) {
      const T y = stage.y[k][threadIdx.x / 32 * thread_cols + j];
#pragma unroll
      for (int i = 0; i < thread_rows; ++i) {
        const T gap = x[i] - y;
        T& total = totals[j][i];
        total = metric == Metric::euclidean ? fma(gap, gap, total) : with_gap<metric>(total, gap);
      }
    }
  }
}

template <class Body>
__device__ __forceinline__ void for_each_pair(const Body& body) {
#pragma unroll
  for (int j = 0; j < thread_cols; ++j) {
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) body(j, i);
  }
}

// A maximum stays negative if every difference is missing.
template <class T>
__device__ __forceinline__ void sum_differences(Totals<T>& totals, const Pairs& pairs,
                                                const Place& place) {
  __shared__ __align__(16) Stage<T> stage;
  const Metric metric = pairs.measure.metric;
  for_each_pair([&](int j, int i) { totals[j][i] = metric == Metric::maximum ? -1 : 0; });
  for (Index first = 0; first < pairs.x.cols; first += depth) {
    const int count = static_cast<int>(min(Index(depth), pairs.x.cols - first));
    __syncthreads();
    fetch(stage.x, pairs.x, place.top, first, count);
    fetch(stage.y, pairs.y, place.left, first, count);
    __syncthreads();
    if (place.col >= pairs.y.rows) continue;
    if (metric == Metric::euclidean) add_stage<Metric::euclidean>(totals, stage, count);
    if (metric == Metric::manhattan) add_stage<Metric::manhattan>(totals, stage, count);
    if (metric == Metric::maximum) add_stage<Metric::maximum>(totals, stage, count);
  }
}

// Float squares may have underflowed or overflowed where double ones would not.
__device__ __forceinline__ bool is_sound(double total) { return total >= 0; }
__device__ __forceinline__ bool is_sound(float total) {
  return total > 0x1p-90F && is_finite(total);
}

// Bit 4 j + i says whether the thread's pair (j, i) exists and is wanted.
__device__ __forceinline__ unsigned wanted_pairs(const Job& job, const Place& place) {
  const bool whole = place.top + tile_rows <= job.pairs.x.rows &&
                     place.left + tile_cols <= job.pairs.y.rows &&
                     job.table.holds(place.top, place.left + tile_cols - 1);
  if (whole) return ~0U;
  unsigned wanted = 0;
#pragma unroll 1
  for (int bit = 0; bit < 32; ++bit) {
    const Index row = place.row + 32 * (bit % thread_rows);
    const Index col = place.col + bit / thread_rows;
    if (row < job.pairs.x.rows && col < job.pairs.y.rows && job.table.holds(row, col)) {
      wanted |= 1U << bit;
    }
  }
  return wanted;
}

// False if any pair of the tile cancels.
template <class T>
__device__ __forceinline__ bool take_products(Totals<T>& totals, const Job& job, const Place& place,
                                              unsigned wanted) {
  bool sound = true;
  for_each_pair([&](int j, int i) {
    const Index rows = job.pairs.x.rows;
    const double square = job.products.square(min(place.row + 32 * i, rows - 1),
                                              min(place.col + j, job.pairs.y.rows - 1), rows);
    totals[j][i] = static_cast<T>(square);
    sound &= square >= 0 || (wanted >> (thread_rows * j + i) & 1) == 0;
  });
  return __syncthreads_and(sound) != 0;
}

// Returns the pairs that are still to be measured.
template <class T>
__device__ __forceinline__ unsigned store_totals(const Totals<T>& totals, const Job& job,
                                                 const Place& place, unsigned wanted) {
  const bool root = job.pairs.measure.takes_square_root();
  unsigned left = 0;
  for_each_pair([&](int j, int i) {
    const T total = totals[j][i];
    const unsigned bit = 1U << (thread_rows * j + i);
    T* column = static_cast<T*>(job.table.data) + job.table.column(place.col + j) + place.row;
    if (!is_sound(total)) left |= bit;
    if ((wanted & bit) != 0) __stcs(column + 32 * i, root ? sqrt(total) : total);
  });
  return left & wanted;
}

// Lane 4 j + i brings the limit for column j, and gets the word of the warp's pairs (j, i).
template <class T>
__device__ __forceinline__ unsigned mark_totals(const Totals<T>& totals, T lane_limit) {
  unsigned word = 0;
  T limit = 0;
  for_each_pair([&](int j, int i) {
    const int bit = thread_rows * j + i;
    if (i == 0) limit = __shfl_sync(~0U, lane_limit, bit);
    const unsigned near = __ballot_sync(~0U, !(totals[j][i] > limit));
    if (threadIdx.x % 32 == bit) word = near;
  });
  return word;
}

// Stores or marks the pairs that are `left`, in the manner of the two functions above.
template <class T>
__device__ __forceinline__ unsigned measure_literally(const Job& job, const Place& place,
                                                      unsigned left, double lane_limit) {
  const Pairs& pairs = job.pairs;
  unsigned word = 0;
#pragma unroll 1
  for (int bit = 0; bit < 32; ++bit) {
    const Index row = place.row + 32 * (bit % thread_rows);
    const Index col = place.col + bit / thread_rows;
    double distance = infinity();
    if ((left >> bit & 1) != 0) {
      distance = exact_distance(pairs.measure, point_at<T>(pairs.x, row), point_at<T>(pairs.y, col),
                                static_cast<int>(pairs.x.cols));
      if (job.marks.data == nullptr) job.table.set(job.table.column(col) + row, distance);
    }
    const unsigned near = __ballot_sync(~0U, distance <= __shfl_sync(~0U, lane_limit, bit));
    if (threadIdx.x % 32 == bit) word = near;
  }
  return word;
}

template <class T>
__global__ void __launch_bounds__(threads, 2) tile_kernel(const __grid_constant__ Job job) {
  const Pairs& pairs = job.pairs;
  const int lane = threadIdx.x % 32;
  Place place{Index(blockIdx.x % job.row_tiles) * tile_rows,
              Index(blockIdx.x / job.row_tiles) * tile_cols};
  place.row = place.top + lane;
  place.col = place.left + threadIdx.x / 32 * thread_cols;
  if (!job.table.holds(place.top + tile_rows - 1, place.left)) return;
  const bool marking = job.marks.data != nullptr;
  const Index query = place.col + lane / thread_rows;
  const double last = marking && query < pairs.y.rows ? job.ranking.reach(query) : 0;

  unsigned left = wanted_pairs(job, place);
  unsigned word = 0;
  if (!pairs.literal) {
    Totals<T> totals;
    if (job.products.cross == nullptr || !take_products(totals, job, place, left)) {
      sum_differences(totals, pairs, place);
    }
    if (marking) {
      word = mark_totals(totals, largest_total<T>(pairs.measure, last, pairs.x.cols));
      left = 0;
    } else {
      left = store_totals(totals, job, place, left);
    }
  }
  if (__any_sync(~0U, left != 0)) word = measure_literally<T>(job, place, left, last);
  if (marking && query < pairs.y.rows) {
    const Index at = place.top / 32 + lane % thread_rows;
    job.marks.data[query * job.marks.words() + at] = word & job.marks.used(at);
  }
}

void launch(Context& context, Job job) {
  job.row_tiles = static_cast<unsigned>(divide_up(job.pairs.x.rows, tile_rows));
  const Index blocks = job.row_tiles * divide_up(job.pairs.y.rows, tile_cols);
  with_real_type(job.pairs.x.type, [&](auto zero) {
    tile_kernel<decltype(zero)><<<blocks, threads, 0, context.stream()>>>(job);
  });
  check(cudaGetLastError());
}

}  // namespace

void CudaDistances::measure(const Pairs& pairs, const Products& products, const Table& table) {
  launch(context_, {pairs, products, table, {}, {}, 0});
}

void CudaDistances::mark(const Pairs& pairs, const Ranking& ranking, const Marks& marks) {
  launch(context_, {pairs, {}, {}, ranking, marks, 0});
}

}  // namespace fusemat::cuda
