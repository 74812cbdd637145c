#include "backend/cuda/codegen.h"

#include <algorithm>
#include <sstream>

#include "common/dtype.h"
#include "common/error.h"
#include "common/operations.h"

namespace fusemat::cuda {
namespace {

// Row strides of 0 and 1, and column strides of 0, are written into the code.
char pattern_of(const Strides& strides) {
  const int down = strides.row_stride == 0 ? 0 : strides.row_stride == 1 ? 1 : 2;
  return static_cast<char>(2 * down + (strides.col_stride != 0 ? 1 : 0));
}

std::string place_of(const Strides& strides, const std::string& name) {
  const char pattern = pattern_of(strides);
  std::string place = name + ".offset";
  if (pattern % 2 == 1) place += " + col * " + name + ".col_stride";
  if (pattern / 2 == 1) place += " + row";
  if (pattern / 2 == 2) place += " + row * " + name + ".row_stride";
  return place;
}

bool has_place(const Instruction& step) {
  return step.opcode == op_load || step.opcode == op_position;
}

// The usual block shape is written into the code too, which makes a thread's steps constants.
bool full_height(const Launch& launch) { return launch.tiling.shift == block_bits; }

const char* c_type(DType type) { return is_real(type) ? name_of(type) : "int"; }

struct Tuning {
  int unroll;
  int least_blocks;  // On a processor at once, which limits the registers.
};

// Enough loads in flight to cover the memory's latency, unless registers or code size forbid it.
Tuning tuning_for(const Launch& launch) {
  const Program& program = launch.program;
  int bytes = 0;
  bool flat = full_height(launch) && (program.sink == Sink::store || program.reduction.sums());
  for (int i = 0; i < program.length; ++i) {
    const Instruction& step = program.code[i];
    if (step.opcode == op_load) bytes += size_of(step.result);
    if (has_place(step)) flat &= pattern_of(program.operands[step.entry()].strides) == 2;
  }
  const int cost = cost_of(program);
  if (cost > 2 * ops::iterative || bytes > 64) return {1, 1};
  if (cost > ops::iterative / 2 || bytes > 32) return {2, 1};
  // A short program on two vectors of doubles fits 32 registers, and gains 3% from a full
  // processor.
  if (flat && bytes == 16 && cost < 2 * ops::transcendental) return {2, 8};
  const bool long_run = program.sink != Sink::store || size_of(program.value_type()) == 4;
  return {long_run && bytes <= 8 && cost < ops::transcendental ? 8 : 4, 1};
}

// The expression for an instruction. `holders` says which one last wrote each slot.
std::string expression_of(const Instruction& step, int number, const int* holders) {
  if (has_place(step)) return text("in.v", number);
  if (step.opcode == op_constant) {
    return text("from_word<", c_type(step.result), ">(p.constants[", step.entry(), "])");
  }
  std::string call = step.opcode == op_gather
                         ? text("gather<", c_type(step.result), ">(p.operands[", step.entry(), "]")
                         : text("ops::evaluate<ops::", info(op_of(step)).functor, ">(flags");
  for (int k = 0; k < arity_of(step); ++k) call += text(", v", holders[step.arguments[k]]);
  return call + ")";
}

}  // namespace

int cost_of(const Program& program) {
  int cost = 0;
  for (int i = 0; i < program.length; ++i) {
    if (program.code[i].opcode >= first_operation) cost += info(op_of(program.code[i])).cost;
  }
  return cost;
}

std::string signature_of(const Launch& launch) {
  const Program& program = launch.program;
  std::string signature{static_cast<char>(program.length),
                        static_cast<char>(program.sink),
                        static_cast<char>(program.reduction.reducer),
                        static_cast<char>(program.reduction.na_rm),
                        static_cast<char>(launch.tiling.across),
                        static_cast<char>(full_height(launch)),
                        pattern_of(program.output_strides)};
  if (getenv("UNR")) signature += getenv("UNR");  // TUNE
  signature.append(reinterpret_cast<const char*>(program.code),
                   program.length * sizeof(Instruction));
  for (int i = 0; i < program.length; ++i) {
    if (has_place(program.code[i]))
      signature += pattern_of(program.operands[program.code[i].entry()].strides);
  }
  return signature;
}

std::string source_of(const Launch& launch) {
  const Program& program = launch.program;
  std::ostringstream fields;
  std::ostringstream loads;
  std::ostringstream steps;
  const Tuning tuning = tuning_for(launch);
  int holders[max_slots] = {};
  for (int i = 0; i < program.length; ++i) {
    const Instruction& step = program.code[i];
    const char* type = c_type(step.result);
    if (has_place(step)) {
      const std::string operand = text("p.operands[", step.entry(), "]");
      const std::string place =
          place_of(program.operands[step.entry()].strides, operand + ".strides");
      fields << " " << type << " v" << i << ";";
      loads << "    in.v" << i << " = "
            << (step.opcode == op_load
                    ? text("static_cast<const ", type, "*>(", operand, ".data)[", place, "]")
                    : place)
            << ";\n";
    }
    steps << "    const " << type << " v" << i << " = " << expression_of(step, i, holders) << ";\n";
    holders[step.target] = i;
  }
  return text(
      "#include \"fusemat/ops.h\"\n#include \"fusemat/skeleton.h\"\nusing namespace fusemat;\n",
      "struct Generated {\n", "  static constexpr int unroll = ", tuning.unroll, ";\n",
      "  struct Inputs {", fields.str(), " };\n",
      "  FUSEMAT_INLINE static Mode mode(const Launch& launch) {\n", "    return {DType(",
      static_cast<int>(program.value_type()), "), Sink(", static_cast<int>(program.sink),
      "), {Reducer(", static_cast<int>(program.reduction.reducer), "), ", program.reduction.na_rm,
      "}, ", launch.tiling.across, ", ", full_height(launch) ? "block_bits" : "launch.tiling.shift",
      "};\n  }\n",
      "  FUSEMAT_INLINE static Inputs load(const Program& p, Index row, Index col) {\n",
      "    Inputs in;\n", loads.str(), "    return in;\n  }\n",
      "  FUSEMAT_INLINE static Word compute(const Program& p, const Inputs& in, Flags& flags) {\n",
      steps.str(), "    return to_word(v", program.length - 1, ");\n  }\n",
      "  FUSEMAT_INLINE static Index place(const Program& p, Index row, Index col) {\n",
      "    return ", place_of(program.output_strides, "p.output_strides"), ";\n  }\n};\n",
      "extern \"C\" __global__ void __launch_bounds__(block_threads",
      tuning.least_blocks > 1 ? text(", ", tuning.least_blocks) : "", ")\n", kernel_name,
      "(const __grid_constant__ Launch launch) { run_program<Generated>(launch); }\n");
}

}  // namespace fusemat::cuda
