// The second stage of a reduction.
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

// A block finishes 2^shift outputs, and its other threads share out their parts.
__global__ void __launch_bounds__(block_threads)
    merge_kernel(const Accumulator* __restrict__ partials, Index parts, int shift,
                 Reduction reduction, Index terms, View out) {
  const Index output = (Index(blockIdx.x) << shift) + (threadIdx.x & ((1U << shift) - 1));
  const unsigned member = threadIdx.x >> shift;
  Accumulator total = reduction.start();
#pragma unroll 4
  for (Index part = member; output < out.rows && part < parts; part += block_threads >> shift) {
    reduction.merge(total, partials[output + out.rows * part]);
  }
  merge_in_block(reduction, total, shift, block_bits);
  if (member == 0 && output < out.rows)
    write_number(out.data, out.type, output, reduction.finish(total, terms));
}

}  // namespace

void merge_partials(Context& context, const Accumulator* partials, Index parts, Reduction reduction,
                    Index terms, const View& out) {
  const Index outputs = out.size();
  int shift = block_bits;
  while (shift > 0 && (block_threads >> shift) * 4 < parts) --shift;
  merge_kernel<<<divide_up(outputs, 1 << shift), block_threads, 0, context.stream()>>>(
      partials, parts, shift, reduction, terms, {out.data, out.type, outputs, 1, outputs});
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
