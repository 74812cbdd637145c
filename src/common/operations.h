// The operation table as run-time data.
#pragma once

#include <cstdlib>
#include <string_view>

#include "fusemat/ops.h"
#include "fusemat/program.h"

namespace fusemat {

enum class Op : unsigned char {
#define FUSEMAT_ROW(Functor, name) Functor,
  FUSEMAT_OPERATIONS(FUSEMAT_ROW)
#undef FUSEMAT_ROW
};

struct OpInfo {
  std::string_view name;
  std::string_view functor;
  int arity;
  ops::Promote promote;
  ops::Yield yield;
  int cost;
  bool spreads_nan;
};

inline constexpr OpInfo operation_table[] = {
#define FUSEMAT_ROW(Functor, name) \
  {name,                           \
   #Functor,                       \
   ops::Functor::arity,            \
   ops::Functor::promote,          \
   ops::Functor::yield,            \
   ops::Functor::cost,             \
   ops::Functor::spreads_nan},
    FUSEMAT_OPERATIONS(FUSEMAT_ROW)
#undef FUSEMAT_ROW
};

constexpr const OpInfo& info(Op op) { return operation_table[static_cast<int>(op)]; }
constexpr unsigned char opcode_of(Op op) { return first_operation + static_cast<int>(op); }
constexpr Op op_of(const Instruction& step) {
  return static_cast<Op>(step.opcode - first_operation);
}

// How many slots an instruction reads.
constexpr int arity_of(const Instruction& step) {
  if (step.opcode >= first_operation) return info(op_of(step)).arity;
  return step.opcode == op_gather ? 2 : 0;
}

// Whether the output or an operand has its neighbours in memory along the domain's rows.
inline bool has_transposed_operand(const Program& program) {
  const auto across = [](const Strides& strides) {
    return std::abs(strides.row_stride) > 1 && std::abs(strides.col_stride) == 1;
  };
  for (int i = 0; i < program.length; ++i) {
    const Instruction& step = program.code[i];
    if (step.opcode == op_load && across(program.operands[step.entry()].strides)) return true;
  }
  return across(program.output_strides);
}

}  // namespace fusemat
