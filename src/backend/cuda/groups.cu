// Grouped reductions without floating-point atomics. A few groups are totalled in shared memory.
// For more, the rows are sorted by group, and each thread
// takes a run of them. It finishes the groups that lie inside its run, and passes its first and
// last on to the next level, which is many times shorter.
#include <algorithm>

#include "backend/cuda/for_each.cuh"
#include "backend/cuda/indexer.h"
#include "backend/cuda/kernels.h"
#include "backend/cuda/radix.h"

namespace fusemat::cuda {
namespace {

constexpr int run = 32;
constexpr int batch = 8;

// Entries sorted by group, counted from 0. Those of no group come last.
struct Level {
  Index count;
  unsigned* groups;
  Accumulator* totals;  // count x cols, or null on the first level.
};

struct Task {
  View x;
  const int* rows;
  Reduction reduction;
  View to;
};

// The first level's entries are rows of x. The last has no `next`.
template <bool first_level>
__global__ void __launch_bounds__(block_threads)
    level_kernel(Task task, Level level, Level next, unsigned blocks_per_column) {
  const Index col = blockIdx.x / blocks_per_column;
  const Index number = Index(blockIdx.x % blocks_per_column) * block_threads + threadIdx.x;
  const Index end = min(level.count, (number + 1) * run);
  if (number * run >= end) return;
  const Reduction reduction = task.reduction;
  Accumulator total = reduction.start();
  unsigned group = level.groups[number * run];
  bool leading = true;

  const auto pass_on = [&](int side) {
    next.totals[2 * number + side + col * next.count] = total;
    if (col == 0) next.groups[2 * number + side] = group;
  };
  const auto close = [&] {
    if (leading && next.count > 0) {
      pass_on(0);
    } else if (group < task.to.rows) {
      write_number(task.to.data, task.to.type, group + col * task.to.rows,
                   reduction.finish(total, 0));
    }
    leading = false;
    total = reduction.start();
  };

  for (Index first = number * run; first < end; first += batch) {
    [[maybe_unused]] double values[batch];
    if constexpr (first_level) {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        values[k] = read_number(task.x.data, task.x.type,
                                task.rows[min(first + k, end - 1)] + col * task.x.ld);
      }
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (first + k >= end) break;
      if (level.groups[first + k] != group) close();
      group = level.groups[first + k];
      if constexpr (first_level) {
        reduction.add(total, values[k], task.rows[first + k]);
        if (reduction.sums())
          --total.count;  // So that a mean of "0 terms" divides by the group's size.
      } else {
        reduction.merge(total, level.totals[first + k + col * level.count]);
      }
    }
  }
  if (leading || next.count == 0) close();
  if (next.count > 0) pass_on(1);
}

struct Number {
  const int* group;
  Index groups;
  unsigned* keys;
  int* rows;
  __device__ void operator()(Index i) const {
    const Index offset = offset_of(group[i], groups);
    keys[i] = static_cast<unsigned>(offset < 0 ? groups : offset);
    rows[i] = static_cast<int>(i);
  }
};

constexpr int table_size = 128;

constexpr int sum_columns = 4;
using SumTables = double2[block_threads / warp][sum_columns][table_size];
constexpr Index unfinished = -1;

// The lane's entry in a table, and how many lanes before it want the same one. -1 if it wants none.
struct Turn {
  int entry, wait, rivals;

  __device__ Turn(int number, int groups) {
    const int lane = threadIdx.x % warp;
    const bool wanted = number >= 1 && number <= groups;
    entry = wanted ? number - 1 + lane % min(warp, table_size / groups) * groups : -1 - lane;
    const unsigned same = __match_any_sync(~0U, entry);
    wait = wanted ? __popc(same & ((1U << lane) - 1)) : -1;
    rivals = __popc(same);
  }
};

// table_kernel for sums of ordinary doubles, several columns to a turn. It marks the parts that
// hold other terms as unfinished.
__global__ void __launch_bounds__(block_threads)
    sum_table_kernel(View x, const int* __restrict__ group, int groups, unsigned parts,
                     Accumulator* partials) {
  extern __shared__ SumTables sum_tables[];
  const Index first_col = Index(blockIdx.x / parts) * sum_columns;
  const int cols = static_cast<int>(min(x.cols - first_col, Index(sum_columns)));
  const unsigned part = blockIdx.x % parts;
  const int lane = threadIdx.x % warp;
  auto& table = sum_tables[0][threadIdx.x / warp];
  for (int i = lane; i < sum_columns * table_size; i += warp)
    table[i / table_size][i % table_size] = {0, 0};
  __syncwarp();

  constexpr int rows = 4;
  const double* columns = static_cast<const double*>(x.data) + first_col * x.ld;
  const Index step = Index(parts) * block_threads;
  bool ordinary = true;
  for (Index first = Index(part) * block_threads + threadIdx.x; first - lane < x.rows;
       first += rows * step) {
    double values[rows][sum_columns];
    int numbers[rows];
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      const Index row = first + k * step;
      numbers[k] = row < x.rows ? group[row] : 0;
#pragma unroll
      for (int j = 0; j < sum_columns; ++j)
        values[k][j] = row < x.rows && j < cols ? columns[row + j * x.ld] : 0;
    }
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      for (Turn turn(numbers[k], groups); __any_sync(~0U, turn.wait >= 0); --turn.wait) {
        if (turn.wait == 0) {
#pragma unroll
          for (int j = 0; j < sum_columns; ++j) {
            double2 sum = table[j][turn.entry];
            ordinary &= fabs(values[k][j]) < huge_term;
            add_exactly(sum.x, sum.y, values[k][j]);
            table[j][turn.entry] = sum;
          }
        }
        __syncwarp();
      }
    }
  }
  const bool finished = __syncthreads_and(ordinary) != 0;
  for (int i = threadIdx.x; i < cols * groups; i += block_threads) {
    Accumulator total{0, 0, 0, finished ? 0 : unfinished};
    for (const auto& own : sum_tables[0]) {
      for (int copy = 0; copy < min(warp, table_size / groups); ++copy) {
        const double2 sum = own[i / groups][i % groups + copy * groups];
        Reduction{Reducer::sum, false}.merge(total, {sum.x, sum.y, 0, 0});
      }
    }
    partials[i + groups * (first_col + x.cols * part)] = total;
  }
}

// Each warp has a table of totals, which holds several copies of very few groups. Lanes that want
// the same entry take turns in their own order.
__global__ void __launch_bounds__(block_threads)
    table_kernel(View x, const int* __restrict__ group, int groups, Reduction reduction,
                 unsigned parts, bool finishing, Accumulator* partials) {
  __shared__ Accumulator tables[block_threads / warp][table_size];
  const Index col = blockIdx.x / parts;
  const unsigned part = blockIdx.x % parts;
  if (finishing && partials[groups * (col + x.cols * part)].count != unfinished) return;
  const int lane = threadIdx.x % warp;
  const int copies = min(warp, table_size / groups);
  Accumulator* table = tables[threadIdx.x / warp];
  for (int i = lane; i < table_size; i += warp) table[i] = reduction.start();
  __syncwarp();

  const Index step = Index(parts) * block_threads;
  for (Index first = Index(part) * block_threads + threadIdx.x; first - lane < x.rows;
       first += batch * step) {
    double values[batch];
    int numbers[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const Index row = first + k * step;
      numbers[k] = row < x.rows ? group[row] : 0;
      values[k] = read_number(x.data, x.type, min(row, x.rows - 1) + col * x.ld);
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      Turn turn(numbers[k], groups);
      // So that a mean of "0 terms" divides by the group's size.
      if (turn.wait == 0 && reduction.reducer == Reducer::mean)
        table[turn.entry].count -= turn.rivals;
      for (; __any_sync(~0U, turn.wait >= 0); --turn.wait) {
        if (turn.wait == 0) reduction.add(table[turn.entry], values[k], first + k * step);
        __syncwarp();
      }
    }
  }
  __syncthreads();
  if (threadIdx.x >= groups) return;
  Accumulator total = reduction.start();
  for (const auto& own : tables) {
    for (int copy = 0; copy < copies; ++copy)
      reduction.merge(total, own[threadIdx.x + copy * groups]);
  }
  partials[threadIdx.x + groups * (col + x.cols * part)] = total;
}

void reduce_few_groups(Context& context, const View& x, const View& group, Reduction reduction,
                       const View& to) {
  const Index wanted = 24 * Index(context.properties().processors);
  const Index parts =
      std::clamp<Index>(wanted / x.cols, 1, divide_up(x.rows, block_threads * batch));
  const Buffer partials = context.scratch(to.size() * parts * sizeof(Accumulator));
  const auto groups = static_cast<int>(to.rows);
  const bool sums =
      reduction.reducer == Reducer::sum && x.type == DType::float64 && x.cols >= sum_columns;
  if (sums) {
    check(cudaFuncSetAttribute(sum_table_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               sizeof(SumTables)));
    sum_table_kernel<<<parts * divide_up(x.cols, sum_columns), block_threads, sizeof(SumTables),
                       context.stream()>>>(x, group.as<int>(), groups, parts,
                                           partials.data<Accumulator>());
  }
  table_kernel<<<parts * x.cols, block_threads, 0, context.stream()>>>(
      x, group.as<int>(), groups, reduction, parts, sums, partials.data<Accumulator>());
  check(cudaGetLastError());
  merge_partials(context, partials.data<Accumulator>(), parts, reduction, 0, to);
}

constexpr int shared_bins = 8192;

// Few bins are counted in shared memory first, since the threads would queue for them.
__global__ void __launch_bounds__(block_threads)
    tabulate_kernel(const int* __restrict__ bins, Index count, int* counts, int size) {
  extern __shared__ int local[];
  const bool shared = size <= shared_bins;
  for (int i = threadIdx.x; shared && i < size; i += block_threads) local[i] = 0;
  __syncthreads();
  const Index step = Index(gridDim.x) * block_threads;
  for (Index first = Index(blockIdx.x) * block_threads + threadIdx.x; first < count;
       first += batch * step) {
    int values[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k)
      values[k] = first + k * step < count ? bins[first + k * step] : 0;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (values[k] < 1 || values[k] > size) continue;
      if (shared) {
        atomicAdd(local + values[k] - 1, 1);
      } else {
        atomicAdd(counts + values[k] - 1, 1);
      }
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; shared && i < size; i += block_threads) {
    if (local[i] != 0) atomicAdd(counts + i, local[i]);
  }
}

}  // namespace

void CudaIndexer::reduce_groups(const View& x, const View& group, Reduction reduction,
                                const View& to) {
  // Short columns would spend their time on the tables.
  if (to.rows <= table_size && x.rows >= 512)
    return reduce_few_groups(context_, x, group, reduction, to);
  const Index count = x.rows;
  const Buffer memory = context_.scratch(4 * count * sizeof(int));
  Alternating<unsigned> keys{memory.data<unsigned>(), memory.data<unsigned>() + count};
  Alternating<int> rows{memory.data<int>() + 2 * count, memory.data<int>() + 3 * count};
  for_each(context_, count, Number{group.as<int>(), to.rows, keys.current, rows.current});
  radix_sort(context_, keys, rows, count, bits_for(to.rows));

  const Task task{x, rows.current, reduction, to};
  Buffer held;
  for (Level level{count, keys.current, nullptr}; level.count > 0;) {
    const Index threads = divide_up(level.count, run);
    const Index passed = threads > 1 ? 2 * threads : 0;
    Buffer totals = context_.scratch(passed * x.cols * sizeof(Accumulator));
    // The next level is shorter, so its groups fit in the spare keys.
    const Level next{passed, keys.spare, totals.data<Accumulator>()};
    const auto blocks = static_cast<unsigned>(divide_up(threads, block_threads));
    const auto kernel = level.totals == nullptr ? level_kernel<true> : level_kernel<false>;
    kernel<<<blocks * x.cols, block_threads, 0, context_.stream()>>>(task, level, next, blocks);
    check(cudaGetLastError());
    std::swap(keys.current, keys.spare);
    held = std::move(totals);
    level = next;
  }
}

void CudaIndexer::tabulate(const View& bins, const View& counts) {
  const auto size = static_cast<int>(counts.size());
  const Index blocks = std::min<Index>(divide_up(bins.size(), block_threads * batch),
                                       6 * Index(context_.properties().processors));
  tabulate_kernel<<<blocks, block_threads, size <= shared_bins ? size * sizeof(int) : 0,
                    context_.stream()>>>(bins.as<int>(), bins.size(), counts.as<int>(), size);
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
