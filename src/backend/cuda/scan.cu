// Running reductions down each column, in an order that the shape fixes.
//
// A warp scans one chunk of a column, a stretch at a time. If a column has several chunks, a first
// pass totals them and a second turns those totals into each chunk's start. Reading the data twice
// lets no warp wait for another.
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int warps = block_threads / warp;
// Consecutive elements for one thread, and for its warp.
constexpr int run = 16;
constexpr int stretch = warp * run;
// Columns up to this length would leave most of a stretch empty.
constexpr int short_column = stretch / 4;
// Enough warps to fill a card a few times over, and few enough for one block to scan their totals.
constexpr Index most_chunks = 1 << 14;
constexpr int start_threads = warp * warp;

struct Layout {
  Index rows, cols;
  Index chunk_length, chunks;  // In each column.
  Accumulator* starts;         // Null when a column is one chunk.
};

__device__ __forceinline__ Index warp_number() {
  return Index(blockIdx.x) * warps + threadIdx.x / warp;
}

__device__ __forceinline__ Accumulator from_lane(const Accumulator& x, int lane) {
  return {__shfl_sync(~0U, x.value, lane), __shfl_sync(~0U, x.error, lane),
          __shfl_sync(~0U, x.aside, lane), __shfl_sync(~0U, x.count, lane)};
}

// The total of the lanes before this one.
__device__ __forceinline__ Accumulator before_lane(Reduction reduction, Accumulator total) {
  const int lane = threadIdx.x % warp;
#pragma unroll 1
  for (int distance = 1; distance < warp; distance *= 2) {
    const Accumulator earlier = from_lane(total, max(lane - distance, 0));
    if (lane >= distance) reduction.merge(total, earlier);
  }
  total = from_lane(total, max(lane - 1, 0));
  return lane == 0 ? reduction.start() : total;
}

// A warp's stretch in shared memory, which turns coalesced accesses into a run for each thread.
// The padding avoids bank conflicts.
template <class Out>
struct Staging {
  Out cells[stretch + warp];

  __device__ __forceinline__ Out& operator[](int i) { return cells[i + i / run]; }

  template <class T>
  __device__ __forceinline__ void load(const T* __restrict__ from, int size) {
    const int lane = threadIdx.x % warp;
    T values[run];
#pragma unroll
    for (int k = 0; k < run; ++k) values[k] = lane + k * warp < size ? from[lane + k * warp] : T(1);
#pragma unroll
    for (int k = 0; k < run; ++k) (*this)[lane + k * warp] = convert<Out>(values[k]);
    __syncwarp();
  }

  __device__ __forceinline__ void scan(Reduction reduction, Accumulator& total, int first,
                                       int count) {
#pragma unroll 4
    for (int k = 0; k < count; ++k) {
      Out& cell = (*this)[first + k];
      reduction.add(total, cell, 0);
      cell = convert<Out>(reduction.finish(total, 0));
    }
  }

  __device__ __forceinline__ void store(Out* to, int size) {
    const int lane = threadIdx.x % warp;
    __syncwarp();
#pragma unroll
    for (int k = 0; k < run; ++k) {
      if (lane + k * warp < size) to[lane + k * warp] = (*this)[lane + k * warp];
    }
  }
};

// No chunk starts from a column's last one, so every chunk that is read here is full.
template <Reducer reducer, class T>
__global__ void __launch_bounds__(block_threads)
    totals_kernel(const T* __restrict__ from, Layout layout) {
  constexpr int batch = run / 2;
  const Reduction reduction{reducer, false};
  const Index number = warp_number();
  const Index col = number / layout.chunks;
  const Index chunk = number - col * layout.chunks;
  if (col >= layout.cols) return;
  const Index length = chunk + 1 < layout.chunks ? layout.chunk_length : 0;
  from += col * layout.rows + chunk * layout.chunk_length + threadIdx.x % warp;
  Accumulator total = reduction.start();
  for (Index first = 0; first < length; first += batch * warp) {
    T values[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) values[k] = from[first + k * warp];
#pragma unroll
    for (int k = 0; k < batch; ++k) reduction.add(total, values[k], 0);
  }
  reduction.merge(total, before_lane(reduction, total));
  if (threadIdx.x % warp == warp - 1) layout.starts[number] = total;
}

// A block replaces each of a column's totals by the total of those before it.
template <Reducer reducer>
__global__ void __launch_bounds__(start_threads) starts_kernel(Layout layout) {
  __shared__ Accumulator of_warp[warp];
  const Reduction reduction{reducer, false};
  Accumulator* totals = layout.starts + blockIdx.x * layout.chunks;
  const int count = static_cast<int>(layout.chunks);
  const int share = (count + start_threads - 1) / start_threads;
  const int first = threadIdx.x * share;
  const int end = min(first + share, count);
  const int lane = threadIdx.x % warp;
  Accumulator own = reduction.start();
#pragma unroll 4
  for (int i = first; i < end; ++i) reduction.merge(own, totals[i]);
  Accumulator before = before_lane(reduction, own);
  reduction.merge(own, before);
  if (lane == warp - 1) of_warp[threadIdx.x / warp] = own;
  __syncthreads();
  reduction.merge(before, from_lane(before_lane(reduction, of_warp[lane]), threadIdx.x / warp));
  for (int i = first; i < end; ++i) {
    const Accumulator total = totals[i];
    totals[i] = before;
    reduction.merge(before, total);
  }
}

template <Reducer reducer, class T, class Out>
__global__ void __launch_bounds__(block_threads, 4)
    scan_kernel(const T* __restrict__ from, Out* to, Layout layout) {
  __shared__ Staging<Out> stagings[warps];
  Staging<Out>& staging = stagings[threadIdx.x / warp];
  const Reduction reduction{reducer, false};
  const int lane = threadIdx.x % warp;
  const Index number = warp_number();
  const Index col = number / layout.chunks;
  if (col >= layout.cols) return;
  const Index begin = col * layout.rows + (number - col * layout.chunks) * layout.chunk_length;
  const Index end = min(begin + layout.chunk_length, (col + 1) * layout.rows);
  Accumulator carried = layout.starts != nullptr ? layout.starts[number] : reduction.start();
  for (Index first = begin; first < end; first += stretch) {
    const int size = static_cast<int>(min(end - first, Index(stretch)));
    staging.load(from + first, size);
    Accumulator own = reduction.start();
#pragma unroll 4
    for (int k = 0; k < run; ++k) reduction.add(own, staging[lane * run + k], 0);
    reduction.merge(carried, before_lane(reduction, own));
    staging.scan(reduction, carried, lane * run, run);
    carried = from_lane(carried, warp - 1);
    staging.store(to + first, size);
  }
}

// A warp takes as many whole columns as fit a stretch, and a thread scans a column.
template <Reducer reducer, class T, class Out>
__global__ void __launch_bounds__(block_threads, 4)
    short_columns_kernel(const T* __restrict__ from, Out* to, int rows, Index count) {
  __shared__ Staging<Out> stagings[warps];
  Staging<Out>& staging = stagings[threadIdx.x / warp];
  const Reduction reduction{reducer, false};
  const Index length = stretch / rows * rows;
  const Index first = warp_number() * length;
  if (first >= count) return;
  const int size = static_cast<int>(min(count - first, length));
  staging.load(from + first, size);
  for (int top = threadIdx.x % warp * rows; top < size; top += warp * rows) {
    Accumulator total = reduction.start();
    staging.scan(reduction, total, top, rows);
  }
  staging.store(to + first, size);
}

Index blocks_for(Index warp_count) { return divide_up(warp_count, warps); }

template <Reducer reducer, class T>
void scan_as(Context& context, const T* from, const View& to) {
  // Only the sums and products of ints change type.
  using Out = std::conditional_t<same_type<T, int> && reducer <= Reducer::prod, double, T>;
  const cudaStream_t stream = context.stream();
  if (to.rows <= short_column) {
    short_columns_kernel<reducer>
        <<<blocks_for(divide_up(to.cols, stretch / to.rows)), block_threads, 0, stream>>>(
            from, to.as<Out>(), static_cast<int>(to.rows), to.size());
    return check(cudaGetLastError());
  }
  // Two more launches pay only for long columns that are too few to fill the card.
  const bool splits = to.rows > 4 * stretch && to.cols < most_chunks / 8;
  const Index length = stretch * divide_up(to.rows, stretch * (splits ? most_chunks / to.cols : 1));
  Layout layout{to.rows, to.cols, length, divide_up(to.rows, length), nullptr};
  const Index chunks = layout.chunks * layout.cols;
  const Buffer starts = context.scratch(splits ? chunks * sizeof(Accumulator) : 0);
  if (splits) {
    layout.starts = starts.data<Accumulator>();
    totals_kernel<reducer><<<blocks_for(chunks), block_threads, 0, stream>>>(from, layout);
    starts_kernel<reducer><<<layout.cols, start_threads, 0, stream>>>(layout);
  }
  scan_kernel<reducer>
      <<<blocks_for(chunks), block_threads, 0, stream>>>(from, to.as<Out>(), layout);
  check(cudaGetLastError());
}

template <Reducer reducer>
void scan_with(Context& context, const View& from, const View& to) {
  with_type(from.type,
            [&](auto zero) { scan_as<reducer>(context, from.as<decltype(zero)>(), to); });
}

}  // namespace

void run_scan(Context& context, Reducer reducer, const View& from, const View& to) {
  switch (reducer) {
    case Reducer::sum: return scan_with<Reducer::sum>(context, from, to);
    case Reducer::prod: return scan_with<Reducer::prod>(context, from, to);
    case Reducer::min: return scan_with<Reducer::min>(context, from, to);
    default: return scan_with<Reducer::max>(context, from, to);
  }
}

}  // namespace fusemat::cuda
