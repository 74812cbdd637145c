// What the two kernels that tridiagonalise have in common.
#pragma once

#include "backend/merges.h"

namespace fusemat::cuda {

constexpr unsigned whole_warp = 0xFFFFFFFF;

struct Warp {
  static constexpr int size = 32;
  int lane;

  template <class Combine>
  __device__ __forceinline__ double all(double x, Combine combine) const {
#pragma unroll
    for (int step = size / 2; step > 0; step /= 2) {
      x = combine(x, __shfl_xor_sync(whole_warp, x, step));
    }
    return x;
  }
  __device__ __forceinline__ double sum(double x) const { return all(x, merges::Plus()); }

  // Four sums in 6 exchanges instead of 20. Each lane gets that of x[lane / 8].
  __device__ __forceinline__ double sum_four(const double (&x)[4]) const {
    const auto fold = [&](double low, double high, int step) {
      const bool upper = (lane & step) != 0;
      return (upper ? high : low) + __shfl_xor_sync(whole_warp, upper ? low : high, step);
    };
    const double even = fold(x[0], x[2], 16);
    const double odd = fold(x[1], x[3], 16);
    double total = fold(even, odd, 8);
#pragma unroll
    for (int step = 4; step > 0; step /= 2) total += __shfl_xor_sync(whole_warp, total, step);
    return total;
  }
};

// Pairwise, which is also the shortest chain of dependent additions.
template <int count>
__device__ __forceinline__ double sum_of(const double* x) {
  if constexpr (count == 1) {
    return x[0];
  } else {
    return sum_of<count / 2>(x) + sum_of<count - count / 2>(x + count / 2);
  }
}

// I - tau v v' takes (head, tail) to (beta, 0), for v = (1, scale tail).
struct Householder {
  double beta, tau = 0, scale = 0;

  __device__ __forceinline__ Householder(double head, double tail_squares) : beta(head) {
    // The matrix has a norm near 1, so a tail whose squares could underflow counts as zero.
    if (tail_squares < 0x1p-900) return;
    beta = -copysign(sqrt(fma(head, head, tail_squares)), head);
    tau = (beta - head) / beta;
    scale = 1 / (head - beta);
  }
};

// The matrix and the results, as Tridiagonal::reduce() describes them.
struct Reducing {
  double *a, *reflectors;
  Index ld, reflectors_ld;
  double *diagonal, *coupling, *tau;
  int order;
};

}  // namespace fusemat::cuda
