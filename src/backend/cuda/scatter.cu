// A scatter in which the last of equal positions wins, whatever the order of the threads.
//
// All values are written at once and then read back. Only if one has been overwritten by a
// different value do the writers hold an election, in the target's own elements.
#include <algorithm>

#include "backend/cuda/indexer.h"
#include "fusemat/skeleton.h"

namespace fusemat::cuda {
namespace {

enum Phase { write, verify, stand, vote, learn, rewrite };

// Bits is an unsigned integer of the elements' size.
template <class Bits>
struct Job {
  Bits* target;
  Index size;
  View index;
  const Bits* values;
  Index step;
  Bits* winners;
  int* clash;
};

// Several phases in one launch need a single block.
template <class Bits>
__global__ void __launch_bounds__(1024)
    scatter_kernel(Job<Bits> job, int first_phase, int last_phase) {
  for (int phase = first_phase; phase <= last_phase; ++phase) {
    if (phase > verify && *static_cast<volatile int*>(job.clash) == 0) return;
    if (phase == write && job.clash != nullptr && blockIdx.x == 0 && threadIdx.x == 0)
      *job.clash = 0;
#pragma unroll 4
    for (Index k = Index(blockIdx.x) * blockDim.x + threadIdx.x; k < job.index.rows;
         k += Index(gridDim.x) * blockDim.x) {
      const Index at = offset_of(read_number(job.index.data, job.index.type, k), job.size);
      if (at < 0) continue;
      Bits* cell = job.target + at;
      switch (phase) {
        case write: *cell = job.values[k * job.step]; break;
        case verify:
          if (__ldcg(cell) != job.values[k]) *job.clash = 1;
          break;
        case stand: *cell = 0; break;
        case vote: atomicMax(cell, static_cast<Bits>(k)); break;
        case learn: job.winners[k] = __ldcg(cell); break;
        default: *cell = job.values[job.winners[k]];
      }
    }
    __syncthreads();
  }
}

constexpr int single_block_threads = 1024;
constexpr Index single_block_limit = 4096;
// A writer's number must fit in an element.
constexpr Index batch_size = Index(1) << 30;

template <class Bits>
void scatter_bits(Context& context, const View& target, const View& index, const View& values,
                  bool distinct) {
  const Index step = values.size() == 1 ? 0 : 1;
  const int last_phase = distinct || step == 0 ? write : rewrite;
  const Index most = std::min(index.size(), batch_size);
  const Buffer memory = context.scratch(last_phase == write ? 0 : (most + 1) * sizeof(Bits));
  for (Index first = 0; first < index.size(); first += batch_size) {
    const Index count = std::min(batch_size, index.size() - first);
    const Job<Bits> job{target.as<Bits>(),
                        target.size(),
                        index.block(first, 0, count, 1),
                        values.as<Bits>() + first * step,
                        step,
                        last_phase == write ? nullptr : memory.data<Bits>() + 1,
                        memory.data<int>()};
    if (count <= single_block_limit) {
      scatter_kernel<<<1, single_block_threads, 0, context.stream()>>>(job, write, last_phase);
      continue;
    }
    const Index blocks = std::min<Index>(divide_up(count, block_threads),
                                         32 * Index(context.properties().processors));
    for (int phase = write; phase <= last_phase; ++phase) {
      scatter_kernel<<<blocks, block_threads, 0, context.stream()>>>(job, phase, phase);
    }
  }
  check(cudaGetLastError());
}

}  // namespace

void CudaIndexer::scatter(const View& target, const View& index, const View& values,
                          bool distinct) {
  if (size_of(target.type) == 8)
    return scatter_bits<Word>(context_, target, index, values, distinct);
  scatter_bits<unsigned>(context_, target, index, values, distinct);
}

}  // namespace fusemat::cuda
