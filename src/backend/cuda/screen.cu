// Screens pairs on the tensor cores. Each float is cut into two bfloat16 terms, and three products
// of those give 16 bits. A warp takes 32 queries, which it reads straight from their matrix,
// against 128 references at a time, which have been laid out as the fragments that it needs.
#include <cuda_pipeline_primitives.h>

#include "backend/cuda/distances.h"
#include "backend/cuda/for_each.cuh"

namespace fusemat::cuda {
namespace {

constexpr int threads = 128;
constexpr int step_cols = 16;
constexpr int fragments = Marks::group / 8;
constexpr int step_size = fragments * 32;
constexpr int thread_queries = 4;
// With a ranking a block takes this many groups of references, so that few queries fill a GPU too.
constexpr int ranked_groups = 16;

// The leading terms of two numbers, and what those leave.
struct Split {
  unsigned high, low;
};

__device__ __forceinline__ unsigned round_pair(float first, float second) {
  unsigned both = 0;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(second), "f"(first));
#endif
  return both;
}

__device__ __forceinline__ Split split(float first, float second) {
  const unsigned high = round_pair(first, second);
  return {high, round_pair(first - __uint_as_float(high << 16),
                           second - __uint_as_float(high & 0xFFFF0000U))};
}

// A 16 x 8 tile gains the product of 16 x 16 and 16 x 8 fragments. Which four columns of the points
// a thread holds does not matter, as long as they are the same in both.
__device__ __forceinline__ void multiply_add(float (&c)[4], const unsigned (&a)[4], unsigned b0,
                                             unsigned b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#endif
}

template <class T>
struct Job {
  View references, queries;
  const T* centre;
  Measure measure;
  ScreenBounds bounds;
  Ranking ranking;
  Marks marks;
  float* offsets;
  uint4* packed;
  int steps, groups, groups_per_block;

  __device__ float reference(Index row, int col) const {
    if (row >= references.rows || col >= references.cols) return 0;
    return static_cast<float>(static_cast<const T*>(references.data)[row + col * references.ld] -
                              centre[col]);
  }
};

// Eight threads to a reference. The padding scores too high to be anyone's nearest.
template <class T>
__global__ void __launch_bounds__(threads) offsets_kernel(Job<T> job) {
  const Index row = (Index(blockIdx.x) * threads + threadIdx.x) / 8;
  float norm = 0;
#pragma unroll 4
  for (int col = threadIdx.x % 8; col < job.references.cols; col += 8) {
    const float value = job.reference(row, col);
    norm = fmaf(value, value, norm);
  }
  for (int gap = 1; gap < 8; gap *= 2) norm += __shfl_xor_sync(~0U, norm, gap);
  job.offsets[row] = row < job.references.rows ? job.bounds.offset(norm) : infinity<float>();
}

// Writes one thread's part of one fragment of -2 b. References are so ordered that the 32 scores
// which a thread gets for a query make one word of its marks.
template <class T>
struct Pack {
  Job<T> job;

  __device__ void operator()(Index at) const {
    const int lane = at % 32;
    const Index step = at / step_size;
    const Index row = step / job.steps * Marks::group + 32 * (lane / 8) +
                      2 * (at / 32 % fragments) + lane / 4 % 2;
    const int col = step % job.steps * step_cols + 4 * (lane % 4);
    const bool tame = is_finite(job.offsets[row]);
    const auto value = [&](int k) { return tame ? -2 * job.reference(row, col + k) : 0; };
    const Split front = split(value(0), value(1));
    const Split back = split(value(2), value(3));
    job.packed[at] = {front.high, back.high, front.low, back.low};
  }
};

// A thread's queries are 8 apart, and the four threads of a quad share them.
template <class T>
class QueryReader {
 public:
  __device__ QueryReader(const Job<T>& job, Index first) : job_(job) {
#pragma unroll
    for (int q = 0; q < thread_queries; ++q) {
      rows_[q] = static_cast<int>(min(first + 8 * q, job.queries.rows - 1));
    }
  }

  __device__ __forceinline__ void fetch(int step) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const T* column =
          static_cast<const T*>(job_.queries.data) + clamped(step, k) * job_.queries.ld;
#pragma unroll
      for (int q = 0; q < thread_queries; ++q) values_[q][k] = __ldg(column + rows_[q]);
    }
  }

  // Turns what was fetched into fragments, and adds its squares to the norms.
  __device__ __forceinline__ void cut(int step, unsigned (&high)[2][4], unsigned (&low)[2][4],
                                      float (&norms)[thread_queries]) const {
    float centred[thread_queries][4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const T centre = __ldg(job_.centre + clamped(step, k));
      const bool inside = column(step, k) < job_.queries.cols;
#pragma unroll
      for (int q = 0; q < thread_queries; ++q) {
        centred[q][k] = inside ? static_cast<float>(values_[q][k] - centre) : 0;
        norms[q] = fmaf(centred[q][k], centred[q][k], norms[q]);
      }
    }
#pragma unroll
    for (int q = 0; q < thread_queries; ++q) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const Split terms = split(centred[q][2 * half], centred[q][2 * half + 1]);
        high[q / 2][q % 2 + 2 * half] = terms.high;
        low[q / 2][q % 2 + 2 * half] = terms.low;
      }
    }
  }

 private:
  __device__ static int column(int step, int k) {
    return step * step_cols + 4 * (threadIdx.x % 4) + k;
  }
  __device__ int clamped(int step, int k) const {
    return min(column(step, k), static_cast<int>(job_.queries.cols) - 1);
  }

  const Job<T>& job_;
  int rows_[thread_queries];
  T values_[thread_queries][4];
};

// Copies each step's references to shared memory while the block works on the step before.
class ReferenceReader {
 public:
  __device__ explicit ReferenceReader(const uint4* packed) : next_(packed) { fetch(0); }

  // The whole block calls this together.
  __device__ __forceinline__ const uint4* take(bool has_successor) {
    __pipeline_wait_prior(0);
    __syncthreads();
    side_ = 1 - side_;
    if (has_successor) fetch(side_);
    return stage(1 - side_);
  }

 private:
  __device__ static uint4* stage(int side) {
    __shared__ uint4 stages[2][step_size];
    return stages[side];
  }

  __device__ __forceinline__ void fetch(int side) {
#pragma unroll
    for (int at = 0; at < step_size; at += threads) {
      __pipeline_memcpy_async(stage(side) + at + threadIdx.x, next_ + at + threadIdx.x,
                              sizeof(uint4));
    }
    __pipeline_commit();
    next_ += step_size;
  }

  const uint4* next_;
  int side_ = 0;  // Where the latest copy went.
};

struct Scores {
  float tiles[2][fragments][4] = {};

  __device__ __forceinline__ float& at(int q, int bit) {
    return tiles[q / 2][bit / 2][2 * (q % 2) + bit % 2];
  }

  __device__ __forceinline__ void add(const unsigned (&high)[2][4], const unsigned (&low)[2][4],
                                      const uint4* packed) {
#pragma unroll
    for (int j = 0; j < fragments; ++j) {
      const uint4 b = packed[32 * j];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        multiply_add(tiles[i][j], low[i], b.x, b.y);
        multiply_add(tiles[i][j], high[i], b.z, b.w);
        multiply_add(tiles[i][j], high[i], b.x, b.y);
      }
    }
  }

  __device__ __forceinline__ unsigned within(int q, float limit) {
    unsigned word = 0;
#pragma unroll
    for (int bit = 0; bit < 32; ++bit) word |= at(q, bit) > limit ? 0 : 1U << bit;
    return word;
  }
};

__device__ __forceinline__ float quad_sum(float x) {
  x += __shfl_xor_sync(~0U, x, 1);
  return x + __shfl_xor_sync(~0U, x, 2);
}

__device__ __forceinline__ float quad_min(float x) {
  x = fminf(x, __shfl_xor_sync(~0U, x, 1));
  return fminf(x, __shfl_xor_sync(~0U, x, 2));
}

// What a thread knows of one query. With a ranking only `bound` is used, for the last neighbour's
// square. Without one it is the lowest ceiling so far, and `lowest` is the thread's lowest score.
// Its marks before group `live` have been withdrawn, since a later reference was clearly nearer.
struct Progress {
  float bound = infinity<float>();
  float lowest = infinity<float>();
  int live = 0;
};

template <bool ranked, class T>
__device__ __forceinline__ void write_marks(const Job<T>& job, Index first, int group,
                                            Scores& scores, const float (&norms)[thread_queries],
                                            Progress (&progress)[thread_queries]) {
  const int word = 4 * group + threadIdx.x % 4;
  float lowest[thread_queries];
#pragma unroll
  for (int q = 0; q < thread_queries; ++q) lowest[q] = infinity<float>();
#pragma unroll
  for (int bit = 0; bit < 32; bit += 4) {
    const float4 four = __ldg(reinterpret_cast<const float4*>(job.offsets + 32 * word + bit));
    const float offsets[] = {four.x, four.y, four.z, four.w};
#pragma unroll
    for (int k = 0; k < 4 * thread_queries; ++k) {
      const int q = k / 4;
      const float score = scores.at(q, bit + k % 4) += offsets[k % 4];
      if constexpr (!ranked) {
        progress[q].bound = fminf(progress[q].bound, job.bounds.ceiling(score, offsets[k % 4]));
        lowest[q] = fminf(lowest[q], score);
      }
    }
  }
#pragma unroll
  for (int q = 0; q < thread_queries; ++q) {
    Progress& known = progress[q];
    const float norm = quad_sum(norms[q]);
    const float limit = ranked ? job.bounds.limit_for_square(known.bound, norm)
                               : job.bounds.limit_for_ceiling(quad_min(known.bound), norm);
    const unsigned near = scores.within(q, limit) & job.marks.used(word);
    if (first + 8 * q >= job.queries.rows) continue;
    unsigned* words = job.marks.data + (first + 8 * q) * job.marks.words() + threadIdx.x % 4;
    words[4 * group] = near;
    if constexpr (!ranked) {
      if (known.lowest > limit) {
        for (; known.live < group; ++known.live) words[4 * known.live] = 0;
      }
      known.lowest = fminf(known.lowest, lowest[q]);
    }
  }
}

template <class T, bool ranked>
__global__ void __launch_bounds__(threads, 2) screen_kernel(const __grid_constant__ Job<T> job) {
  const int lane = threadIdx.x % 32;
  const Index first = Index(blockIdx.x) * threads + threadIdx.x - lane + lane / 4;
  const int begin = blockIdx.y * job.groups_per_block;
  const int end = min(begin + job.groups_per_block, job.groups);
  QueryReader<T> reader(job, first);
  reader.fetch(0);
  ReferenceReader references(job.packed + Index(begin) * job.steps * step_size);
  Progress progress[thread_queries];
#pragma unroll
  for (int q = 0; ranked && q < thread_queries; ++q) {
    const double last = job.ranking.reach(min(first + 8 * q, job.queries.rows - 1));
    progress[q].bound = largest_total<float>(job.measure, last, 0);
  }

  for (int group = begin; group < end; ++group) {
    Scores scores;
    float norms[thread_queries] = {};
#pragma unroll 1
    for (int step = 0; step < job.steps; ++step) {
      unsigned high[2][4];
      unsigned low[2][4];
      reader.cut(step, high, low, norms);
      const bool more = step + 1 < job.steps;
      const bool goes_on = more || group + 1 < end;
      if (goes_on) reader.fetch(more ? step + 1 : 0);
      scores.add(high, low, references.take(goes_on) + lane);
    }
    write_marks<ranked>(job, first, group, scores, norms, progress);
  }
}

template <class T>
void launch(Context& context, Job<T> job) {
  const bool ranked = job.ranking.k > 0;
  job.steps = static_cast<int>(divide_up(job.references.cols, step_cols));
  job.groups = static_cast<int>(divide_up(job.references.rows, Marks::group));
  job.groups_per_block = ranked ? ranked_groups : job.groups;
  const Index padded = Index(job.groups) * Marks::group;
  const Index parts = Index(job.groups) * job.steps * step_size;
  const Buffer offsets = context.scratch(padded * sizeof(float));
  const Buffer packed = context.scratch(parts * sizeof(uint4));
  job.offsets = offsets.data<float>();
  job.packed = packed.data<uint4>();
  offsets_kernel<<<padded * 8 / threads, threads, 0, context.stream()>>>(job);
  for_each(context, parts, Pack<T>{job});
  const dim3 grid(divide_up(job.queries.rows, threads),
                  divide_up(job.groups, job.groups_per_block));
  const auto kernel = ranked ? screen_kernel<T, true> : screen_kernel<T, false>;
  kernel<<<grid, threads, 0, context.stream()>>>(job);
  check(cudaGetLastError());
}

}  // namespace

// A newer GPU may be running code that was built for one without bfloat16.
bool CudaDistances::can_screen() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, offsets_kernel<float>));
  return attributes.ptxVersion >= 80;
}

void CudaDistances::screen(const Pairs& pairs, const void* centre, const Ranking& ranking,
                           const Marks& marks) {
  with_real_type(pairs.x.type, [&](auto zero) {
    using T = decltype(zero);
    launch(context_, Job<T>{pairs.x, pairs.y, static_cast<const T*>(centre), pairs.measure,
                            ScreenBounds(pairs.x.cols), ranking, marks});
  });
}

}  // namespace fusemat::cuda
