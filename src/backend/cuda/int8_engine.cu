#include <algorithm>

#include "backend/cuda/int8_engine.h"
#include "fusemat/skeleton.h"

namespace fusemat::cuda {
namespace {

using namespace residues;

constexpr int warps = 8;
constexpr int threads = warp * warps;

// A factor whose elements have type T.
template <class T>
struct Lines {
  const T* data;
  Index count, length, ld;
  bool consecutive;  // A line's elements are next to each other.

  explicit Lines(const Factor& lines)
      : data(lines.view.as<T>()),
        count(lines.rows()),
        length(lines.cols()),
        ld(lines.view.ld),
        consecutive(lines.transposed) {}
  __device__ const T* at(Index line, Index k) const {
    return data + (consecutive ? k + line * ld : line + k * ld);
  }
};

// Only ints need care: any NaN will do to turn the survey down.
template <class T>
__device__ __forceinline__ double as_double(T x) {
  return same_type<T, int> ? convert<double>(x) : static_cast<double>(x);
}

__device__ __forceinline__ void merge_lanes(Moments& moments) {
  for (int distance = warp / 2; distance > 0; distance /= 2) {
    const auto other = [&](auto x) { return __shfl_xor_sync(~0U, x, distance); };
    moments.merge({other(moments.roots), other(moments.squared_roots), other(moments.squares),
                   other(moments.largest), other(moments.fractional)});
  }
}

// Row y of the grid takes part y of every line: a warp to a line if it is consecutive, and
// otherwise a thread.
template <class T>
__global__ void __launch_bounds__(threads)
    moments_kernel(Lines<T> lines, Index part_length, Moments* parts) {
  constexpr int batch = 8;
  const Index thread = Index(blockIdx.x) * threads + threadIdx.x;
  const Index line = lines.consecutive ? thread / warp : thread;
  if (line >= lines.count) return;
  const int step = lines.consecutive ? warp : 1;
  const Index jump = lines.consecutive ? warp : lines.ld;
  const Index end = min(lines.length, (blockIdx.y + 1) * part_length);
  Index k = blockIdx.y * part_length + (lines.consecutive ? thread % warp : 0);
  const T* source = lines.at(line, k);
  Moments moments;
  for (; k + (batch - 1) * step < end; k += batch * step, source += batch * jump) {
    T values[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) values[i] = source[i * jump];
#pragma unroll
    for (int i = 0; i < batch; ++i) moments.add(as_double(values[i]));
  }
  for (; k < end; k += step, source += jump) moments.add(as_double(*source));
  if (lines.consecutive) merge_lanes(moments);
  if (!lines.consecutive || thread % warp == 0) parts[line * gridDim.y + blockIdx.y] = moments;
}

// A warp to a line. Numbers that are not negative are in the order of their bits.
__global__ void __launch_bounds__(threads)
    survey_kernel(const Moments* __restrict__ parts, int part_count, Index count, Index length,
                  double* norms, Survey* survey) {
  __shared__ Survey of_line[warps];
  const Index line = (Index(blockIdx.x) * threads + threadIdx.x) / warp;
  Moments moments;
  for (int part = threadIdx.x % warp; line < count && part < part_count; part += warp)
    moments.merge(parts[line * part_count + part]);
  merge_lanes(moments);
  if (threadIdx.x % warp == 0) {
    const Survey& own = of_line[threadIdx.x / warp] = survey_line(moments, length);
    if (line < count) norms[line] = own.most[most_norm];
  }
  __syncthreads();
  if (threadIdx.x >= extreme_count) return;
  double most = 0;
  for (const Survey& own : of_line) most = fmax(most, own.most[threadIdx.x]);
  if (most > __ldcg(survey->most + threadIdx.x))
    atomicMax(reinterpret_cast<Word*>(survey->most + threadIdx.x), to_word(most));
}

constexpr int tile_lines = Planes::line_unit;
constexpr int tile_length = Planes::length_unit;
constexpr int packed = tile_length / warp;

// A block rounds one tile into shared memory, reading along whichever side is consecutive. Then
// each thread packs four of a line's residues into a word.
template <class T>
__global__ void __launch_bounds__(threads)
    split_kernel(Lines<T> lines, const double* __restrict__ norms,
                 const __grid_constant__ Encoding encoding, Planes planes) {
  __shared__ Word tile[tile_lines][tile_length + 1];
  constexpr int each = tile_lines * tile_length / threads;
  const int lane = threadIdx.x % warp;
  const int team = threadIdx.x / warp;
  // Neighbouring blocks write neighbouring bytes.
  const unsigned tiles_along = planes.length / tile_length;
  const Index first_line = Index(blockIdx.x / tiles_along) * tile_lines;
  const Index first_k = Index(blockIdx.x % tiles_along) * tile_length;
  const auto line_of = [&](int i) { return lines.consecutive ? team + i / packed * warps : lane; };
  const auto k_of = [&](int i) {
    return lines.consecutive ? lane + i % packed * warp : team + i * warps;
  };

  T values[each];
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const bool inside = first_line + line_of(i) < lines.count && first_k + k_of(i) < lines.length;
    values[i] = inside ? *lines.at(first_line + line_of(i), first_k + k_of(i)) : T(0);
  }
#pragma unroll
  for (int group = 0; group < each; group += packed) {
    const double scale =
        power_of_two(encoding.exponent(norms[min(first_line + line_of(group), lines.count - 1)]));
#pragma unroll
    for (int i = group; i < group + packed; ++i)
      tile[line_of(i)][k_of(i)] = to_biased(values[i], scale);
  }
  __syncthreads();

  constexpr int own_lines = tile_lines / warps;
  Word numbers[own_lines][packed];
#pragma unroll
  for (int i = 0; i < each; ++i)
    numbers[i / packed][i % packed] = tile[team + i / packed * warps][lane + i % packed * warp];
  auto* target =
      reinterpret_cast<unsigned*>(planes.data + (first_line + team) * planes.length + first_k) +
      lane;
  const auto write_plane = [&](const auto& shifted) {
#pragma unroll
    for (int line = 0; line < own_lines; ++line) {
      const Word* x = numbers[line];
      const unsigned low = __byte_perm(shifted(x[0]), shifted(x[1]), 0x40);
      const unsigned high = __byte_perm(shifted(x[2]), shifted(x[3]), 0x40);
      target[line * warps * planes.length / packed] = __byte_perm(low, high, 0x5410) ^ 0x80808080U;
    }
    target += planes.stride / packed;
  };
  if (encoding.direct) return write_plane([](Word x) { return shifted_byte(x); });
  for (int t = 0; t < planes.count; ++t)
    write_plane([&](Word x) { return shifted_residue(x, encoding.moduli[t]); });
}

constexpr int combine_run = 4;

// A thread takes a few rows of one column. With no limbs the one sum is the value.
template <class T, int limbs>
__global__ void __launch_bounds__(threads)
    combine_kernel(Sums sums, const __grid_constant__ Encoding encoding, double alpha, double beta,
                   View c) {
  const Index first =
      (Index(blockIdx.x) * warps + threadIdx.x / warp) * warp * combine_run + threadIdx.x % warp;
  const Index col = blockIdx.y;
  if (first >= c.rows) return;
  const int* source = sums.data + first + col * sums.rows;
  // Rows past the end read the first one again.
  int offsets[combine_run];
#pragma unroll
  for (int i = 0; i < combine_run; ++i) offsets[i] = first + i * warp < c.rows ? i * warp : 0;
  double values[combine_run];
  if constexpr (limbs == 0) {
#pragma unroll
    for (int i = 0; i < combine_run; ++i) values[i] = __ldcs(source + offsets[i]);
  } else {
    Combiner<limbs> combiners[combine_run];
#pragma unroll 7
    for (int t = 0; t < encoding.count; ++t, source += sums.rows * sums.cols) {
#pragma unroll
      for (int i = 0; i < combine_run; ++i)
        combiners[i].add(__ldcs(source + offsets[i]), encoding.moduli[t]);
    }
#pragma unroll
    for (int i = 0; i < combine_run; ++i) values[i] = combiners[i].value(encoding);
  }
  const int col_exponent = encoding.exponent(sums.col_norms[col]);
#pragma unroll
  for (int i = 0; i < combine_run; ++i) {
    const Index row = first + i * warp;
    if (row < c.rows)
      deliver(static_cast<T*>(c.data)[row + col * c.ld], values[i],
              col_exponent + encoding.exponent(sums.row_norms[row]), alpha, beta);
  }
}

class CudaInt8Engine final : public Int8Engine {
 public:
  explicit CudaInt8Engine(Context& context) : context_(context) {
    check(cudaDeviceGetAttribute(&double_slowdown_, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                 context.device()));
  }

  // Measured on an H200. For GPUs with slow doubles it is a low estimate.
  double advantage(DType type) const override {
    const int capability = context_.properties().capability;
    constexpr int first_with_int8 = 75;
    constexpr int with_little_int8 = 103;
    if (capability < first_with_int8 || capability == with_little_int8) return 0;
    if (double_slowdown_ <= 4) return type == DType::float32 ? 28 : 24;
    return type == DType::float32 ? 7 : 7 * double_slowdown_;
  }

  void survey(const Factor& lines, double* norms, Survey* survey) override {
    const Index workers = lines.rows() * (lines.transposed ? warp : 1);
    const Index wanted = Index(context_.properties().processors) * 4096;
    const Index least_length = lines.transposed ? 32 * warp : 32;
    const Index part_length =
        divide_up(divide_up(lines.cols(), std::min<Index>(divide_up(wanted, workers), 1024)),
                  least_length) *
        least_length;
    const auto part_count = static_cast<int>(divide_up(lines.cols(), part_length));
    const Buffer parts = context_.scratch(lines.rows() * part_count * sizeof(Moments));
    with_type(lines.view.type, [&](auto zero) {
      moments_kernel<<<dim3(divide_up(workers, threads), part_count), threads, 0,
                       context_.stream()>>>(Lines<decltype(zero)>(lines), part_length,
                                            parts.data<Moments>());
    });
    survey_kernel<<<divide_up(lines.rows(), warps), threads, 0, context_.stream()>>>(
        parts.data<Moments>(), part_count, lines.rows(), lines.cols(), norms, survey);
    check(cudaGetLastError());
  }

  void split(const Factor& lines, const double* norms, const Encoding& encoding,
             const Planes& planes) override {
    const Index tiles = planes.lines / tile_lines * (planes.length / tile_length);
    with_type(lines.view.type, [&](auto zero) {
      split_kernel<<<tiles, threads, 0, context_.stream()>>>(Lines<decltype(zero)>(lines), norms,
                                                             encoding, planes);
    });
    check(cudaGetLastError());
  }

  void multiply(const Planes& a, const Planes& b, int* sums) override {
    const int one = 1;
    const int zero = 0;
    const Index cells = a.lines * b.lines;
    // cuBLAS has a quicker kernel for single products, if one is enough to fill the GPU.
    if (a.count > 1 && cells < filling_cells * context_.properties().processors) {
      return check(cublasGemmStridedBatchedEx_64(
          context_.cublas(), CUBLAS_OP_T, CUBLAS_OP_N, a.lines, b.lines, a.length, &one, a.data,
          CUDA_R_8I, a.length, a.stride, b.data, CUDA_R_8I, b.length, b.stride, &zero, sums,
          CUDA_R_32I, a.lines, cells, a.count, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
    }
    for (int t = 0; t < a.count; ++t) {
      check(cublasGemmEx_64(context_.cublas(), CUBLAS_OP_T, CUBLAS_OP_N, a.lines, b.lines, a.length,
                            &one, a.data + t * a.stride, CUDA_R_8I, a.length, b.data + t * b.stride,
                            CUDA_R_8I, b.length, &zero, sums + t * cells, CUDA_R_32I, a.lines,
                            CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
    }
  }

  void combine(const Sums& sums, const Encoding& encoding, double alpha, double beta,
               const View& c) override {
    with_real_type(c.type, [&](auto zero) {
      using T = decltype(zero);
      const auto kernel = encoding.direct                        ? combine_kernel<T, 0>
                          : encoding.count <= most_narrow_moduli ? combine_kernel<T, 2>
                                                                 : combine_kernel<T, 4>;
      kernel<<<dim3(divide_up(c.rows, combine_run * threads), c.cols), threads, 0,
               context_.stream()>>>(sums, encoding, alpha, beta, c);
    });
    check(cudaGetLastError());
  }

 private:
  Context& context_;
  int double_slowdown_ = 0;
};

}  // namespace

std::unique_ptr<Int8Engine> make_int8_engine(Context& context) {
  return std::make_unique<CudaInt8Engine>(context);
}

}  // namespace fusemat::cuda
