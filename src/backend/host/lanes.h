// Many running totals side by side, so that a reduction of any shape uses vector instructions.
#pragma once

#include "backend/host/tile.h"
#include "backend/view.h"

namespace fusemat::host {

// At step t, lane i takes values[t * jump + i * stride]. That element's position in its reduction
// is `position + t`. If the lanes are parts of one reduction it is `position + t * jump + i`, and
// they keep it without the i.
struct Deal {
  const void* values;
  int lanes, stride;
  int steps, jump;
  Index position;
  bool one_reduction;
};

// For each lane a sum and its error, or the best value and its position.
struct Running {
  alignas(32) double values[tile_cells];
  alignas(32) double details[tile_cells];
  // Beside a sum of squares, the sum of the terms.
  alignas(32) double drifts[tile_cells];
};

class Lanes {
 public:
  // A run is dealt to this many lanes.
  static constexpr int for_runs = 8;

  Lanes(Reduction reduction, DType type) : reduction_(reduction), type_(type) {}

  void start(int count);
  void add(const Deal& deal);
  // Consecutive elements of one reduction.
  void add_run(const void* values, int count, Index position);

  void totals(Accumulator* out, Index stride) const;
  Accumulator merged() const;
  // Writes each lane's result for `terms` elements.
  void finish(Index terms, void* output, DType type) const;

 private:
  // `reduction` is this one, as a constant where the caller has it.
  FUSEMAT_INLINE Accumulator total(int lane, Reduction reduction) const;

  Reduction reduction_;
  DType type_;
  int count_ = 0;
  Running running_;
  // Missing and huge terms, and all those of a product.
  bool has_others_ = false;
  Accumulator others_[tile_cells];
};

}  // namespace fusemat::host
