// Tridiagonalises one panel of a matrix that is too large to stay on the chip.
//
// The matrix is only read, and updates are kept as a - v w' - w v'. Each reflector takes two phases
// with a barrier after each. In the first, a block reads one square of the lower triangle and
// multiplies both it and its transpose by the column. In the second, a warp finishes a few rows.
#pragma once

#include <cooperative_groups.h>

#include "backend/cuda/householder.cuh"

namespace fusemat::cuda::panel {

constexpr int threads = 256;
constexpr int warps = threads / Warp::size;
constexpr int width = Warp::size;  // A lane for each reflector.
// A lane has this many loads in flight, which takes most of its registers.
constexpr int lane_rows = 9;
constexpr int lane_cols = 8;
constexpr int most_chunk = lane_rows * Warp::size;
constexpr int line = 16;  // Strips and chunks start on cache lines.
constexpr int most_blocks = 5 * Warp::size;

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

// One lane's terms of a row's element in column `head`, and of its product with x.
struct Row {
  double v, w, element, product;

  // With the panel's updates.
  __device__ __forceinline__ double updated_element(const Row& top) const {
    return element - fma(v, top.w, w * top.v);
  }
  __device__ __forceinline__ double updated_product(double v_dot, double w_dot) const {
    return product - fma(v, w_dot, w * v_dot);
  }
};

// The four rows that a warp finishes at once. Lanes 8 k to 8 k + 7 hold the results of row k.
struct Batch {
  Row rows[4];
  double x;
};

// What every row needs to know of the reflector.
struct Step {
  Row top;
  double v_dot, w_dot;
  Householder h;
  double excess;  // w = p - excess v, for p = tau a v.
  double head_w;
};

// One lane's parts of v' x and w' x for the next x: of its own reflector, and of the new one.
struct Dots {
  double v = 0, w = 0, new_v = 0, new_w = 0;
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
#pragma unroll
    for (int b = 0; b < most_blocks; b += Warp::size) {
      sum += b + warp.lane < blocks ? parts[b + warp.lane] : 0;
    }
    return sum;
  }

  // Rows [top, bottom) of a few columns, whose sums go on from earlier chunks unless `fresh`.
  __device__ __forceinline__ void multiply_columns(int top, int bottom, int left, int right,
                                                   const double (&x_rows)[lane_rows],
                                                   double (&row_sums)[lane_rows],
                                                   double* column_sums, bool fresh) const {
    // Lane 8 k + g owns column 4 g + k, which is where sum_four() leaves its sum.
    const int group = warp.lane % 8;
    const int own = left + 4 * group + warp.lane / 8;
    const bool owns = group < lane_cols / 4 && own < right;
    const double earlier = owns && !fresh ? column_sums[own] : 0;
    const double own_x = owns ? x(own, right) : 0;
    double cells[lane_cols][lane_rows];
#pragma unroll
    for (int c = 0; c < lane_cols; ++c) {
      const double* from = job.a + min(left + c, right - 1) * job.ld + top + warp.lane;
#pragma unroll
      for (int r = 0; r < lane_rows; ++r) {
        cells[c][r] = top + r * Warp::size + warp.lane < bottom ? __ldcg(from + r * Warp::size) : 0;
      }
    }
    // Without this the compiler mixes the loads with their uses, and has few of them in flight.
    __syncwarp();
    double own_sum = 0;
#pragma unroll
    for (int g = 0; g < lane_cols / 4; ++g) {
      double sums[4] = {};
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const double x_column = __shfl_sync(whole_warp, own_x, 8 * k + g);
#pragma unroll
        for (int r = 0; r < lane_rows; ++r) {
          sums[k] = fma(cells[4 * g + k][r], x_rows[r], sums[k]);
          row_sums[r] = fma(cells[4 * g + k][r], x_column, row_sums[r]);
        }
      }
      const double sum = warp.sum_four(sums);
      if (g == group) own_sum = sum;
    }
    if (owns) column_sums[own] = earlier + own_sum;
  }

  // Rows [top, bottom) of a square. Returns this thread's part of the quadratic form.
  __device__ __forceinline__ double multiply_chunk(int top, int bottom, int left, int right,
                                                   double* column_sums, bool fresh,
                                                   double& squares) const {
    double x_rows[lane_rows];
    double row_sums[lane_rows] = {};
#pragma unroll
    for (int r = 0; r < lane_rows; ++r) x_rows[r] = x(top + r * Warp::size + warp.lane, bottom);
    const int groups = (right - left + lane_cols - 1) / lane_cols;
#pragma unroll 1
    for (int turn = warp_number; turn < groups; turn += warps) {
      multiply_columns(top, bottom, left + lane_cols * (done & 1 ? groups - 1 - turn : turn), right,
                       x_rows, row_sums, column_sums, fresh);
    }
    double form = 0;
#pragma unroll
    for (int r = 0; r < lane_rows; ++r) {
      shared.sums[warp_number][r * Warp::size + warp.lane] = row_sums[r];
      form = fma(row_sums[r], x_rows[r], form);
      squares = fma(x_rows[r], x_rows[r], squares);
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
    const int height = (work.strip / line + chunks - 1) / chunks * line;
    for (int turn = 0; turn < chunks; ++turn) {
      const int from = top + height * (done & 1 ? chunks - 1 - turn : turn);
      const int to = min(from + height, bottom);
      if (turn > 0) __syncthreads();
      form += multiply_chunk(from, to, left, min(left + work.strip, job.order), products(down),
                             turn == 0, squares);
      __syncthreads();
      for (int i = from + threadIdx.x; i < to && down != across; i += threads) {
        products(across)[i] = sum_over_warps(i - from);
      }
    }
    if (down != across || warp_number > 0) squares = 0;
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
    return work.factors + Index(i) * 3 * width;
  }
  __device__ __forceinline__ Row read_row(int i) const {
    const bool known = warp.lane < done;
    return {known ? factors(i)[warp.lane] : 0, known ? factors(i)[width + warp.lane] : 0,
            warp.lane == 0 ? job.a[i + head * job.ld] : 0,
            warp.lane < work.strips ? products(warp.lane)[i] : 0};
  }
  __device__ __forceinline__ Batch read_batch(int from) const {
    Batch batch{};
    if (from >= job.order) return batch;
#pragma unroll
    for (int k = 0; k < 4; ++k) batch.rows[k] = read_row(min(from + k, job.order - 1));
    batch.x = x(from + warp.lane / 8, job.order);
    return batch;
  }

  __device__ __forceinline__ Step find_step() const {
    const double v_dot = warp.lane < done ? work.dots[warp.lane] : 0;
    const double w_dot = warp.lane < done ? work.dots[width + warp.lane] : 0;
    const Row top = read_row(head);
    const double head_element = column[head];
    const double sums = warp.sum_four({top.updated_element(top), top.updated_product(v_dot, w_dot),
                                       sum_over_blocks(work.forms) - 2 * v_dot * w_dot,
                                       sum_over_blocks(work.forms + blocks)});
    const double element = __shfl_sync(whole_warp, sums, 0);
    const double product = __shfl_sync(whole_warp, sums, 8);
    const double form = __shfl_sync(whole_warp, sums, 16);
    const Householder h(head_element, __shfl_sync(whole_warp, sums, 24));
    const double excess =
        h.tau * h.tau / 2 * fma(h.scale, fma(h.scale, form, 2 * product), element);
    return {top, v_dot, w_dot, h, excess, h.tau * fma(h.scale, product, element) - excess};
  }

  // Writes these rows of the reflector and of the next column.
  __device__ __forceinline__ void finish_batch(int from, const Batch& batch, const Step& step,
                                               Dots& dots) const {
    double elements[4], products[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      elements[k] = batch.rows[k].updated_element(step.top);
      products[k] = batch.rows[k].updated_product(step.v_dot, step.w_dot);
    }
    const double element = warp.sum_four(elements);
    const double p = step.h.tau * fma(step.h.scale, warp.sum_four(products), element);
    const int i = from + warp.lane / 8;
    const double v = i == head ? 1 : step.h.scale * batch.x;
    const double w = fma(-step.excess, v, p);
    const double next = fma(-v, step.head_w, element) - w;
    const double next_x = i > head + 1 && i < job.order ? next : 0;
    __syncwarp();  // Every lane has read the column before one overwrites it.
    if (warp.lane % 8 == 0 && i < job.order) {
      factors(i)[done] = factors(i)[2 * width + done] = v;
      factors(i)[width + done] = w;
      job.reflectors[i + head * job.reflectors_ld] = v;
      (i == head ? job.diagonal : work.column)[i] = next;
      dots.new_v = fma(v, next_x, dots.new_v);
      dots.new_w = fma(w, next_x, dots.new_w);
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const double row_x = __shfl_sync(whole_warp, next_x, 8 * k);
      dots.v = fma(batch.rows[k].v, row_x, dots.v);
      dots.w = fma(batch.rows[k].w, row_x, dots.w);
    }
  }

  __device__ __forceinline__ void reflect() const {
    int from = head + 4 * (warp_number * blocks + blockIdx.x);
    Batch batch = read_batch(from);
    const Step step = find_step();
    Dots dots;
    for (; from < job.order; from += 4 * warps * blocks) {
      const Batch next = read_batch(from + 4 * warps * blocks);
      finish_batch(from, batch, step, dots);
      batch = next;
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == threads - 1) {
      job.coupling[head] = step.h.beta;
      job.tau[head] = step.h.tau;
      if (done == 0) job.diagonal[work.start] = column[work.start];
    }
    const double new_v = warp.sum(dots.new_v);
    const double new_w = warp.sum(dots.new_w);
    shared.sums[warp_number][warp.lane] = warp.lane == done ? new_v : dots.v;
    shared.sums[warp_number][width + warp.lane] = warp.lane == done ? new_w : dots.w;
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
