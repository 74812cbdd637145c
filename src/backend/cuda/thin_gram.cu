// x'x for 33 to 64 columns, at the speed of reading x. cuBLAS computes both triangles, which takes
// longer than that. Here every warp keeps a whole lower triangle in registers, and feeds the
// double-precision tensor cores with its share of the rows.
#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <cstdint>

#include "backend/cuda/hopper.cuh"
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int order = 64;
constexpr int stage_rows = 64;
constexpr int pitch = stage_rows + 8;  // Spreads a fragment over the banks.
constexpr int stages = 4;
constexpr int stage_size = order * pitch;
constexpr int warps = block_threads / 32;
constexpr int shared_bytes = stages * stage_size * sizeof(double);

// Each block writes the lower triangle of its own order x order matrix in `parts`.
__global__ void __launch_bounds__(block_threads, 1) gram_kernel(View x, double* parts) {
  extern __shared__ __align__(16) double staged[];
  const int warp = threadIdx.x / 32;
  const int group = threadIdx.x % 32 / 4;
  const int member = threadIdx.x % 4;
  const int cols = static_cast<int>(x.cols);
  const Index step = Index(gridDim.x) * stage_rows;
  for (int i = threadIdx.x; i < stages * stage_size; i += block_threads) staged[i] = 0;
  __syncthreads();

  // A warp copies one column of a stage at a time, two rows to a thread.
  const int pair = 2 * (threadIdx.x % 32);
  const double* source = static_cast<const double*>(x.data) + pair + warp * x.ld;
  const auto fetch = [&](Index top, int stage) {
    double* target = staged + stage * stage_size + warp * pitch + pair;
    const Index left = x.rows - top - pair;
    if (left >= 2) {
#pragma unroll
      for (int col = 0; col < order; col += warps) {
        if (col + warp < cols)
          __pipeline_memcpy_async(target + col * pitch, source + top + col * x.ld, sizeof(double2));
      }
    } else {
      for (int col = 0; col + warp < cols; col += warps) {
        target[col * pitch] = left == 1 ? source[top + col * x.ld] : 0;
        target[col * pitch + 1] = 0;
      }
    }
    __pipeline_commit();
  };

  double tiles[order / 16][order / 8][4] = {};
  Index top = Index(blockIdx.x) * stage_rows;
  for (int stage = 0; stage < stages - 1; ++stage) fetch(top + stage * step, stage);
  for (int stage = 0; top < x.rows; top += step, stage = (stage + 1) % stages) {
    __pipeline_wait_prior(stages - 2);
    __syncthreads();
    double2 fragments[order / 8];
    const double* rows = staged + stage * stage_size + group * pitch + 8 * warp + 2 * member;
#pragma unroll
    for (int j = 0; j < order / 8; ++j)
      fragments[j] = *reinterpret_cast<const double2*>(rows + 8 * j * pitch);
    fetch(top + (stages - 1) * step, (stage + stages - 1) % stages);
#pragma unroll
    for (int i = 0; i < order / 16; ++i) {
      if (16 * i >= cols) break;
#pragma unroll
      for (int j = 0; j < 2 * i + 2; ++j)
        multiply_add(tiles[i][j], fragments[2 * i], fragments[2 * i + 1], fragments[j]);
    }
  }

  __pipeline_wait_prior(0);
  for (int turn = 0; turn < warps; ++turn) {
    __syncthreads();
    if (warp != turn) continue;
#pragma unroll
    for (int i = 0; i < order / 16; ++i) {
#pragma unroll
      for (int j = 0; j < 2 * i + 2; ++j) {
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          double& cell =
              staged[16 * i + group + 8 * (k / 2) + (8 * j + 2 * member + k % 2) * pitch];
          cell = tiles[i][j][k] + (turn == 0 ? 0 : cell);
        }
      }
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < order * order; i += block_threads) {
    parts[blockIdx.x * order * order + i] = staged[i % order + i / order * pitch];
  }
}

// Thread (row) of block (col) adds up one element.
__global__ void total_kernel(const double* __restrict__ parts, int count, bool lower, double alpha,
                             double beta, View c) {
  const int row = threadIdx.x;
  const int col = blockIdx.x;
  if (row < col) return;
  double sum = 0;
#pragma unroll 12
  for (int part = 0; part < count; ++part) sum += parts[(part * order + col) * order + row];
  double& cell = static_cast<double*>(c.data)[lower ? row + col * c.ld : col + row * c.ld];
  cell = alpha * sum + (beta == 0 ? 0 : beta * cell);
}

// False when the kernel was built for an older GPU, and reaches this one as PTX.
bool has_tensor_code() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, gram_kernel));
  return attributes.ptxVersion >= 90;
}

}  // namespace

// Only compute capabilities 9 and 10 have both the instruction at full speed and the shared memory.
bool suits_thin_gram(const Context& context, const Factor& x_transposed) {
  const View& x = x_transposed.view;
  const bool aligned =
      x.ld % 2 == 0 && reinterpret_cast<std::uintptr_t>(x.data) % sizeof(double2) == 0;
  const int generation = context.properties().capability / 10;
  return x_transposed.transposed && x.type == DType::float64 && x.cols <= order &&
         x.cols > order / 2 && aligned && x.rows >= 8192 && (generation == 9 || generation == 10) &&
         has_tensor_code();
}

void thin_gram(Context& context, Triangle triangle, double alpha, const View& x, double beta,
               const View& c) {
  const auto blocks = static_cast<int>(
      std::min<Index>(context.properties().processors, divide_up(x.rows, stages * stage_rows)));
  const Buffer parts = context.scratch(sizeof(double) * order * order * blocks);
  check(
      cudaFuncSetAttribute(gram_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  gram_kernel<<<blocks, block_threads, shared_bytes, context.stream()>>>(x, parts.data<double>());
  total_kernel<<<x.cols, x.cols, 0, context.stream()>>>(
      parts.data<double>(), blocks, triangle == Triangle::lower, alpha, beta, c);
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
