// Running reductions in two passes: each warp totals its stretch, then goes over it again from the
// total of all before it. A single-pass scan would add in an order that depends on timing.
#include <algorithm>

#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int warp = 32;
constexpr int warps_per_block = 4;
constexpr int run = 16;  // Consecutive elements that a thread takes in one round.
constexpr int round_size = warp * run;
constexpr unsigned all_lanes = ~0U;

__device__ __forceinline__ Accumulator from_lane(const Accumulator& x, int lane) {
  return {__shfl_sync(all_lanes, x.value, lane), __shfl_sync(all_lanes, x.error, lane),
          __shfl_sync(all_lanes, x.aside, lane), __shfl_sync(all_lanes, x.count, lane)};
}

// Returns `carry` merged with the totals of the lanes before this one, and adds all to `carry`.
__device__ __forceinline__ Accumulator scan_lanes(Reduction reduction, Accumulator total,
                                                  Accumulator& carry) {
  const int lane = threadIdx.x % warp;
  for (int distance = 1; distance < warp; distance *= 2) {
    const Accumulator earlier = from_lane(total, max(lane - distance, 0));
    if (lane >= distance) reduction.merge(total, earlier);
  }
  Accumulator before = carry;
  const Accumulator earlier = from_lane(total, max(lane - 1, 0));
  if (lane > 0) reduction.merge(before, earlier);
  reduction.merge(carry, from_lane(total, warp - 1));
  return before;
}

struct Stretch {
  Index number, first, end;
  __device__ Stretch(Index length, Index count)
      : number(Index(blockIdx.x) * warps_per_block + threadIdx.x / warp),
        first(number * length),
        end(min(first + length, count)) {}
};

template <Reducer reducer, class T>
__global__ void total_kernel(const T* __restrict__ from, Index count, Index length,
                             Accumulator* totals) {
  const Reduction reduction{reducer, false};
  const Stretch stretch(length, count);
  Accumulator total = reduction.start();
  // Whole rounds: the last stretch, which may be ragged, has no use for its total.
  if (stretch.first + length >= count) return;
  for (Index first = stretch.first + threadIdx.x % warp; first < stretch.end; first += round_size) {
    T values[run];
#pragma unroll
    for (int k = 0; k < run; ++k) values[k] = from[first + k * warp];
#pragma unroll
    for (int k = 0; k < run; ++k) reduction.add(total, convert<double>(values[k]), 0, true);
  }
  Accumulator all = reduction.start();
  scan_lanes(reduction, total, all);
  if (threadIdx.x % warp == 0) totals[stretch.number] = all;
}

// One block turns each total into the running total up to and including it.
__global__ void __launch_bounds__(warp* warp)
    carry_kernel(Reduction reduction, Accumulator* totals, int count) {
  __shared__ Accumulator of_warp[warp];
  const int each = (count + warp * warp - 1) / (warp * warp);
  const int first = threadIdx.x * each;
  const int end = min(first + each, count);
  Accumulator total = reduction.start();
  for (int i = first; i < end; ++i) reduction.merge(total, totals[i]);
  Accumulator all = reduction.start();
  const Accumulator within = scan_lanes(reduction, total, all);
  if (threadIdx.x % warp == 0) of_warp[threadIdx.x / warp] = all;
  __syncthreads();
  all = reduction.start();
  total = from_lane(scan_lanes(reduction, of_warp[threadIdx.x % warp], all), threadIdx.x / warp);
  reduction.merge(total, within);
  for (int i = first; i < end; ++i) {
    reduction.merge(total, totals[i]);
    totals[i] = total;
  }
}

template <Reducer reducer, class T>
__global__ void scan_kernel(const T* __restrict__ from, Index count, Index length,
                            const Accumulator* totals, View to) {
  // Turns coalesced accesses into a run for each thread. The padding avoids bank conflicts.
  __shared__ double staging[warps_per_block][round_size + warp];
  double* cells = staging[threadIdx.x / warp];
  const auto cell = [&](int i) -> double& { return cells[i + i / run]; };
  const Reduction reduction{reducer, false};
  const Stretch stretch(length, count);
  const int lane = threadIdx.x % warp;
  if (stretch.first >= count) return;
  Accumulator carry = stretch.number == 0 ? reduction.start() : totals[stretch.number - 1];
  for (Index first = stretch.first; first < stretch.end; first += round_size) {
    const int size = static_cast<int>(min(Index(round_size), stretch.end - first));
    T values[run];
#pragma unroll
    for (int k = 0; k < run; ++k)
      values[k] = lane + k * warp < size ? from[first + lane + k * warp] : T(1);
#pragma unroll
    for (int k = 0; k < run; ++k) cell(lane + k * warp) = convert<double>(values[k]);
    __syncwarp();
    Accumulator total = reduction.start();
#pragma unroll 4
    for (int k = 0; k < run; ++k) reduction.add(total, cell(lane * run + k), 0, true);
    total = scan_lanes(reduction, total, carry);
#pragma unroll 4
    for (int k = 0; k < run; ++k) {
      reduction.add(total, cell(lane * run + k), 0, true);
      cell(lane * run + k) = reduction.finish(total, 0);
    }
    __syncwarp();
#pragma unroll 4
    for (int i = lane; i < size; i += warp) write_number(to.data, to.type, first + i, cell(i));
    __syncwarp();
  }
}

template <Reducer reducer>
void scan_with(Context& context, const View& from, const View& to) {
  const Index count = from.size();
  const Index wanted = Index(context.properties().processors) * 64;
  const Index length = divide_up(divide_up(count, round_size), wanted) * round_size;
  const Index stretches = divide_up(count, length);
  const Buffer totals = context.scratch((stretches - 1) * sizeof(Accumulator));
  const auto blocks = static_cast<unsigned>(divide_up(stretches, warps_per_block));
  cudaStream_t stream = context.stream();
  with_type(from.type, [&](auto zero) {
    const auto* values = from.as<decltype(zero)>();
    if (stretches > 1) {
      total_kernel<reducer><<<blocks, warps_per_block * warp, 0, stream>>>(
          values, count, length, totals.data<Accumulator>());
      carry_kernel<<<1, warp * warp, 0, stream>>>({reducer, false}, totals.data<Accumulator>(),
                                                  static_cast<int>(stretches - 1));
    }
    scan_kernel<reducer><<<blocks, warps_per_block * warp, 0, stream>>>(
        values, count, length, totals.data<Accumulator>(), to);
  });
  check(cudaGetLastError());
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
