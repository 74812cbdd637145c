#include "backend/host/tile.h"

#include <algorithm>

#include "backend/host/loops.h"
#include "common/dtype.h"
#include "common/operations.h"

namespace fusemat::host {
namespace {

// Calls visit(cell of the tile, place) for each cell.
template <class Visit>
void each_cell(const Tile& tile, const Strides& strides, const Visit& visit) {
  constexpr int least_height = 8;
  const Index step = strides.row_stride;
  // A loop of a few steps costs more to start than to run.
  if (tile.height < least_height && tile.width > tile.height) {
    const Index across = strides.col_stride;
    for (int row = 0, height = tile.height, width = tile.width; row < height; ++row) {
      const Index first = strides.at(tile.row + row, tile.col);
      for (int col = 0; col < width; ++col) visit(col * height + row, first + col * across);
    }
    return;
  }
  for (int col = 0, height = tile.height; col < tile.width; ++col) {
    const Index first = strides.at(tile.row, tile.col + col);
    const int top = col * height;
    if (step == 1) {
#pragma omp simd
      for (int row = 0; row < height; ++row) visit(top + row, first + row);
    } else if (step == 0) {
#pragma omp simd
      for (int row = 0; row < height; ++row) visit(top + row, first);
    } else {
      for (int row = 0; row < height; ++row) visit(top + row, first + row * step);
    }
  }
}

template <class T, class I>
void gather_run(Operand source, const void* rows, const void* cols, int count, T* out) {
  for (int i = 0; i < count; ++i) {
    out[i] = gather<T>(source, static_cast<const I*>(rows)[i], static_cast<const I*>(cols)[i]);
  }
}

}  // namespace

Index TileEvaluator::workspace_size(const Program& program) {
  const auto constants =
      std::count_if(program.code, program.code + program.length,
                    [](const Instruction& step) { return step.opcode == op_constant; });
  return (program.slot_count + constants) * tile_cells;
}

TileEvaluator::TileEvaluator(const Program& program, double* workspace)
    : program_(program), workspace_(workspace) {
  const Index cells = std::min<Index>(tile_cells, program.rows * program.cols);
  for (int i = 0; i < program.length; ++i) {
    const Instruction& step = program.code[i];
    if (step.opcode != op_constant) continue;
    with_type(step.result, [&](auto zero) {
      using T = decltype(zero);
      std::fill_n(reinterpret_cast<T*>(constant_run(step.entry())), cells,
                  from_word<T>(program.constants[step.entry()]));
    });
  }
}

double* TileEvaluator::constant_run(int entry) const {
  return workspace_ + static_cast<Index>(program_.slot_count + entry) * tile_cells;
}

const void* TileEvaluator::evaluate(const Tile& tile, void* wanted) {
  const void* value = nullptr;
  for (int i = 0; i < program_.length; ++i) {
    const Instruction& step = program_.code[i];
    const bool direct = wanted != nullptr && i + 1 == program_.length;
    value = execute(step, tile, direct ? wanted : workspace_ + Index(step.target) * tile_cells);
    slots_[step.target] = value;
  }
  return value;
}

// Returns where the values are: at `out`, unless they were already laid out somewhere.
const void* TileEvaluator::execute(const Instruction& step, const Tile& tile, void* out) {
  if (step.opcode == op_constant) return constant_run(step.entry());
  const void* arguments[ops::max_arity] = {};
  for (int k = 0; k < arity_of(step); ++k) arguments[k] = slots_[step.arguments[k]];
  if (step.opcode >= first_operation) {
    flags_ |= loop_for(step)(tile.cells(), out, arguments);
    return out;
  }
  const Operand& operand = program_.operands[step.entry()];
  if (step.opcode == op_load && tile.is_contiguous(operand.strides)) {
    return element(operand.data, step.result, operand.strides.at(tile.row, tile.col));
  }
  with_type(step.result, [&](auto zero) {
    using T = decltype(zero);
    T* values = static_cast<T*>(out);
    const T* source = static_cast<const T*>(operand.data);
    if (step.opcode == op_load) {
      each_cell(tile, operand.strides, [=](int cell, Index at) { values[cell] = source[at]; });
    } else if (step.opcode == op_position) {
      each_cell(tile, operand.strides,
                [=](int cell, Index at) { values[cell] = static_cast<T>(at); });
    } else if (step.type == DType::float64) {
      gather_run<T, double>(operand, arguments[0], arguments[1], tile.cells(), values);
    } else {
      gather_run<T, int>(operand, arguments[0], arguments[1], tile.cells(), values);
    }
  });
  return out;
}

void TileEvaluator::store(const Tile& tile) {
  const Strides& places = program_.output_strides;
  void* corner = element(program_.output, program_.output_type, places.at(tile.row, tile.col));
  const bool contiguous = tile.is_contiguous(places);
  const void* computed = evaluate(tile, contiguous ? corner : nullptr);
  if (contiguous && computed == corner) return;
  with_type(program_.output_type, [&](auto zero) {
    using T = decltype(zero);
    T* output = static_cast<T*>(program_.output);
    const T* values = static_cast<const T*>(computed);
    each_cell(tile, places, [=](int cell, Index at) { output[at] = values[cell]; });
  });
}

}  // namespace fusemat::host
