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

__global__ void __launch_bounds__(block_threads)
    count_kernel(const int* __restrict__ mask, Index size, bool keep_na, int* counts,
                 Ballot* ballots) {
  const Index number = (Index(blockIdx.x) * block_threads + threadIdx.x) / warp;
  const int lane = threadIdx.x % warp;
  if (number * stretch >= size) return;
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
  if (lane == 0) counts[number] = count;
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
  const Buffer counts = context_.scratch(stretches * sizeof(int));
  const Buffer ends = context_.scratch(stretches * sizeof(double));
  const Buffer ballots = context_.scratch(stretches * rounds * sizeof(Ballot));
  const Index blocks = divide_up(stretches * warp, block_threads);
  count_kernel<<<blocks, block_threads, 0, context_.stream()>>>(
      mask.as<int>(), mask.size(), keep_na, counts.data<int>(), ballots.data<Ballot>());
  check(cudaGetLastError());
  run_scan(context_, Reducer::sum, {counts.data(), DType::int32, stretches, 1, stretches},
           {ends.data(), DType::float64, stretches, 1, stretches});
  double total = 0;
  check(cudaMemcpyAsync(&total, ends.data<double>() + stretches - 1, sizeof total,
                        cudaMemcpyDeviceToHost, context_.stream()));
  context_.synchronize();
  const View found = allocate(static_cast<Index>(total));
  if (found.size() == 0) return;
  const auto write = [&](auto* places) {
    write_kernel<<<blocks, block_threads, 0, context_.stream()>>>(ballots.data<Ballot>(), stretches,
                                                                  ends.data<double>(), places);
    check(cudaGetLastError());
  };
  if (found.type == DType::float64) return write(found.as<double>());
  write(found.as<int>());
}

}  // namespace fusemat::cuda
