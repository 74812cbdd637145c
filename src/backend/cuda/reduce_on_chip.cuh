// Tridiagonalises a matrix that fits in the registers and shared memory of the whole GPU.
//
// A block holds a few whole columns, and a thread some rows of them. For each reflector a block
// makes one pass over its columns, which applies the last update and multiplies by the next vector.
// It then posts two numbers for each column and reads everyone's, from which all blocks work out
// the next vector alike. Nothing else passes between them.
//
// Rows and columns are counted from the end here, so that those that remain start at 0.
#pragma once

#include "backend/cuda/householder.cuh"

namespace fusemat::cuda::on_chip {

constexpr int threads = 256;
constexpr int warps = threads / Warp::size;

// Posted numbers are below 2 in size, which leaves the exponent's top bit free to mark them as new.
// So a reader needs no flag and no fence. Steps take turns at two boards, and the mark flips at
// each use of one. Nobody can be two steps ahead of a block that has still to post.
using Word = unsigned long long;
constexpr Word mark_bit = Word(1) << 62;

struct alignas(16) Post {
  Word product, head;
};

__device__ __forceinline__ Word marked(double x, Word mark) {
  return (to_word(x) & ~mark_bit) | mark;
}
__device__ __forceinline__ double unmarked(Word x) { return from_word<double>(x & ~mark_bit); }

#ifdef __CUDACC__
__device__ __forceinline__ void write_post(Post* to, Post post) {
  asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(post.product),
               "l"(post.head));
}
__device__ __forceinline__ Post read_post(const Post* from) {
  Post post;
  asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(post.product), "=l"(post.head)
               : "l"(from));
  return post;
}
#endif

// Waits for the posts of this thread's rows below `count`. The others are zero.
template <int rows>
__device__ __forceinline__ void read_posts(const Post* board, int count, Word mark,
                                           Post (&posts)[rows]) {
  const auto stale = [&](const Post& post) {
    return (((post.product ^ mark) | (post.head ^ mark)) & mark_bit) != 0;
  };
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    posts[r] = {mark, r * threads + int(threadIdx.x) < count ? mark ^ mark_bit : mark};
  }
  // With few rows it measures quicker to wait for them in turn.
  while (rows <= 2 && stale(posts[0])) posts[0] = read_post(board + threadIdx.x);
  for (bool waiting = true; waiting;) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (stale(posts[r])) posts[r] = read_post(board + r * threads + threadIdx.x);
    }
    waiting = false;
#pragma unroll
    for (int r = 0; r < rows; ++r) waiting |= stale(posts[r]);
  }
}

template <int cols>
struct Shared {
  double products[cols][warps + 1];  // Each warp's part. The padding spreads them over the banks.
  double head_row[cols];
  double v[cols], p[cols];
  double squares[warps], dots[warps];
  double head, head_p;
};

// One thread's part. Of its block's `cols` columns, the first `held` are in registers.
template <int rows, int cols, int held>
struct Worker {
  const Reducing& job;
  Shared<cols>& shared;
  double* spilled;
  const int thread = threadIdx.x;
  const int first = blockIdx.x * cols;
  const Warp warp{thread % Warp::size};
  double cells[held][rows];
  // The update a -= v p' + y v' is pending, and x is the column to eliminate, without its head.
  double v[rows], y[rows], x[rows];

  __device__ __forceinline__ int row(int r) const { return r * threads + thread; }
  __device__ __forceinline__ int forward(int i) const { return job.order - 1 - i; }
  __device__ __forceinline__ double& stored(int i, int j) const {
    return job.a[forward(i) + forward(j) * job.ld];
  }
  __device__ __forceinline__ double& cell(int r, int c) {
    return c < held ? cells[c][r] : spilled[((c - held) * rows + r) * threads + thread];
  }
  __device__ __forceinline__ double updated(int r, int c, double v_c, double p_c) {
    return fma(-y[r], v_c, fma(-v[r], p_c, cell(r, c)));
  }

  // Takes an element of column `pivot` as the next to eliminate.
  __device__ __forceinline__ void take(int r, int pivot, double element) {
    if (row(r) == pivot && blockIdx.x == 0) job.diagonal[forward(pivot)] = element;
    if (row(r) == pivot - 1) shared.head = element;
    x[r] = row(r) < pivot - 1 ? element : 0;
  }

  __device__ __forceinline__ void load(int order) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
#pragma unroll
      for (int c = 0; c < cols; ++c) {
        cell(r, c) = row(r) < order && first + c < order ? stored(row(r), first + c) : 0;
      }
      v[r] = y[r] = 0;
      take(r, order - 1, row(r) < order ? stored(row(r), order - 1) : 0);
    }
    if (thread < cols) shared.v[thread] = shared.p[thread] = 0;
    __syncthreads();
  }

  __device__ __forceinline__ void store(int order) {
#pragma unroll
    for (int c = 0; c < cols; ++c) {
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (row(r) < order && first + c < order) {
          stored(row(r), first + c) = updated(r, c, shared.v[c], shared.p[c]);
        }
      }
    }
  }

  __device__ __forceinline__ void update_and_multiply(int head) {
    double squares = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) squares = fma(x[r], x[r], squares);
    double totals[cols / 4];
#pragma unroll
    for (int group = 0; group < cols / 4; ++group) {
      double sums[4] = {};
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const int c = 4 * group + k;
        const double v_c = shared.v[c];
        const double p_c = shared.p[c];
#pragma unroll
        for (int r = 0; r < rows; ++r) {
          const double element = updated(r, c, v_c, p_c);
          cell(r, c) = element;
          sums[k] = fma(element, x[r], sums[k]);
        }
      }
      totals[group] = warp.sum_four(sums);
    }
    squares = warp.sum(squares);
    if (warp.lane % 8 == 0) {
#pragma unroll
      for (int group = 0; group < cols / 4; ++group) {
        shared.products[4 * group + warp.lane / 8][thread / Warp::size] = totals[group];
      }
    }
    if (warp.lane == 0) shared.squares[thread / Warp::size] = squares;
    if (thread == head % threads) share_row(head / threads);
    __syncthreads();
  }

  // Registers cannot be indexed. Volatile stores keep this one branch, and not a choice per
  // element.
  __device__ __forceinline__ void share_row(int wanted) const {
    volatile double* to = shared.head_row;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (r != wanted) continue;
#pragma unroll
      for (int c = 0; c < held; ++c) to[c] = cells[c][r];
    }
  }

  __device__ __forceinline__ void post(Post* board, int head, Word mark) const {
    if (thread >= cols || first + thread > head) return;
    const double element =
        thread < held ? shared.head_row[thread] : spilled[(thread - held) * rows * threads + head];
    write_post(board + first + thread,
               {marked(sum_of<warps>(shared.products[thread]), mark), marked(element, mark)});
  }

  // By symmetry the posts hold a x and column `head` of a, and so give p = tau a v.
  __device__ __forceinline__ void reflect(const Post* board, int head, Word mark) {
    const Householder h(shared.head, sum_of<warps>(shared.squares));
    Post posts[rows];
    read_posts(board, head + 1, mark, posts);
    double dot = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      v[r] = row(r) == head ? 1 : x[r] * h.scale;
      x[r] = unmarked(posts[r].head);
      y[r] = h.tau * fma(h.scale, unmarked(posts[r].product), x[r]);
      dot = fma(y[r], v[r], dot);
      if (row(r) == head) shared.head_p = y[r];
      if (const unsigned c = row(r) - first; c < cols) {
        shared.v[c] = v[r];
        shared.p[c] = y[r];
      }
    }
    dot = warp.sum(dot);
    if (warp.lane == 0) shared.dots[thread / Warp::size] = dot;
    __syncthreads();
    const double excess = h.tau * sum_of<warps>(shared.dots);
    const double head_p = shared.head_p;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      y[r] = fma(-excess, v[r], y[r]);
      take(r, head, fma(-v[r], head_p, x[r]) - y[r]);
    }
    if (blockIdx.x == 0) record(h, head);
  }

  __device__ __forceinline__ void record(const Householder& h, int head) const {
    double* column = job.reflectors + forward(head) * job.reflectors_ld + forward(thread);
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (row(r) < head) column[-r * threads] = v[r];
    }
    if (thread != threads - 1) return;
    job.coupling[forward(head)] = h.beta;
    job.tau[forward(head)] = h.tau;
  }
};

// Shrinks the trailing matrix from order `from` to order `to`. There is a block for every `cols`
// columns before the last, all resident at once. Both boards start as zeros.
template <int rows, int cols, int held>
__global__ void __launch_bounds__(threads, 1)
    kernel(const Reducing job, int from, int to, Post* boards) {
  extern __shared__ double spilled[];
  __shared__ Shared<cols> shared;
  Worker<rows, cols, held> worker{job, shared, spilled};
  worker.load(from);
  for (int head = from - 2, step = 0; head >= to - 1; --head, ++step) {
    Post* board = boards + (step & 1) * rows * threads;
    const Word mark = step & 2 ? 0 : mark_bit;
    worker.update_and_multiply(head);
    worker.post(board, head, mark);
    // Nobody will wait for this block again, so what it would read may be overwritten.
    if (worker.first == head && head >= to) return;
    worker.reflect(board, head, mark);
  }
  worker.store(to);
}

}  // namespace fusemat::cuda::on_chip
