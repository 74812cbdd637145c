#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int tile = 32;
constexpr int tile_lines = 8;

// Block (x, y) moves the tile in tile row x and tile column y, through shared memory.
template <class T>
__global__ void mirror_kernel(T* a, Index order, Index ld, bool from_lower) {
  __shared__ T cells[tile][tile + 1];
  if (from_lower ? blockIdx.x < blockIdx.y : blockIdx.x > blockIdx.y) return;
  const Index top = Index(blockIdx.x) * tile;
  const Index left = Index(blockIdx.y) * tile;
  const auto in_source = [&](Index row, Index col) {
    return row < order && col < order && (from_lower ? row > col : row < col);
  };
  const int x = threadIdx.x;
  for (int y = threadIdx.y; y < tile; y += tile_lines) {
    if (in_source(top + x, left + y)) cells[y][x] = a[top + x + (left + y) * ld];
  }
  __syncthreads();
  for (int y = threadIdx.y; y < tile; y += tile_lines) {
    if (in_source(top + y, left + x)) a[left + x + (top + y) * ld] = cells[x][y];
  }
}

}  // namespace

void mirror_triangle(Context& context, Triangle source, const View& a) {
  const auto tiles = static_cast<unsigned>(divide_up(a.rows, tile));
  with_real_type(a.type, [&](auto zero) {
    mirror_kernel<<<dim3(tiles, tiles), dim3(tile, tile_lines), 0, context.stream()>>>(
        a.as<decltype(zero)>(), a.rows, a.ld, source == Triangle::lower);
  });
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
