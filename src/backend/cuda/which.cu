// Compaction: each warp counts its stretch, a scan places the stretches, and the warps write.
#include "backend/cuda/indexer.h"
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int rounds = 16;
constexpr int stretch = warp * rounds;

// One bit for each of a warp's worth of elements, so that the mask is read only once.
struct alignas(8) Ballot {
  unsigned selected, missing;
};

// Keeps the ballots of a warp's stretch, and returns its count.
__device__ __forceinline__ int count_stretch(const int* __restrict__ mask, Index size, bool keep_na,
                                             Index number, Ballot* ballots) {
  const int lane = threadIdx.x % warp;
  const Index first = number * stretch + lane;
  int flags[rounds];
#pragma unroll
  for (int k = 0; k < rounds; ++k) flags[k] = first + k * warp < size ? mask[first + k * warp] : 0;
  int count = 0;
  Ballot own{};
#pragma unroll
  for (int k = 0; k < rounds; ++k) {
    const Ballot ballot{__ballot_sync(~0U, is_selected(flags[k], keep_na)),
                        __ballot_sync(~0U, is_missing(flags[k]))};
    if (lane == k) own = ballot;
    count += __popc(ballot.selected);
  }
  if (lane < rounds) ballots[number * rounds + lane] = own;
  return count;
}

__global__ void __launch_bounds__(block_threads)
    count_kernel(const int* mask, Index size, bool keep_na, int* counts, Ballot* ballots) {
  const Index number = (Index(blockIdx.x) * block_threads + threadIdx.x) / warp;
  if (number * stretch >= size) return;
  const int count = count_stretch(mask, size, keep_na, number, ballots);
  if (threadIdx.x % warp == 0) counts[number] = count;
}

// One block, with a warp for each stretch, counts and places them all.
__global__ void __launch_bounds__(warp* warp)
    short_count_kernel(const int* mask, Index size, bool keep_na, Ballot* ballots, double* ends,
                       double* total) {
  __shared__ int counts[warp];
  const unsigned number = threadIdx.x / warp;
  const int count = count_stretch(mask, size, keep_na, number, ballots);
  if (threadIdx.x % warp == 0) counts[number] = count;
  __syncthreads();
  const unsigned stretches = blockDim.x / warp;
  if (threadIdx.x >= stretches) return;
  int end = 0;
  for (unsigned k = 0; k <= threadIdx.x; ++k) end += counts[k];
  ends[threadIdx.x] = end;
  if (threadIdx.x == stretches - 1) *total = end;
}

template <class I>
__global__ void __launch_bounds__(block_threads)
    write_kernel(const Ballot* __restrict__ ballots, Index stretches,
                 const double* __restrict__ ends, I* __restrict__ found) {
  const Index number = (Index(blockIdx.x) * block_threads + threadIdx.x) / warp;
  const unsigned lane = threadIdx.x % warp;
  if (number >= stretches) return;
  const Ballot own = ballots[number * rounds + lane % rounds];
  found += number > 0 ? static_cast<Index>(ends[number - 1]) : 0;
  const Index first = number * stretch + lane + 1;
  int at = 0;
#pragma unroll
  for (int k = 0; k < rounds; ++k) {
    const unsigned selected = __shfl_sync(~0U, own.selected, k);
    const unsigned missing = __shfl_sync(~0U, own.missing, k);
    if ((selected >> lane & 1) != 0) {
      found[at + __popc(selected & ((1U << lane) - 1))] =
          (missing >> lane & 1) != 0 ? na<I>() : static_cast<I>(first + k * warp);
    }
    at += __popc(selected);
  }
}

}  // namespace

void CudaIndexer::which(const View& mask, bool keep_na,
                        const std::function<View(Index)>& allocate) {
  const Index stretches = divide_up(mask.size(), stretch);
  const Index blocks = divide_up(stretches * warp, block_threads);
  const cudaStream_t stream = context_.stream();
  const Buffer memory =
      context_.scratch(stretches * (rounds * sizeof(Ballot) + sizeof(double) + sizeof(int)));
  auto* ballots = memory.data<Ballot>();
  auto* ends = reinterpret_cast<double*>(ballots + stretches * rounds);
  auto* counts = reinterpret_cast<int*>(ends + stretches);
  auto* total = static_cast<double*>(total_.get());
  if (stretches <= warp) {
    short_count_kernel<<<1, stretches * warp, 0, stream>>>(mask.as<int>(), mask.size(), keep_na,
                                                           ballots, ends, total);
    check(cudaGetLastError());
  } else {
    count_kernel<<<blocks, block_threads, 0, stream>>>(mask.as<int>(), mask.size(), keep_na, counts,
                                                       ballots);
    check(cudaGetLastError());
    run_scan(context_, Reducer::sum, {counts, DType::int32, stretches, 1, stretches},
             {ends, DType::float64, stretches, 1, stretches});
    check(cudaMemcpyAsync(total, ends + stretches - 1, sizeof(double), cudaMemcpyDeviceToHost,
                          stream));
  }
  context_.synchronize();
  const View found = allocate(static_cast<Index>(*total));
  if (found.size() == 0) return;
  const auto write = [&](auto* places) {
    write_kernel<<<blocks, block_threads, 0, stream>>>(ballots, stretches, ends, places);
    check(cudaGetLastError());
  };
  if (found.type == DType::float64) return write(found.as<double>());
  write(found.as<int>());
}

}  // namespace fusemat::cuda
