// A kernel that calls a functor for each of `count` numbers.
#pragma once

#include "backend/cuda/context.h"

namespace fusemat::cuda {

constexpr int for_each_threads = 256;
constexpr int for_each_run = 4;

template <class Body>
__global__ void __launch_bounds__(for_each_threads) for_each_kernel(Index count, Body body) {
  const Index first = Index(blockIdx.x) * for_each_threads * for_each_run + threadIdx.x;
#pragma unroll
  for (int k = 0; k < for_each_run; ++k) {
    if (first + k * for_each_threads < count) body(first + k * for_each_threads);
  }
}

template <class Body>
void for_each(Context& context, Index count, const Body& body) {
  const auto blocks = static_cast<unsigned>(divide_up(count, for_each_threads * for_each_run));
  for_each_kernel<<<blocks, for_each_threads, 0, context.stream()>>>(count, body);
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
