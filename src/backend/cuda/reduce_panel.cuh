// Tridiagonalises one panel of a matrix that is too large to stay on the chip.
//
// The matrix is only read, and updates are kept as a - v w' - w v'. Each reflector takes two phases
// with a barrier after each. In the first, a block reads one square of the lower triangle and
// multiplies both it and its transpose by the column. In the second, a warp finishes a few rows.
#pragma once

#include <cooperative_groups.h>

#include "backend/cuda/householder.cuh"

namespace fusemat::cuda::panel {

constexpr int threads = 512;
constexpr int warps = threads / Warp::size;
constexpr int width = Warp::size;  // A lane for each reflector.
constexpr int lane_rows = 8;
constexpr int most_chunk = lane_rows * Warp::size;
constexpr int batch = 4;

struct Work {
  int start;          // The panel's first column.
  int strips, strip;  // The rest of the matrix is cut into strips x strips squares of this order.
  double* factors;    // For each row v, w and v again, so that one product makes the update.
  double* column;     // The next to eliminate. Its tail is called x.
  double* products;   // a x, in a part for each strip.
  double* forms;      // x' a x and x' x, in a part for each block.
  double* dot_parts;  // v' x and w' x, in a part for each block.
  double* dots;
};

struct Shared {
  double sums[warps][most_chunk];
  double forms[2][warps];
};

// What a row contributes to the reflector's column of the updated matrix, and to its product with
// x.
struct Row {
  double v, w, element, product;
};

struct Worker {
  const Reducing& job;
  const Work& work;
  Shared& shared;
  const int done;  // Reflectors of this panel.
  const int head = work.start + done + 1;
  const double* column = done == 0 ? job.a + work.start * job.ld : work.column;
  const Warp warp{int(threadIdx.x) % Warp::size};
  const int warp_number = int(threadIdx.x) / Warp::size;
  const int blocks = gridDim.x;

  __device__ __forceinline__ double x(int i, int end) const {
    return i > head && i < end ? column[i] : 0;
  }
  __device__ __forceinline__ double* products(int strip) const {
    return work.products + Index(strip) * job.order;
  }
  __device__ __forceinline__ double sum_over_blocks(const double* parts) const {
    double sum = 0;
#pragma unroll 5
    for (int b = warp.lane; b < blocks; b += Warp::size) sum += parts[b];
    return sum;
  }

  // Rows [top, bottom) of a square. Its columns' sums go on from earlier chunks unless `fresh`.
  // Returns this thread's part of the quadratic form.
  __device__ __forceinline__ double multiply_chunk(int top, int bottom, int left, int right,
                                                   double* column_sums, bool fresh) const {
    double x_rows[lane_rows];
    double row_sums[lane_rows] = {};
#pragma unroll
    for (int r = 0; r < lane_rows; ++r) x_rows[r] = x(top + r * Warp::size + warp.lane, bottom);
    const int groups = (right - left + 3) / 4;
    for (int turn = warp_number; turn < groups; turn += warps) {
      const int j = left + 4 * (done & 1 ? groups - 1 - turn : turn);
      const int own = j + warp.lane / 8;
      const bool writes = warp.lane % 8 == 0 && own < right;
      const double earlier = writes && !fresh ? column_sums[own] : 0;
      double cells[4][lane_rows];
#pragma unroll
      for (int c = 0; c < 4; ++c) {
        const double* from = job.a + min(j + c, right - 1) * job.ld + top + warp.lane;
#pragma unroll
        for (int r = 0; r < lane_rows; ++r) {
          cells[c][r] =
              top + r * Warp::size + warp.lane < bottom ? __ldcg(from + r * Warp::size) : 0;
        }
      }
      double sums[4] = {};
#pragma unroll
      for (int c = 0; c < 4; ++c) {
        const double x_column = x(j + c, right);
#pragma unroll
        for (int r = 0; r < lane_rows; ++r) {
          sums[c] = fma(cells[c][r], x_rows[r], sums[c]);
          row_sums[r] = fma(cells[c][r], x_column, row_sums[r]);
        }
      }
      const double sum = warp.sum_four(sums);
      if (writes) column_sums[own] = earlier + sum;
    }
    double form = 0;
#pragma unroll
    for (int r = 0; r < lane_rows; ++r) {
      shared.sums[warp_number][r * Warp::size + warp.lane] = row_sums[r];
      form = fma(row_sums[r], x_rows[r], form);
    }
    return form;
  }

  __device__ __forceinline__ double sum_over_warps(int k) const {
    double parts[warps];
#pragma unroll
    for (int w = 0; w < warps; ++w) parts[w] = shared.sums[w][k];
    return sum_of<warps>(parts);
  }

  // Every other reflector walks the square backward, and so starts with what the cache still holds.
  __device__ __forceinline__ void multiply_square(int down, int across, double& form,
                                                  double& squares) const {
    const int top = work.start + down * work.strip;
    const int left = work.start + across * work.strip;
    const int bottom = min(top + work.strip, job.order);
    const int chunks = (work.strip + most_chunk - 1) / most_chunk;
    const int height = (work.strip / Warp::size + chunks - 1) / chunks * Warp::size;
    for (int turn = 0; turn < chunks; ++turn) {
      const int from = top + height * (done & 1 ? chunks - 1 - turn : turn);
      const int to = min(from + height, bottom);
      if (turn > 0) __syncthreads();
      form += multiply_chunk(from, to, left, min(left + work.strip, job.order), products(down),
                             turn == 0);
      __syncthreads();
      const int i = from + threadIdx.x;
      if (down == across) {
        squares = fma(x(i, to), x(i, to), squares);
      } else if (i < to) {
        products(across)[i] = sum_over_warps(threadIdx.x);
      }
    }
    if (down != across) form *= 2;
  }

  __device__ __forceinline__ void multiply() const {
    // The last blocks have no square on most cards.
    for (int k = (blocks - 1 - blockIdx.x) * warps + warp_number; k < 2 * width && done > 0;
         k += blocks * warps) {
      const double dot = warp.sum(sum_over_blocks(work.dot_parts + k * blocks));
      if (warp.lane == 0) work.dots[k] = dot;
    }
    int down = 0;
    int across = blockIdx.x;
    while (across > down) across -= ++down;
    double form = 0;
    double squares = 0;
    if (down < work.strips) multiply_square(down, across, form, squares);
    form = warp.sum(form);
    squares = warp.sum(squares);
    if (warp.lane == 0) {
      shared.forms[0][warp_number] = form;
      shared.forms[1][warp_number] = squares;
    }
    __syncthreads();
    if (threadIdx.x < 2) {
      work.forms[threadIdx.x * blocks + blockIdx.x] = sum_of<warps>(shared.forms[threadIdx.x]);
    }
  }

  __device__ __forceinline__ double* factors(int i) const {
    return work.factors + Index(i) * 3 * width + warp.lane;
  }
  // This lane's terms, before the panel's updates.
  __device__ __forceinline__ Row read_row(int i) const {
    const bool known = warp.lane < done;
    return {known ? factors(i)[0] : 0, known ? factors(i)[width] : 0,
            warp.lane == 0 ? job.a[i + head * job.ld] : 0,
            warp.lane < work.strips ? products(warp.lane)[i] : 0};
  }
  __device__ __forceinline__ Row update_row(const Row& row, const Row& top, double v_dot,
                                            double w_dot) const {
    return {row.v, row.w, warp.sum(row.element - fma(row.v, top.w, row.w * top.v)),
            warp.sum(row.product - fma(row.v, w_dot, row.w * v_dot))};
  }

  // Writes row i of the reflector and of the next column, and returns its element of the next x.
  __device__ __forceinline__ double record(int i, double v, double w, double next) const {
    if (warp.lane == done) {
      factors(i)[0] = factors(i)[2 * width] = v;
      factors(i)[width] = w;
      job.reflectors[i + head * job.reflectors_ld] = v;
      (i == head ? job.diagonal : work.column)[i] = next;
    }
    return i > head + 1 ? next : 0;
  }

  __device__ __forceinline__ void reflect() const {
    const double v_dot = warp.lane < done ? work.dots[warp.lane] : 0;
    const double w_dot = warp.lane < done ? work.dots[width + warp.lane] : 0;
    const Row raw_top = read_row(head);
    const double head_element = column[head];
    const double form_part = sum_over_blocks(work.forms);
    const double squares_part = sum_over_blocks(work.forms + blocks);
    const double form = warp.sum(form_part - 2 * v_dot * w_dot);
    const Row top = update_row(raw_top, raw_top, v_dot, w_dot);
    const Householder h(head_element, warp.sum(squares_part));
    // w = p - excess v, for p = tau a v.
    const double excess =
        h.tau * h.tau / 2 * fma(h.scale, fma(h.scale, form, 2 * top.product), top.element);
    const double head_w = h.tau * fma(h.scale, top.product, top.element) - excess;
    if (blockIdx.x == 0 && threadIdx.x == 0) {
      job.coupling[head] = h.beta;
      job.tau[head] = h.tau;
      if (done == 0) job.diagonal[work.start] = column[work.start];
    }
    double next_v_dot = 0;
    double next_w_dot = 0;
    for (int from = head + (blockIdx.x * warps + warp_number) * batch; from < job.order;
         from += blocks * warps * batch) {
      Row rows[batch];
      double tail[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        rows[k] = read_row(min(from + k, job.order - 1));
        tail[k] = x(from + k, job.order);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) rows[k] = update_row(rows[k], top, v_dot, w_dot);
      __syncwarp();  // Every lane has read the column before one overwrites it.
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (from + k >= job.order) break;
        const Row& row = rows[k];
        const double v = from + k == head ? 1 : h.scale * tail[k];
        const double w = fma(-excess, v, h.tau * fma(h.scale, row.product, row.element));
        const double next = record(from + k, v, w, fma(-v, head_w, row.element) - w);
        next_v_dot = fma(warp.lane == done ? v : row.v, next, next_v_dot);
        next_w_dot = fma(warp.lane == done ? w : row.w, next, next_w_dot);
      }
    }
    shared.sums[warp_number][warp.lane] = next_v_dot;
    shared.sums[warp_number][width + warp.lane] = next_w_dot;
    __syncthreads();
    if (threadIdx.x < 2 * width) {
      work.dot_parts[threadIdx.x * blocks + blockIdx.x] = sum_over_warps(threadIdx.x);
    }
  }
};

__global__ void __launch_bounds__(threads, 1) kernel(const Reducing job, const Work work) {
  __shared__ Shared shared;
  for (int done = 0; done < width; ++done) {
    const Worker worker{job, work, shared, done};
    if (done > 0) cooperative_groups::this_grid().sync();
    worker.multiply();
    cooperative_groups::this_grid().sync();
    worker.reflect();
  }
}

}  // namespace fusemat::cuda::panel
