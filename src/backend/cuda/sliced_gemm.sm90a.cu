// Float products on Hopper's tensor cores. docs/products.md gives the method and its guard.
//
// A block multiplies 256 lines of the larger factor by 64 of the smaller, 32 terms to a stage. The
// larger factor is read as it lies and cut into slices in registers. The smaller is cut beforehand,
// into images of what the tensor cores want in shared memory.
#include <algorithm>
#include <cstdint>

#include "backend/cuda/hopper.cuh"
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

constexpr int tile_rows = 256;
constexpr int tile_cols = 64;
constexpr int depth = 32;
constexpr int threads = 512;
constexpr int stages = 4;

// The rows of the left factor, or the columns of the right one.
struct Lines {
  const float* data;
  Index ld;
  int count, length;
  bool consecutive;  // A line's elements are neighbours in memory.
  bool aligned;      // For copies of four elements.
};

// Term 8 t + j of line n lies at [j][n][t].
struct __align__(128) Image {
  float high[depth / 4][tile_cols][4];
  float low[depth / 4][tile_cols][4];
  bool awkward;
};

// Both pitches spread a fragment over the banks.
constexpr int line_pitch = depth + 4;
constexpr int term_pitch = tile_rows + 8;
struct Stage {
  Image right;
  float left[tile_rows * line_pitch];
};

struct Result {
  float* data;
  Index rows, cols, row_stride, col_stride;
  float alpha, beta;

  __device__ void put(float& cell, float sum) const {
    cell = fmaf(alpha, sum, beta == 0 ? 0 : beta * cell);
  }
};

// The nearest number with 11 bits. The tensor cores ignore a float's other 13.
__device__ __forceinline__ float high_slice(float x) {
  return __uint_as_float((__float_as_uint(x) + 0x1000) & 0xFFFFE000);
}

// Whether any of some elements is NaN, or so large or small that its slices could be wrong.
struct Range {
  float squares = 0;
  unsigned least = ~0U;  // Zero wraps round to the top.

  __device__ void add(float x) {
    squares = fmaf(x, x, squares);
    least = min(least, 2 * __float_as_uint(x) - 1);
  }
  __device__ bool extreme() const {
    return !(squares < 0x1p120F) | (least < 2 * __float_as_uint(0x1p-100F) - 1);
  }
};

// Whether under a quarter of the `count` elements that a warp has looked at are not zero.
__device__ __forceinline__ bool is_sparse(int present, int count) {
  return 4 * __reduce_add_sync(~0U, present) < count;
}

__device__ __forceinline__ int clamped(int count, int most) { return max(0, min(count, most)); }

__global__ void __launch_bounds__(block_threads) cut_kernel(Lines lines, int steps, Image* images) {
  __shared__ float terms[tile_cols][depth + 1];
  const int first_line = blockIdx.x / steps * tile_cols;
  const int first_term = blockIdx.x % steps * depth;
  const int count = clamped(lines.count - first_line, tile_cols);
  const int length = clamped(lines.length - first_term, depth);
#pragma unroll
  for (int i = threadIdx.x; i < tile_cols * depth; i += block_threads) {
    const int line = lines.consecutive ? i / depth : i % tile_cols;
    const int term = lines.consecutive ? i % depth : i / tile_cols;
    const Index place = lines.consecutive ? (first_line + line) * lines.ld + first_term + term
                                          : (first_term + term) * lines.ld + first_line + line;
    terms[line][term] = line < count && term < length ? lines.data[place] : 0;
  }
  __syncthreads();
  Image& image = images[blockIdx.x];
  const int line = threadIdx.x / 4;
  const int member = threadIdx.x % 4;
  Range range;
  int present = 0;
#pragma unroll
  for (int j = 0; j < depth / 4; ++j) {
    const float x = terms[line][8 * member + j];
    const bool huge = fabsf(x) > 0x1p60F;
    range.add(x);
    present += x != 0;
    image.high[j][line][member] = huge ? x : high_slice(x);
    image.low[j][line][member] = huge ? 0 : x - high_slice(x);
  }
  const int warp_lines = clamped(count - line / 8 * 8, 8);
  const bool sparse = is_sparse(present, warp_lines * length);
  const bool awkward = __syncthreads_or(range.extreme() || sparse) != 0;
  if (threadIdx.x == 0) image.awkward = awkward;
}

// Starts copying this thread's share of a stage of the left factor. What lies outside is zero.
template <bool consecutive>
__device__ __forceinline__ void fetch(const Lines& lines, int first_line, int first_term,
                                      float* to) {
  constexpr int quads = (consecutive ? depth : tile_rows) / 4;
  constexpr int stride = threads / quads;
  const int inner = 4 * (threadIdx.x % quads);
  const int outer = threadIdx.x / quads;
  const int first_inner = consecutive ? first_term : first_line;
  const int first_outer = consecutive ? first_line : first_term;
  const float* from = lines.data + (first_outer + Index(outer)) * lines.ld + first_inner + inner;
  // Term 8 t + j goes to row 4 j + t.
  to += inner + outer * (consecutive ? line_pitch : 4 * term_pitch);
  constexpr int to_step = consecutive ? stride * line_pitch : term_pitch;
  const Index from_step = stride * lines.ld;
  if (lines.aligned && lines.count - first_line >= tile_rows &&
      lines.length - first_term >= depth) {
#pragma unroll
    for (int i = 0; i < 4; ++i) copy_async<16>(to + i * to_step, from + i * from_step, 16);
    return;
  }
  const int width = clamped((consecutive ? lines.length : lines.count) - first_inner - inner, 4);
  const int height = (consecutive ? lines.count : lines.length) - first_outer - outer;
#pragma unroll
  for (int i = 0; i < 4; ++i, from += from_step, to += to_step) {
    const int inside = i * stride < height ? width : 0;
    if (lines.aligned) {
      copy_async<16>(to, from, 4 * inside);
    } else {
#pragma unroll
      for (int k = 0; k < 4; ++k) copy_async<4>(to + k, from + k, k < inside ? 4 : 0);
    }
  }
}

// A thread holds terms 8 t to 8 t + 7 of two rows. Which rows depends on what is quick to read.
template <bool consecutive>
struct Fragment {
  float terms[2][8];

  __device__ static int row(int which) {
    const int group = threadIdx.x % warp / 4;
    return threadIdx.x / warp * 16 + (consecutive ? group + 8 * which : 2 * group + which);
  }

  __device__ explicit Fragment(const float* left) {
    const int member = threadIdx.x % 4;
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      if constexpr (consecutive) {
        const auto* quads =
            reinterpret_cast<const float4*>(left + row(j / 4) * line_pitch + 8 * member);
        const float4 quad = quads[j % 4 / 2];
        terms[j / 4][j % 4 * 2] = j % 2 == 0 ? quad.x : quad.z;
        terms[j / 4][j % 4 * 2 + 1] = j % 2 == 0 ? quad.y : quad.w;
      } else {
        const float2 pair =
            *reinterpret_cast<const float2*>(left + (4 * j + member) * term_pitch + row(0));
        terms[0][j] = pair.x;
        terms[1][j] = pair.y;
      }
    }
  }

  // Element i of the tensor cores' operand for eight of the terms.
  __device__ float at(int step, int i) const { return terms[i % 2][2 * step + i / 2]; }

  // Whether any of the four warps that multiply together objects to its elements.
  __device__ bool awkward(int count) const {
    Range range;
#pragma unroll
    for (int i = 0; i < 16; ++i) range.add(terms[i / 8][i % 8]);
    const int present =
        (terms[0][0] != 0) + (terms[1][3] != 0) + (terms[0][5] != 0) + (terms[1][6] != 0);
    return any_in_warp_group(range.extreme() | is_sparse(present, count / 4));
  }
};

// Tensor cores truncate their sums, so each stage starts from zero and adds its small terms first.
template <class Left, class Meanwhile>
__device__ __forceinline__ void add_sliced(float (&totals)[32], const Left& left,
                                           const Image& right, const Meanwhile& meanwhile) {
  float high[4][4];
  float low[4][4];
  float sums[32];
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    high[i / 4][i % 4] = high_slice(left.at(i / 4, i % 4));
    low[i / 4][i % 4] = left.at(i / 4, i % 4) - high[i / 4][i % 4];
  }
  begin_group_products();
#pragma unroll
  for (int step = 0; step < 4; ++step) {
    group_product(sums, low[step], right.high[2 * step], step > 0);
    group_product(sums, high[step], right.low[2 * step], true);
  }
#pragma unroll
  for (int step = 0; step < 4; ++step) group_product(sums, high[step], right.high[2 * step], true);
  commit_group_products();
  meanwhile();
  wait_for_group_products(sums);
#pragma unroll
  for (int i = 0; i < 32; ++i) totals[i] += sums[i];
}

// The same in double, which is about as quick as cuBLAS is in float.
template <class Left>
__device__ __forceinline__ void add_widened(float (&totals)[32], const Left& left,
                                            const Image& right) {
  const int group = threadIdx.x % warp / 4;
  const int member = threadIdx.x % 4;
#pragma unroll
  for (int tile = 0; tile < tile_cols / 8; ++tile) {
    const auto term = [&](int j) -> double {
      return right.high[j][8 * tile + group][member] + right.low[j][8 * tile + group][member];
    };
    double sums[4] = {};
#pragma unroll
    for (int step = 0; step < 4; ++step) {
      multiply_add(sums, {left.at(step, 0), left.at(step, 2)}, {left.at(step, 1), left.at(step, 3)},
                   {term(2 * step), term(2 * step + 1)});
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) totals[4 * tile + i] += static_cast<float>(sums[i]);
  }
}

// Block y takes `run` of the `steps` stages, and writes a result of its own.
template <bool consecutive>
__global__ void __launch_bounds__(threads, 1)
    product_kernel(Lines lines, const Image* images, int steps, int run, Result result) {
  extern __shared__ Stage ring[];
  __shared__ Barrier filled[stages];
  __shared__ Barrier emptied[stages];
  const auto tiles_across = static_cast<unsigned>(divide_up(result.cols, tile_cols));
  const int top = blockIdx.x / tiles_across * tile_rows;
  const unsigned across = blockIdx.x % tiles_across;
  const int first = blockIdx.y * run;
  const int count = min(run, steps - first);
  if (threadIdx.x < stages) {
    filled[threadIdx.x].expect(threads + 1);
    emptied[threadIdx.x].expect(threads / warp);
  }
  __syncthreads();

  const auto request = [&](int i) {
    if (i >= count) return;
    const int slot = i % stages;
    if (i >= stages) emptied[slot].wait(i / stages - 1);
    fetch<consecutive>(lines, top, (first + i) * depth, ring[slot].left);
    filled[slot].arrive_after_copies();
    if (threadIdx.x == 0)
      filled[slot].arrive_with_copy(&ring[slot].right, images + Index(across) * steps + first + i);
  };
#pragma unroll 1
  for (int i = 0; i < stages - 1; ++i) request(i);

  using Left = Fragment<consecutive>;
  const int rows = clamped(lines.count - top - threadIdx.x / warp * 16, 16);
  float totals[32] = {};
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    const Stage& stage = ring[i % stages];
    filled[i % stages].wait(i / stages);
    const Left left(stage.left);
    const int length = clamped(lines.length - (first + i) * depth, depth);
    if (left.awkward(rows * length) || stage.right.awkward) {
      request(i + stages - 1);
      add_widened(totals, left, stage.right);
    } else {
      add_sliced(totals, left, stage.right, [&] { request(i + stages - 1); });
    }
    __syncwarp();
    if (threadIdx.x % warp == 0) emptied[i % stages].arrive();
  }

  const Index col = Index(across) * tile_cols + threadIdx.x % 4 * 2;
  const auto cols = static_cast<int>(result.cols - col);
#pragma unroll
  for (int which = 0; which < 2; ++which) {
    const Index row = Index(top) + Left::row(which);
    if (row >= result.rows) break;
    float* cells = result.data + blockIdx.y * result.rows * result.cols + row * result.row_stride +
                   col * result.col_stride;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const int right = i / 2 * 8 + i % 2;
      if (right < cols)
        result.put(cells[right * result.col_stride], totals[i / 2 * 4 + 2 * which + i % 2]);
    }
  }
}

// The parts lie as the result does, without its padding.
__global__ void __launch_bounds__(block_threads)
    total_kernel(const float* __restrict__ parts, int count, Result result) {
  const Index size = result.rows * result.cols;
  const Index at = Index(blockIdx.x) * block_threads + threadIdx.x;
  if (at >= size) return;
  float sum = 0;
#pragma unroll 4
  for (int part = 0; part < count; ++part) sum += parts[at + part * size];
  const Index height = result.row_stride == 1 ? result.rows : result.cols;
  result.put(result.data[at % height + at / height * max(result.row_stride, result.col_stride)],
             sum);
}

Lines rows_of(const Factor& x) {
  const View& view = x.view;
  const bool aligned = view.ld % 4 == 0 && reinterpret_cast<std::uintptr_t>(view.data) % 16 == 0;
  return {view.as<float>(),           view.ld,      static_cast<int>(x.rows()),
          static_cast<int>(x.cols()), x.transposed, aligned};
}

// The number of stages for each block that finishes soonest. Starting a block and writing its
// result take as long as several stages.
int choose_run(Index tiles, int steps, int processors) {
  const auto time = [&](int run) {
    const Index parts = divide_up(steps, run);
    return divide_up(tiles * parts, processors) * (run + (parts > 1 ? 8 : 4));
  };
  int best = steps;
  for (int parts = 2; parts <= std::min(steps, processors); ++parts) {
    if (const auto run = static_cast<int>(divide_up(steps, parts)); time(run) < time(best))
      best = run;
  }
  return best;
}

}  // namespace

void sliced_gemm(Context& context, double alpha, const Factor& a, const Factor& b, double beta,
                 const View& c) {
  const bool upright = c.rows >= c.cols;
  const Lines left = rows_of(upright ? a : b.t());
  const Lines right = rows_of(upright ? b.t() : a);
  const Result result{c.as<float>(),           left.count,         right.count,
                      upright ? 1 : c.ld,      upright ? c.ld : 1, static_cast<float>(alpha),
                      static_cast<float>(beta)};
  const auto steps = static_cast<int>(divide_up(left.length, depth));
  const Index image_count = divide_up(right.count, tile_cols) * steps;
  const Index tiles = divide_up(left.count, tile_rows) * divide_up(right.count, tile_cols);
  const int run = choose_run(tiles, steps, context.properties().processors);
  const auto parts = static_cast<int>(divide_up(steps, run));
  const std::size_t image_bytes = image_count * sizeof(Image);
  const Buffer memory =
      context.scratch(image_bytes + (parts > 1 ? parts * c.size() * sizeof(float) : 0));
  auto* partial = reinterpret_cast<float*>(memory.data<char>() + image_bytes);
  const Result own{partial, left.count, right.count, upright ? 1 : c.rows, upright ? c.rows : 1,
                   1,       0};

  const auto kernel = left.consecutive ? product_kernel<true> : product_kernel<false>;
  constexpr int shared_bytes = stages * sizeof(Stage);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  cut_kernel<<<image_count, block_threads, 0, context.stream()>>>(right, steps,
                                                                  memory.data<Image>());
  kernel<<<dim3(tiles, parts), threads, shared_bytes, context.stream()>>>(
      left, memory.data<Image>(), steps, run, parts > 1 ? own : result);
  if (parts > 1) {
    total_kernel<<<divide_up(c.size(), block_threads), block_threads, 0, context.stream()>>>(
        partial, parts, result);
  }
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
