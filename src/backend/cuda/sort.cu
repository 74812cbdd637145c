// Columns that fit are sorted inside shared memory. Longer ones are sorted all together by value,
// and then stably by column.
#include <cub/block/block_merge_sort.cuh>
#include <cuda/std/functional>

#include "backend/cuda/for_each.cuh"
#include "backend/cuda/indexer.h"
#include "backend/cuda/radix.h"
#include "backend/sort_keys.h"

namespace fusemat::cuda {
namespace {

constexpr int block_cells = 2048;

struct Request {
  View from, to;
  bool decreasing, ordering;

  template <class T>
  __device__ Key<T> key(Index i) const {
    const T x = static_cast<const T*>(from.data)[i];
    return ordering ? to_tying_key(x, decreasing) : to_key(x, decreasing);
  }
};

// A bitonic network. A block takes whole columns, each padded to 2^bits cells. Ties go by row.
template <class T>
__global__ void __launch_bounds__(block_cells / 2) short_columns_kernel(Request request, int bits) {
  __shared__ Key<T> keys[block_cells];
  __shared__ short rows_of[block_cells];
  const int padded = 1 << bits;
  const Index rows = request.from.rows;
  const auto each_cell = [&](const auto& visit) {
    for (int cell = threadIdx.x; cell < block_cells; cell += block_cells / 2) {
      const Index col = Index(blockIdx.x) * (block_cells >> bits) + (cell >> bits);
      const int row = cell & (padded - 1);
      visit(cell, row, row < rows && col < request.from.cols ? row + col * rows : -1);
    }
  };
  each_cell([&](int cell, int row, Index i) {
    keys[cell] = i >= 0 ? request.key<T>(i) : last_key<T>;
    rows_of[cell] = static_cast<short>(row);
  });
  for (int run = 2; run <= padded; run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      __syncthreads();
      const int a = 2 * threadIdx.x - (threadIdx.x & (gap - 1));
      const int b = gap == run / 2 ? a ^ (run - 1) : a + gap;
      const Key<T> first = keys[a];
      const Key<T> second = keys[b];
      const short row = rows_of[a];
      if (second < first || (second == first && rows_of[b] < row)) {
        keys[a] = second;
        keys[b] = first;
        rows_of[a] = rows_of[b];
        rows_of[b] = row;
      }
    }
  }
  __syncthreads();
  each_cell([&](int cell, int, Index i) {
    if (i < 0) return;
    if (request.ordering) {
      static_cast<int*>(request.to.data)[i] = rows_of[cell] + 1;
    } else {
      static_cast<T*>(request.to.data)[i] = from_key<T>(keys[cell], request.decreasing);
    }
  });
}

// Keys for each thread of a merge sort. An odd number avoids bank conflicts.
constexpr int merge_run = 17;

template <class T, int threads>
using MergeSort = cub::BlockMergeSort<Key<T>, threads, merge_run>;

// A block sorts the values of one column.
template <class T, int threads>
__global__ void __launch_bounds__(threads)
    merge_sort_kernel(const T* __restrict__ from, T* __restrict__ to, int rows, bool decreasing) {
  extern __shared__ Word memory[];
  const Index top = Index(blockIdx.x) * rows;
  Key<T> keys[merge_run];
#pragma unroll
  for (int k = 0; k < merge_run; ++k) {
    const int row = threadIdx.x + k * threads;
    keys[k] = row < rows ? to_key(from[top + row], decreasing) : last_key<T>;
  }
  using Sort = MergeSort<T, threads>;
  Sort(*reinterpret_cast<typename Sort::TempStorage*>(memory)).Sort(keys, ::cuda::std::less<>());
  __syncthreads();
  auto* sorted = reinterpret_cast<Key<T>*>(memory);
#pragma unroll
  for (int k = 0; k < merge_run; ++k) sorted[threadIdx.x * merge_run + k] = keys[k];
  __syncthreads();
  for (int row = threadIdx.x; row < rows; row += threads)
    to[top + row] = from_key<T>(sorted[row], decreasing);
}

// False if a column does not fit such a block on this GPU.
template <class T, int threads>
bool merge_sort(Context& context, const Request& request) {
  constexpr int bytes = sizeof(typename MergeSort<T, threads>::TempStorage);
  static_assert(bytes >= threads * merge_run * sizeof(T));
  const View& from = request.from;
  if (request.ordering || from.rows > threads * merge_run) return false;
  int most = 0;
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                               context.properties().id));
  if (bytes > most) return false;
  const cudaStream_t stream = context.stream();
  const auto kernel = merge_sort_kernel<T, threads>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  kernel<<<from.cols, threads, bytes, stream>>>(from.as<T>(), request.to.as<T>(),
                                                static_cast<int>(from.rows), request.decreasing);
  check(cudaGetLastError());
  return true;
}

template <class T>
struct Encode {
  Request request;
  Key<T>* keys;
  int* positions;
  __device__ void operator()(Index i) const {
    keys[i] = request.key<T>(i);
    if (positions != nullptr) positions[i] = static_cast<int>(i + 1);
  }
};

template <class T>
struct Decode {
  const Key<T>* keys;
  T* values;
  bool decreasing;
  __device__ void operator()(Index i) const { values[i] = from_key<T>(keys[i], decreasing); }
};

struct ColumnOf {
  const int* positions;
  unsigned* columns;
  int rows;
  __device__ void operator()(Index i) const { columns[i] = (positions[i] - 1) / rows; }
};

template <class T>
struct Deliver {
  Request request;
  const int* positions;
  __device__ void operator()(Index i) const {
    const int source = positions[i] - 1;
    if (request.ordering) {
      static_cast<int*>(request.to.data)[i] = source % static_cast<int>(request.from.rows) + 1;
    } else {
      static_cast<T*>(request.to.data)[i] = static_cast<const T*>(request.from.data)[source];
    }
  }
};

// One column's values: the result's own memory holds the keys.
template <class T>
void sort_vector(Context& context, const Request& request) {
  const Index count = request.from.size();
  const Buffer spare = context.scratch(count * sizeof(T));
  Alternating<Key<T>> keys{request.to.as<Key<T>>(), spare.data<Key<T>>()};
  for_each(context, count, Encode<T>{request, keys.current, nullptr});
  radix_sort(context, keys, count);
  for_each(context, count, Decode<T>{keys.current, request.to.as<T>(), request.decreasing});
}

// Multiplies by a sign, and gives NaN and NA the bits that sort last.
struct Turn {
  const double* from;
  double* to;
  double sign;
  __device__ void operator()(Index i) const {
    const double x = from[i];
    to[i] = is_na(x) ? na<double>() : is_missing(x) ? not_a_number() : sign * x;
  }
};

// Doubles are their own keys, which saves a pass when they are to rise.
template <>
void sort_vector<double>(Context& context, const Request& request) {
  const Index count = request.from.size();
  const Buffer spare = context.scratch(count * sizeof(double));
  double* result = request.to.as<double>();
  const double sign = request.decreasing ? -1 : 1;
  Alternating<double> keys{result, spare.data<double>()};
  for_each(context, count, Turn{request.from.as<double>(), result, sign});
  radix_sort(context, keys, count);
  if (request.decreasing || keys.current != result)
    for_each(context, count, Turn{keys.current, result, sign});
}

template <class T>
void sort_by_position(Context& context, const Request& request) {
  const View& from = request.from;
  const Index count = from.size();
  const Buffer key_memory = context.scratch(2 * count * sizeof(T));
  const Buffer position_memory = context.scratch((request.ordering ? 1 : 2) * count * sizeof(int));
  int* spare = position_memory.data<int>();
  Alternating<Key<T>> keys{key_memory.data<Key<T>>(), key_memory.data<Key<T>>() + count};
  Alternating<int> positions{request.ordering ? request.to.as<int>() : spare + count, spare};
  for_each(context, count, Encode<T>{request, keys.current, positions.current});
  radix_sort(context, keys, positions, count, 8 * sizeof(T));
  if (from.cols > 1) {
    Alternating<unsigned> columns{key_memory.data<unsigned>(), key_memory.data<unsigned>() + count};
    for_each(context, count,
             ColumnOf{positions.current, columns.current, static_cast<int>(from.rows)});
    radix_sort(context, columns, positions, count, bits_for(from.cols - 1));
  } else if (positions.current == request.to.data) {
    return;
  }
  for_each(context, count, Deliver<T>{request, positions.current});
}

void run(Context& context, const Request& request) {
  const View& from = request.from;
  with_type(from.type, [&](auto zero) {
    using T = decltype(zero);
    if (from.rows <= block_cells) {
      const int bits = bits_for(from.rows - 1);
      short_columns_kernel<T>
          <<<divide_up(from.cols, block_cells >> bits), block_cells / 2, 0, context.stream()>>>(
              request, bits);
      check(cudaGetLastError());
    } else if (merge_sort<T, 256>(context, request) || merge_sort<T, 1024>(context, request)) {
      return;
    } else if (from.cols == 1 && !request.ordering) {
      sort_vector<T>(context, request);
    } else {
      sort_by_position<T>(context, request);
    }
  });
}

}  // namespace

void CudaIndexer::sort(const View& from, bool decreasing, const View& to) {
  run(context_, {from, to, decreasing, false});
}

void CudaIndexer::order(const View& from, bool decreasing, const View& to) {
  run(context_, {from, to, decreasing, true});
}

}  // namespace fusemat::cuda
