// A fused computation as plain data, which a GPU can take as a kernel argument.
#pragma once

#include "fusemat/reducers.h"
#include "fusemat/scalar.h"

namespace fusemat {

// What an instruction does. Codes from first_operation on are rows of the operation table.
enum Opcode : unsigned char { op_load, op_constant, op_position, op_gather, first_operation };

struct Instruction {
  unsigned char opcode;
  DType type;    // Of the arguments.
  DType result;  // Of the value written to slot `target`, which is never one of the arguments.
  unsigned char target;
  // Slots. A constant names its entry in the last one, and a load, position or gather its operand.
  unsigned char arguments[4];

  FUSEMAT_INLINE int entry() const { return arguments[3]; }
};

// Places cell (row, col) of a domain in a vector.
struct Strides {
  Index offset, row_stride, col_stride;

  FUSEMAT_INLINE Index at(Index row, Index col) const {
    return offset + row * row_stride + col * col_stride;
  }
};

// A position has no data. For a gather, the two strides hold the source's rows and columns.
struct Operand {
  const void* data;
  Strides strides;
};

// Element (row, col), counted from 1, of a gather's source. NA when it is not there.
template <class T, class I>
FUSEMAT_INLINE T gather(const Operand& source, I row, I col) {
  const Index rows = source.strides.row_stride;
  const Index cols = source.strides.col_stride;
  if (!(row >= 1 && row < rows + 1 && col >= 1 && col < cols + 1)) return na<T>();
  const Index at = static_cast<Index>(row) - 1 + (static_cast<Index>(col) - 1) * rows;
  return static_cast<const T*>(source.data)[at];
}

// What becomes of the cells' values: they are stored, or reduced to one per row, column or domain.
enum class Sink : unsigned char { store, each_row, each_column, whole };

constexpr int max_instructions = 96;
constexpr int max_operands = 24;
constexpr int max_constants = 40;
constexpr int max_slots = 32;

// Evaluates `code` at every cell of a rows x cols domain. The last instruction gives the value.
struct Program {
  Index rows, cols;
  Sink sink;
  Reduction reduction;
  DType output_type;  // A store's is the value's type.
  void* output;
  Strides output_strides;  // Reductions write densely.
  int length, operand_count, slot_count;
  Operand operands[max_operands];
  Word constants[max_constants];
  Instruction code[max_instructions];

  FUSEMAT_INLINE DType value_type() const { return code[length - 1].result; }
  FUSEMAT_INLINE Index output_count() const {
    return sink == Sink::each_row ? rows : sink == Sink::each_column ? cols : 1;
  }
  // The number of cells that go into each output of a reduction.
  FUSEMAT_INLINE Index reduced_count() const {
    return sink == Sink::each_row ? cols : sink == Sink::each_column ? rows : rows * cols;
  }
};

// Element `at` of untyped storage, as a double.
FUSEMAT_INLINE double read_number(const void* data, DType type, Index at) {
  if (type == DType::float64) return static_cast<const double*>(data)[at];
  if (type == DType::float32) return convert<double>(static_cast<const float*>(data)[at]);
  return convert<double>(static_cast<const int*>(data)[at]);
}

FUSEMAT_INLINE void write_number(void* data, DType type, Index at, double x) {
  if (type == DType::float64) {
    static_cast<double*>(data)[at] = x;
  } else if (type == DType::float32) {
    static_cast<float*>(data)[at] = convert<float>(x);
  } else {
    static_cast<int*>(data)[at] = convert<int>(x);
  }
}

}  // namespace fusemat
