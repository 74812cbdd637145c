// x' diag(w) x in double, for a tall x. cuBLAS would need w x to be written out first.
// A block takes a 128 x 128 tile of the triangle over a share of the rows, and each of its
// warps a 32 x 32 piece that the triangle reaches.
#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <cstdint>

#include "backend/cuda/hopper.cuh"
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int tile = 128;
constexpr int piece = 32;
constexpr int threads = 512;
constexpr int depth = 16;
constexpr int pitch = depth + 8;  // Spreads a fragment over the banks.
constexpr int stages = 4;

struct __align__(16) Stage {
  double columns[2][tile][pitch];
  double weights[depth];
};

// Copies `valid` of two doubles, and fills the rest with zeros.
__device__ __forceinline__ void copy_pair(double* to, const double* from, int valid, bool aligned) {
  if (aligned) return copy_async<16>(to, from, 8 * valid);
  copy_async<8>(to, from, valid > 0 ? 8 : 0);
  copy_async<8>(to + 1, from + 1, valid > 1 ? 8 : 0);
}

// The lower triangle's tiles are numbered row by row.
__device__ __forceinline__ int tile_row(int number) {
  int row = 0;
  while ((row + 1) * (row + 2) / 2 <= number) ++row;
  return row;
}

__global__ void __launch_bounds__(threads, 1)
    gram_kernel(View x, const double* weights, Index run, bool aligned, double* parts) {
  extern __shared__ Stage ring[];
  const int down = tile_row(blockIdx.x);
  const int across = blockIdx.x - down * (down + 1) / 2;
  const bool diagonal = down == across;
  const int order = static_cast<int>(x.cols);
  const Index top = blockIdx.y * run;
  const int rows = static_cast<int>(min(run, x.rows - top));

  // The warps with work come first, which deals them out evenly to the tensor cores.
  const int number = threadIdx.x / warp;
  const int piece_row = diagonal ? tile_row(number) : number / 4;
  const int piece_col = diagonal ? number - piece_row * (piece_row + 1) / 2 : number % 4;
  const bool works = piece_row < 4 && down * tile + piece_row * piece < order;
  const int group = threadIdx.x % warp / 4;
  const int member = threadIdx.x % 4;

  const int pair = 2 * (threadIdx.x % (depth / 2));
  const int own = threadIdx.x / (depth / 2);
  const double* corner = static_cast<const double*>(x.data) + top;
  const auto fetch = [&](int first) {
    Stage& stage = ring[first / depth % stages];
    const int valid = max(0, min(2, rows - first - pair));
#pragma unroll 1
    for (int side = 0; side < (first >= rows ? 0 : diagonal ? 1 : 2); ++side) {
      const int col = (side == 0 ? down : across) * tile + own;
      const double* from = corner + col * x.ld + (first + pair);
      double* to = &stage.columns[side][own][pair];
      copy_pair(to, from, col < order ? valid : 0, aligned);
      copy_pair(to + tile / 2 * pitch, from + tile / 2 * x.ld, col + tile / 2 < order ? valid : 0,
                aligned);
    }
    if (own == 0 && first < rows)
      copy_pair(stage.weights + pair, weights + top + (first + pair), valid, false);
    __pipeline_commit();
  };

  double sums[2][4][4] = {};
#pragma unroll 1
  for (int i = 0; i < stages - 1; ++i) fetch(i * depth);
#pragma unroll 1
  for (int first = 0; first < rows; first += depth) {
    __pipeline_wait_prior(stages - 2);
    __syncthreads();
    const Stage& stage = ring[first / depth % stages];
    const auto multiply = [&](int term) {
      const auto at = [&](const double* column) {
        return *reinterpret_cast<const double2*>(column + term + 2 * member);
      };
      double2 left[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) left[i] = at(stage.columns[0][piece_row * piece + 8 * i + group]);
      const double2 weight = at(stage.weights);
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        double2 right = at(stage.columns[diagonal ? 0 : 1][piece_col * piece + 8 * j + group]);
        right = {right.x * weight.x, right.y * weight.y};
        multiply_add(sums[0][j], left[0], left[1], right);
        multiply_add(sums[1][j], left[2], left[3], right);
      }
    };
    if (works) multiply(0);
    fetch(first + (stages - 1) * depth);
    if (works) multiply(8);
  }
  if (!works) return;

  double* part = parts + (Index(blockIdx.y) * gridDim.x + blockIdx.x) * tile * tile;
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    const int row = piece_row * piece + i / 16 * 16 + i % 4 / 2 * 8 + group;
    const int col = piece_col * piece + i / 4 % 4 * 8 + 2 * member + i % 2;
    part[row + col * tile] = sums[i / 16][i / 4 % 4][i % 4];
  }
}

// Thread (row) of block (col, tile) adds up one element.
__global__ void total_kernel(const double* __restrict__ parts, int count, double alpha, View c) {
  const int down = tile_row(blockIdx.y);
  const Index row = down * tile + threadIdx.x;
  const Index col = (blockIdx.y - down * (down + 1) / 2) * tile + blockIdx.x;
  if (row < col || row >= c.rows) return;
  parts += (Index(blockIdx.y) * tile + blockIdx.x) * tile + threadIdx.x;
  double sum = 0;
#pragma unroll 16
  for (int part = 0; part < count; ++part) sum += parts[Index(part) * gridDim.y * tile * tile];
  static_cast<double*>(c.data)[row + col * c.ld] = alpha * sum;
}

}  // namespace

bool suits_weighted_gram(const Context& context, const Factor& x_transposed) {
  const View& x = x_transposed.view;
  return context.properties().capability == 90 && x_transposed.transposed &&
         x.type == DType::float64 && x.cols > 64 && x.cols < 1536 && x.rows >= 8 * x.cols &&
         x.rows >= 4096;
}

void weighted_gram(Context& context, double alpha, const View& x, const double* weights,
                   const View& c) {
  const auto side = static_cast<int>(divide_up(x.cols, tile));
  const int tiles = side * (side + 1) / 2;
  // Tiles differ in their work, so several waves of them end more evenly than one.
  const int processors = context.properties().processors;
  const Index waves = tiles == 1 ? 1 : std::clamp<Index>(x.rows * tiles / 2048 / processors, 1, 6);
  const Index shares = std::max<Index>(1, waves * processors / tiles);
  const Index run = std::max<Index>(round_up(divide_up(x.rows, shares), depth), 8 * depth);
  const auto count = static_cast<int>(divide_up(x.rows, run));
  const Buffer parts = context.scratch(sizeof(double) * tile * tile * tiles * count);
  const bool aligned = x.ld % 2 == 0 && reinterpret_cast<std::uintptr_t>(x.data) % 16 == 0;
  constexpr int shared_bytes = stages * sizeof(Stage);
  check(
      cudaFuncSetAttribute(gram_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  gram_kernel<<<dim3(tiles, count), threads, shared_bytes, context.stream()>>>(
      x, weights, run, aligned, parts.data<double>());
  total_kernel<<<dim3(tile, tiles), tile, 0, context.stream()>>>(parts.data<double>(), count, alpha,
                                                                 c);
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
