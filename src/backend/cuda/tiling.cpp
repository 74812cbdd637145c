#include "backend/cuda/tiling.h"

#include <algorithm>

#include "common/dtype.h"
#include "common/operations.h"

namespace fusemat::cuda {
namespace {

constexpr int warp_bits = 5;
// A reduction wants up to this many blocks per processor, if each thread still gets least_run
// cells. Whether a processor holds 2, 3, 4, 6 or 8 of them at once, the last wave is then nearly
// full.
constexpr Index blocks_per_processor = 24;
constexpr Index least_run = 16;

int bits_to_cover(Index count) {
  int bits = 0;
  while ((Index(1) << bits) < count) ++bits;
  return bits;
}

int choose_shift(const Program& program) {
  const int covering = bits_to_cover(program.rows);
  if (program.cols == 1) return block_bits;
  // An 8 x 4 warp uses whole 32-byte sectors in both directions.
  int shift = has_transposed_operand(program) ? 3 : program.rows >= 8192 ? block_bits : warp_bits;
  // Merging threads costs more than adding cells, so short columns get few threads each.
  if (program.sink == Sink::each_column)
    shift = std::clamp(covering - 5, std::clamp(covering - 3, 0, 2), shift);
  if (program.sink == Sink::each_row && program.cols >= 256) shift = std::min(shift, warp_bits + 1);
  // With few columns, threads that stand side by side would have nothing to do.
  return std::max(std::min(shift, covering), block_bits - bits_to_cover(program.cols));
}

// The span that cuts `extent` into at most `parts`, in whole rounds of a block's `threads`.
Index span_for(Index extent, Index parts, Index threads) {
  return std::max(round_up(divide_up(extent, std::max<Index>(parts, 1)), threads * least_run / 2),
                  threads * least_run);
}

}  // namespace

Tiling choose_tiling(const Program& program, int processors) {
  const Index rows = program.rows;
  const Index cols = program.cols;
  const int shift = choose_shift(program);
  const Index height = Index(1) << shift;
  const Index width = block_threads >> shift;
  const Index wanted = blocks_per_processor * processors;
  const Index run = size_of(program.value_type()) == 8 ? 4 : 8;
  Tiling tiling{height, width, 0, 0, shift, rows < run * height && cols > width};

  if (program.sink == Sink::store) {
    // A small domain is spread over more blocks, a cell to a thread.
    if (rows * cols >= Index(processors) * block_threads * run)
      (tiling.across ? tiling.col_span : tiling.row_span) *= run;
  } else if (program.sink == Sink::each_row) {
    tiling.across = true;
    tiling.col_span = span_for(cols, wanted / divide_up(rows, height), width);
  } else {
    if (program.sink == Sink::each_column) tiling.across = false;
    tiling.row_span = span_for(rows, wanted / divide_up(cols, width), height);
    if (program.sink == Sink::whole) {
      const Index parts = std::max<Index>(1, wanted / divide_up(rows, tiling.row_span));
      tiling.col_span =
          tiling.across ? span_for(cols, parts, width) : round_up(divide_up(cols, parts), width);
    }
  }
  tiling.blocks_down = divide_up(rows, tiling.row_span);
  tiling.blocks_across = divide_up(cols, tiling.col_span);
  return tiling;
}

Index parts_of(const Program& program, const Tiling& tiling) {
  switch (program.sink) {
    case Sink::store: return 1;
    case Sink::each_row: return tiling.blocks_across;
    case Sink::each_column: return tiling.blocks_down;
    default: return Index(tiling.blocks_down) * tiling.blocks_across;
  }
}

}  // namespace fusemat::cuda
