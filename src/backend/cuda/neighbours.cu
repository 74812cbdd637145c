// The exact steps of a search, which measure the marked references alone.
#include "backend/cuda/distances.h"

namespace fusemat::cuda {
namespace {

constexpr int threads = 128;
constexpr int warps = threads / 32;

// A warp moves the later neighbours down, 32 at a time from the end.
__device__ inline void insert(const Ranking& ranking, Index query, Neighbour newcomer) {
  for (int rank = ranking.k - 1 - static_cast<int>(threadIdx.x % 32);; rank -= 32) {
    const bool moves = rank >= 0 && newcomer.precedes(ranking.get(query, rank));
    Neighbour successor = newcomer;
    if (rank > 0) {
      const Neighbour above = ranking.get(query, rank - 1);
      if (newcomer.precedes(above)) successor = above;
    }
    __syncwarp();
    if (moves) ranking.set(query, rank, successor);
    __syncwarp();
    if (!__all_sync(~0U, moves)) return;
  }
}

// The distance to each lane's reference, or NA if that is -1. The lanes read one reference
// together, 32 columns at a time, and each then adds up the differences of its own.
template <class T>
__device__ __forceinline__ double measure_together(const Pairs& pairs, const View& columns,
                                                   Index query, int reference) {
  __shared__ double all_gaps[warps][32][33];
  auto& gaps = all_gaps[threadIdx.x / 32];
  constexpr int batch = 8;
  const int lane = threadIdx.x % 32;
  const auto width = static_cast<int>(pairs.y.cols);
  const int lanes = 32 - __clz(__ballot_sync(~0U, reference >= 0));
  Tally tally;
  for (int left = width; lanes > 0 && left > 0; left -= 32) {
    const int col = width - max(left - lane, 1);
    const double own = point_at<T>(pairs.y, query)[col];
    for (int first = 0; first < lanes; first += batch) {
      double values[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int other = __shfl_sync(~0U, reference, first + i);
        values[i] = other >= 0 ? point_at<T>(columns, other, true)[col] : 0;
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) gaps[first + i][lane] = values[i] - own;
    }
    __syncwarp();
    if (reference >= 0)
      tally.add(pairs.measure, min(left, 32), [&](int k) { return gaps[lane][k]; });
    __syncwarp();
  }
  return tally.distance(pairs.measure, width);
}

// Each lane brings a reference, or -1.
template <class T>
__device__ __forceinline__ void enter(const Pairs& pairs, const Candidates& candidates,
                                      const Ranking& ranking, Index query, int reference) {
  Neighbour last = ranking.last(query);
  const int index = reference >= 0 ? candidates.indices[reference] : 0;
  if (!candidates.may_enter(index, query, last)) reference = -1;
  Neighbour own{measure_together<T>(pairs, candidates.columns, query, reference), index};
  while (const unsigned waiting = __ballot_sync(~0U, own.precedes(last))) {
    const int lane = lowest_bit(waiting);
    insert(ranking, query,
           {__shfl_sync(~0U, own.distance, lane), __shfl_sync(~0U, own.index, lane)});
    if (threadIdx.x % 32 == lane) own = Neighbour::none();
    last = ranking.last(query);
  }
}

// A warp to a query. It queues the marked references until every lane has one.
template <class T>
__global__ void __launch_bounds__(threads)
    refine_kernel(Pairs pairs, Candidates candidates, Ranking ranking, int* counts) {
  __shared__ int queues[warps][64];
  const int lane = threadIdx.x % 32;
  const Index query = Index(blockIdx.x) * warps + threadIdx.x / 32;
  if (query >= pairs.y.rows) return;
  int* queue = queues[threadIdx.x / 32];
  const auto words = static_cast<int>(candidates.marks.words());
  int count = 0;
  int word = lane - 32;
  unsigned bits = 0;
  for (int queued = 0;; queued -= 32) {
    while (queued < 32) {
      while (bits == 0 && word + 32 < words) bits = candidates.marks.get(query, word += 32);
      const unsigned offering = __ballot_sync(~0U, bits != 0);
      if (offering == 0) break;
      if (bits != 0) {
        queue[queued + __popc(offering & ((1U << lane) - 1))] = 32 * word + lowest_bit(bits);
        bits &= bits - 1;
      }
      queued += __popc(offering);
      count += __popc(offering);
    }
    if (queued <= 0) break;
    __syncwarp();
    const int reference = lane < queued ? queue[queued - 1 - lane] : -1;
    __syncwarp();
    enter<T>(pairs, candidates, ranking, query, reference);
    if (queued < 32) break;
  }
  if (lane == 0) counts[query] = count;
}

template <class T>
__global__ void __launch_bounds__(threads) closest_kernel(Pairs pairs, Marks marks, Ranking found) {
  const Index query = Index(blockIdx.x) * threads + threadIdx.x;
  if (query < pairs.y.rows) find_closest<T>(pairs, marks, query, found);
}

}  // namespace

void CudaDistances::refine(const Pairs& pairs, const Candidates& candidates, const Ranking& ranking,
                           int* counts) {
  with_real_type(pairs.y.type, [&](auto zero) {
    refine_kernel<decltype(zero)>
        <<<divide_up(pairs.y.rows, warps), threads, 0, context_.stream()>>>(pairs, candidates,
                                                                            ranking, counts);
  });
  check(cudaGetLastError());
}

void CudaDistances::closest(const Pairs& pairs, const Marks& marks, const Ranking& found) {
  with_real_type(pairs.y.type, [&](auto zero) {
    closest_kernel<decltype(zero)>
        <<<divide_up(pairs.y.rows, threads), threads, 0, context_.stream()>>>(pairs, marks, found);
  });
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
