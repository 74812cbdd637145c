// The GPU kernel around a program. The precompiled interpreter and generated code differ only in
// their Evaluator, so they visit and add up cells in the same order and agree bit for bit.
//
// An Evaluator has:
//   unroll                       how many cells a thread loads before it computes any
//   mode(launch)                 constant in generated code, which then loses the other branches
//   load(program, row, col)      reads a cell's operands into its `Inputs`
//   compute(program, inputs, flags)
//   hurries                      if it unrolls: whether to try hurry() first
//   hurry(program, inputs, flags, doubt)   a quicker compute(), which is void if it sets `doubt`
//   place(program, row, col)     where a stored cell goes
#pragma once

#include "fusemat/program.h"

namespace fusemat {

constexpr int warp = 32;
constexpr int block_bits = 8;
constexpr int block_threads = 1 << block_bits;

// A block of (2^shift) x (block_threads / 2^shift) threads covers row_span x col_span cells.
struct Tiling {
  Index row_span, col_span;
  unsigned blocks_down, blocks_across;
  int shift;
  bool across;  // A thread's successive cells lie along a row, not down a column.
};

struct Launch {
  Tiling tiling;
  Flags* flags;           // One word for each flag, in host memory.
  unsigned* raised;       // On the card: for each flag, the last launch that raised it.
  unsigned epoch;         // This launch's number.
  Accumulator* partials;  // Null unless several blocks contribute to an output.
  Program program;
};

struct Mode {
  DType type;
  Sink sink;
  Reduction reduction;
  bool across;
  int shift;
};

#ifdef __CUDACC__

__device__ __forceinline__ double word_as_number(Word word, DType type) {
  if (type == DType::float64) return from_word<double>(word);
  if (type == DType::float32) return convert<double>(from_word<float>(word));
  return convert<double>(from_word<int>(word));
}

// Merges the totals of threads whose numbers differ in bits [low, high) into the lowest of them.
__device__ __forceinline__ void merge_in_block(Reduction reduction, Accumulator& total, int low,
                                               int high) {
  __shared__ Accumulator totals[block_threads];
  const unsigned thread = threadIdx.x;
  const unsigned member = (thread & ((1U << high) - 1)) >> low;
  for (int bit = high - 1; bit >= low; --bit) {
    const unsigned half = 1U << (bit - low);
    if (member >= half && member < 2 * half) totals[thread] = total;
    __syncthreads();
    if (member < half) reduction.merge(total, totals[thread + (1U << bit)]);
  }
}

// The values of a thread's cells. Those in doubt are loaded again, which keeps registers free.
template <class Evaluator, int count, class Reload>
__device__ __forceinline__ void hurry(const Program& program,
                                      const typename Evaluator::Inputs (&inputs)[count],
                                      Word (&values)[count], Flags& flags, const Reload& reload) {
  unsigned doubts = 0;
#pragma unroll
  for (int k = 0; k < count; ++k) {
    bool doubt = false;
    Flags raised = 0;
    values[k] = Evaluator::hurry(program, inputs[k], raised, doubt);
    doubts |= doubt ? 1U << k : 0;
    flags |= doubt ? 0 : raised;
  }
#pragma unroll 1
  for (; doubts != 0; doubts &= doubts - 1) {
    const int doubted = __ffs(static_cast<int>(doubts)) - 1;
    const Word value = Evaluator::compute(program, reload(doubted), flags);
#pragma unroll
    for (int k = 0; k < count; ++k) values[k] = k == doubted ? value : values[k];
  }
}

// Adds several doubles to a sum with one test for them all, unless one of them is unusual.
template <int count>
__device__ __forceinline__ bool add_ordinary(Mode mode, Accumulator& total,
                                             const Word (&values)[count]) {
  if (mode.sink == Sink::store || mode.type != DType::float64 || !mode.reduction.sums())
    return false;
  unsigned largest = 0;
#pragma unroll
  for (int k = 0; k < count; ++k)
    largest = max(largest, static_cast<unsigned>(values[k] >> 32) << 1);
  if (largest >= static_cast<unsigned>(to_word(huge_term) >> 31)) return false;
#pragma unroll
  for (int k = 0; k < count; ++k)
    add_exactly(total.value, total.error, from_word<double>(values[k]));
  return true;
}

// Calls visit(row, col, value) for each of this thread's cells in [row, bottom) x [col, right),
// or adds them to `total` itself.
template <class Evaluator, class Visit>
__device__ __forceinline__ void walk(const Launch& launch, Mode mode, Index row, Index col,
                                     Index bottom, Index right, Flags& flags, Accumulator& total,
                                     const Visit& visit) {
  constexpr int unroll = Evaluator::unroll;
  const bool across = mode.across;
  const int height = 1 << mode.shift;
  const int width = block_threads >> mode.shift;
  const int step_bits = across ? block_bits - mode.shift : mode.shift;
  const int step = 1 << step_bits;
  const Index start = across ? col : row;
  const auto count = static_cast<int>(((across ? right : bottom) - start + step - 1) >> step_bits);
  // A reduction's last group steps back over cells that it has had, since one at a time is slow.
  const bool steps_back = mode.sink != Sink::store && count >= unroll;
  for (Index line = across ? row : col; line < (across ? bottom : right);
       line += across ? height : width) {
    const auto load = [&](Index at) {
      return Evaluator::load(launch.program, across ? line : at, across ? at : line);
    };
    const auto finish = [&](Index at, Word value) {
      visit(across ? line : at, across ? at : line, value);
    };
    int done = 0;
    if constexpr (unroll > 1) {
#pragma unroll 1
      for (; done < (steps_back ? count : count - (unroll - 1)); done += unroll) {
        const int had = mode.sink != Sink::store ? max(0, done + unroll - count) : 0;
        const Index at = start + Index(done - had) * step;
        typename Evaluator::Inputs inputs[unroll];
#pragma unroll
        for (int k = 0; k < unroll; ++k) inputs[k] = load(at + k * step);
        Word values[unroll];
        if constexpr (Evaluator::hurries) {
          hurry<Evaluator>(launch.program, inputs, values, flags,
                           [&](int k) { return load(at + k * step); });
          if (had == 0 && add_ordinary(mode, total, values)) continue;
        }
#pragma unroll
        for (int k = 0; k < unroll; ++k) {
          if (!Evaluator::hurries) values[k] = Evaluator::compute(launch.program, inputs[k], flags);
          if (k >= had) finish(at + k * step, values[k]);
        }
      }
    }
#pragma unroll 1
    for (Index at = start + Index(done) * step; done < count; ++done, at += step)
      finish(at, Evaluator::compute(launch.program, load(at), flags));
  }
}

template <class Evaluator>
__device__ __forceinline__ void run_program(const Launch& launch) {
  const Program& program = launch.program;
  const Tiling& tiling = launch.tiling;
  const Mode mode = Evaluator::mode(launch);
  const unsigned block_across = blockIdx.x / tiling.blocks_down;
  const unsigned block_down = blockIdx.x - block_across * tiling.blocks_down;
  const unsigned thread_down = threadIdx.x & ((1U << mode.shift) - 1);
  const unsigned thread_across = threadIdx.x >> mode.shift;
  const Index top = block_down * tiling.row_span;
  const Index left = block_across * tiling.col_span;
  const Index first_row = top + thread_down;
  const Index first_col = left + thread_across;

  Flags flags = 0;
  Accumulator total = mode.reduction.start();
  walk<Evaluator>(
      launch, mode, first_row, first_col, min(top + tiling.row_span, program.rows),
      min(left + tiling.col_span, program.cols), flags, total,
      [&](Index row, Index col, Word value) {
        if (mode.sink != Sink::store) {
          const Index position = mode.sink == Sink::each_row      ? col
                                 : mode.sink == Sink::each_column ? row
                                                                  : row + col * program.rows;
          if (mode.type == DType::float64)
            mode.reduction.add(total, from_word<double>(value), position);
          if (mode.type == DType::float32)
            mode.reduction.add(total, from_word<float>(value), position);
          if (!is_real(mode.type)) mode.reduction.add(total, from_word<int>(value), position);
        } else if (mode.type == DType::float64) {
          static_cast<Word*>(program.output)[Evaluator::place(program, row, col)] = value;
        } else {
          static_cast<unsigned*>(program.output)[Evaluator::place(program, row, col)] =
              static_cast<unsigned>(value);
        }
      });

  // The flags are across the bus, so only the first thread to raise one writes it.
  for (int bit = 0; flags != 0 && bit < flag_count; ++bit) {
    if ((flags >> bit & 1) != 0 && __ldcg(launch.raised + bit) != launch.epoch &&
        atomicExch(launch.raised + bit, launch.epoch) != launch.epoch) {
      launch.flags[bit] = 1;
    }
  }
  if (mode.sink == Sink::store) return;

  const bool by_row = mode.sink == Sink::each_row;
  const bool by_column = mode.sink == Sink::each_column;
  merge_in_block(mode.reduction, total, by_row ? mode.shift : 0,
                 by_column ? mode.shift : block_bits);
  const Index outputs = by_row ? program.rows : by_column ? program.cols : 1;
  const Index output = by_row ? first_row : by_column ? first_col : 0;
  const bool leads = (by_row || thread_down == 0) && (by_column || thread_across == 0);
  if (!leads || output >= outputs) return;
  if (launch.partials == nullptr) {
    write_number(program.output, program.output_type, output,
                 mode.reduction.finish(total, program.reduced_count()));
  } else {
    launch.partials[output + outputs * (by_row      ? block_across
                                        : by_column ? block_down
                                                    : blockIdx.x)] = total;
  }
}

#endif

}  // namespace fusemat
