// Compaction: each warp counts its stretch, a scan places the stretches, and the warps write.
#include "backend/cuda/indexer.h"
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int rounds = 16;
constexpr int stretch = warp * rounds;

// Without `ends` it writes each stretch's count to `counts`.
template <class I>
__global__ void __launch_bounds__(block_threads)
    which_kernel(const int* __restrict__ mask, Index size, bool keep_na, int* counts,
                 const double* ends, I* found) {
  const Index number = (Index(blockIdx.x) * block_threads + threadIdx.x) / warp;
  const unsigned lane = threadIdx.x % warp;
  if (number * stretch >= size) return;
  const Index first = number * stretch + lane;
  int flags[rounds];
#pragma unroll
  for (int k = 0; k < rounds; ++k) flags[k] = first + k * warp < size ? mask[first + k * warp] : 0;
  Index at = ends != nullptr && number > 0 ? static_cast<Index>(ends[number - 1]) : 0;
#pragma unroll
  for (int k = 0; k < rounds; ++k) {
    const bool selected = is_selected(flags[k], keep_na);
    const unsigned chosen = __ballot_sync(~0U, selected);
    if (selected && ends != nullptr) {
      found[at + __popc(chosen & ((1U << lane) - 1))] =
          is_missing(flags[k]) ? na<I>() : static_cast<I>(first + k * warp + 1);
    }
    at += __popc(chosen);
  }
  if (ends == nullptr && lane == 0) counts[number] = static_cast<int>(at);
}

}  // namespace

void CudaIndexer::which(const View& mask, bool keep_na,
                        const std::function<View(Index)>& allocate) {
  const Index stretches = divide_up(mask.size(), stretch);
  const Buffer counts = context_.scratch(stretches * sizeof(int));
  const Buffer ends = context_.scratch(stretches * sizeof(double));
  const auto launch = [&](const double* placed, auto* found) {
    which_kernel<<<divide_up(stretches * warp, block_threads), block_threads, 0,
                   context_.stream()>>>(mask.as<int>(), mask.size(), keep_na, counts.data<int>(),
                                        placed, found);
    check(cudaGetLastError());
  };
  launch(nullptr, static_cast<int*>(nullptr));
  run_scan(context_, Reducer::sum, {counts.data(), DType::int32, stretches, 1, stretches},
           {ends.data(), DType::float64, stretches, 1, stretches});
  double total = 0;
  check(cudaMemcpyAsync(&total, ends.data<double>() + stretches - 1, sizeof total,
                        cudaMemcpyDeviceToHost, context_.stream()));
  context_.synchronize();
  const View found = allocate(static_cast<Index>(total));
  if (found.size() == 0) return;
  if (found.type == DType::float64) return launch(ends.data<double>(), found.as<double>());
  launch(ends.data<double>(), found.as<int>());
}

}  // namespace fusemat::cuda
