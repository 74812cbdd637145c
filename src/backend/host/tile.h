// Evaluates a program on one tile of its domain, an instruction at a time, inside the L1 cache.
#pragma once

#include "fusemat/program.h"

namespace fusemat::host {

constexpr int tile_cells = 512;

struct Tile {
  Index row, col;
  int height, width;

  int cells() const { return height * width; }
  bool is_contiguous(const Strides& strides) const {
    return (height == 1 || strides.row_stride == 1) && (width == 1 || strides.col_stride == height);
  }
};

// One thread's working state.
class TileEvaluator {
 public:
  // The number of doubles that `workspace` must hold.
  static Index workspace_size(const Program& program);
  TileEvaluator(const Program& program, double* workspace);

  // The tile's values, column by column, valid until the next call. They may have been written
  // to `wanted`, if that is given.
  const void* evaluate(const Tile& tile, void* wanted = nullptr);
  void store(const Tile& tile);
  Flags flags() const { return flags_; }

 private:
  const void* execute(const Instruction& step, const Tile& tile, void* out);
  double* constant_run(int entry) const;

  const Program& program_;
  double* workspace_;
  const void* slots_[max_slots] = {};
  Flags flags_ = 0;
};

}  // namespace fusemat::host
