// Running reductions in one pass over memory, and in an order that does not depend on timing.
//
// Each block totals a tile and publishes that. Tiles form squads. What comes before a tile is the
// running total up to its squad, which the previous squad's last tile publishes, and the totals of
// all the squad's earlier tiles.
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int warps = block_threads / warp;
// Squads finish one after another, about 3 us apart, so each must hold as many bytes as it can.
constexpr int squad_size = (warps - 2) * warp;
// Consecutive elements for one thread.
template <class Out>
constexpr int run_of = 128 / sizeof(Out);

__device__ __forceinline__ Accumulator from_lane(const Accumulator& x, int lane) {
  return {__shfl_sync(~0U, x.value, lane), __shfl_sync(~0U, x.error, lane),
          __shfl_sync(~0U, x.aside, lane), __shfl_sync(~0U, x.count, lane)};
}

// Merges into each of the first `lanes` lanes the totals of those before it.
__device__ __forceinline__ void scan_lanes(Reduction reduction, Accumulator& total,
                                           int lanes = warp) {
  const int lane = threadIdx.x % warp;
  for (int distance = 1; distance < lanes; distance *= 2) {
    const Accumulator earlier = from_lane(total, max(lane - distance, 0));
    if (lane >= distance) reduction.merge(total, earlier);
  }
}

// A total that one block passes to others. It starts as zeros.
struct Message {
  volatile double value, error, aside;
  volatile Index count;
  volatile int sent;

  __device__ void send(const Accumulator& total) {
    value = total.value;
    error = total.error;
    aside = total.aside;
    count = total.count;
    __threadfence();
    sent = 1;
  }
  __device__ Accumulator receive() const {
    while (sent == 0) __nanosleep(40);
    __threadfence();
    return {value, error, aside, count};
  }
};

// All null when there is one tile.
struct Board {
  Message* tiles;
  Message* squads;
  // Blocks take tiles in the order in which they start, so none waits for one that is not running.
  unsigned* tickets;
};

template <Reducer reducer, class T, class Out>
__global__ void __launch_bounds__(block_threads, 4)
    scan_kernel(const T* __restrict__ from, View to, Board board) {
  constexpr int run = run_of<Out>;
  constexpr int stretch = warp * run;
  // Turns coalesced accesses into a run for each thread. The padding avoids bank conflicts.
  __shared__ Out staging[warps][stretch + warp];
  __shared__ Accumulator of_warp[warps], before_tile[warps];
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = board.tickets != nullptr ? atomicAdd(board.tickets, 1) : 0;
  __syncthreads();
  const Reduction reduction{reducer, false};
  const unsigned tile = ticket;
  const int lane = threadIdx.x % warp;
  const int team = threadIdx.x / warp;
  const auto cell = [&](int i) -> Out& { return staging[team][i + i / run]; };
  const Index first = (Index(tile) * warps + team) * stretch;
  const Index size = to.rows - first;

  T values[run];
#pragma unroll
  for (int k = 0; k < run; ++k)
    values[k] = lane + k * warp < size ? from[first + lane + k * warp] : T(1);
#pragma unroll
  for (int k = 0; k < run; ++k) cell(lane + k * warp) = convert<Out>(values[k]);
  __syncwarp();
  Accumulator total = reduction.start();
#pragma unroll 4
  for (int k = 0; k < run; ++k) reduction.add(total, cell(lane * run + k), 0);
  scan_lanes(reduction, total);
  if (lane == warp - 1) of_warp[team] = total;
  total = from_lane(total, max(lane - 1, 0));
  if (lane == 0) total = reduction.start();
  __syncthreads();

  // The last warp sums up the tile, while the first few collect what came before it.
  constexpr int collectors = squad_size / warp;
  const int earlier_tiles = tile % squad_size;
  if (team == warps - 1) {
    Accumulator sum = of_warp[lane % warps];
    scan_lanes(reduction, sum, warps);
    __syncwarp();
    if (lane < warps) of_warp[lane] = sum;
    if (lane == warps - 1 && board.tiles != nullptr) board.tiles[tile].send(sum);
  } else if (team < collectors) {
    Accumulator sum = reduction.start();
    if (threadIdx.x < earlier_tiles)
      sum = board.tiles[tile - earlier_tiles + threadIdx.x].receive();
    scan_lanes(reduction, sum);
    if (lane == warp - 1) before_tile[team] = sum;
  } else if (team == collectors && lane == 0) {
    before_tile[team] =
        tile < squad_size ? reduction.start() : board.squads[tile / squad_size - 1].receive();
  }
  __syncthreads();
  Accumulator before = before_tile[0];
  for (int i = 1; i <= collectors; ++i) reduction.merge(before, before_tile[i]);
  if (earlier_tiles == squad_size - 1 && threadIdx.x == 0) {
    Accumulator through = before;
    reduction.merge(through, of_warp[warps - 1]);
    board.squads[tile / squad_size].send(through);
  }
  if (team > 0) reduction.merge(before, of_warp[team - 1]);
  reduction.merge(total, before);

#pragma unroll 4
  for (int k = 0; k < run; ++k) {
    reduction.add(total, cell(lane * run + k), 0);
    cell(lane * run + k) = convert<Out>(reduction.finish(total, 0));
  }
  __syncwarp();
#pragma unroll
  for (int k = 0; k < run; ++k) {
    if (lane + k * warp < size)
      static_cast<Out*>(to.data)[first + lane + k * warp] = cell(lane + k * warp);
  }
}

template <Reducer reducer, class T>
void scan_as(Context& context, const T* from, const View& to) {
  // Only the sums and products of ints change type.
  using Out = std::conditional_t<same_type<T, int> && reducer <= Reducer::prod, double, T>;
  const Index tiles = divide_up(to.size(), block_threads * run_of<Out>);
  const Index messages = tiles + tiles / squad_size;
  const Buffer memory =
      context.scratch(tiles > 1 ? messages * sizeof(Message) + sizeof(unsigned) : 0);
  Board board{};
  if (tiles > 1) {
    check(cudaMemsetAsync(memory.data(), 0, memory.bytes(), context.stream()));
    auto* first = memory.data<Message>();
    board = {first, first + tiles, reinterpret_cast<unsigned*>(first + messages)};
  }
  scan_kernel<reducer, T, Out><<<tiles, block_threads, 0, context.stream()>>>(
      from, {to.data, to.type, to.size(), 1, to.size()}, board);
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
