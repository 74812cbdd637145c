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

// The block shapes of long columns are written into the code too, which makes a thread's steps
// constants. -1 for the others.
int fixed_shift(const Launch& launch) {
  const int shift = launch.tiling.shift;
  return shift == block_bits || (launch.program.sink == Sink::each_row && shift == 6) ? shift : -1;
}

bool reduces_few(const Program& program) {
  return program.sink != Sink::store && program.reduced_count() < 8;
}

bool reduces_long_rows(const Program& program) {
  return program.sink == Sink::each_row && program.cols >= 4096;
}

const char* c_type(DType type) { return is_real(type) ? name_of(type) : "int"; }

struct Tuning {
  int unroll;
  int least_blocks;  // On a processor at once, which limits the registers.
};

// Enough loads in flight to cover the memory's latency, unless registers or code size forbid it.
Tuning tuning_for(const Launch& launch) {
  const Program& program = launch.program;
  int bytes = 0;
  int streamed = 0;  // Of those, the ones that no other row or column reads.
  bool flat = fixed_shift(launch) == block_bits &&
              (program.sink == Sink::store || program.reduction.sums());
  for (int i = 0; i < program.length; ++i) {
    const Instruction& step = program.code[i];
    if (!has_place(step)) continue;
    const char pattern = pattern_of(program.operands[step.entry()].strides);
    const int size = step.opcode == op_load ? size_of(step.result) : 0;
    bytes += size;
    if (pattern > 2) streamed += size;
    flat &= pattern == 2;
  }
  const int cost = cost_of(program);
  if (cost > 2 * ops::iterative || bytes > 64) return {1, 1};
  if (cost > ops::iterative / 2 || bytes > 32) return {2, 1};
  // A short program on two vectors of doubles fits 32 registers, and gains 3% from a full
  // processor.
  if (flat && bytes == 16 && cost < 2 * ops::transcendental) return {2, 8};
  const bool long_run = program.sink != Sink::store || size_of(program.value_type()) == 4;
  // A costly function along rows is bound by its instructions. A longer group spreads those for
  // addresses over more cells, which gains 9%. Down columns it loses, as does prefetching.
  if (reduces_long_rows(program) && cost >= ops::transcendental && cost < 2 * ops::transcendental &&
      streamed == 8)
    return {8, 2};
  const bool narrow = bytes <= 8 || (bytes <= 16 && streamed > 0 && streamed <= 8);
  return {long_run && narrow && !reduces_few(program) && cost < ops::transcendental ? 8 : 4, 1};
}

// The statements that compute a cell. With `hurried` they leave out the rules for NA wherever NaN
// spreads by itself, and look for it where it would stop.
class Statements {
 public:
  Statements(const Launch& launch, bool hurried) : launch_(launch), hurried_(hurried) {
    const Program& program = launch.program;
    for (int i = 0; i < program.length; ++i) {
      const Instruction& step = program.code[i];
      Value value{text("v", i)};
      const std::string expression = expression_of(step, value);
      text_ << "    const " << c_type(step.result) << " " << value.name << " = " << expression
            << ";\n";
      slots_[step.target] = value;
    }
    Value& last = slots_[program.code[program.length - 1].target];
    examine(last);
    text_ << "    return to_word(" << last.name << ");\n";
  }

  std::string str() const { return text_.str(); }
  // A second pass over cells that are NA costs more than leaving out a few rules saves.
  bool saves_enough() const { return saved_ >= 3; }

 private:
  struct Value {
    std::string name;
    bool shared = false;  // By the cells that a thread takes in turn.
    bool unexamined = false;
  };

  std::string expression_of(const Instruction& step, Value& value) {
    if (has_place(step)) {
      const Strides& strides = launch_.program.operands[step.entry()].strides;
      value.shared = (launch_.tiling.across ? strides.col_stride : strides.row_stride) == 0;
      return "in." + value.name;
    }
    value.shared = true;
    if (step.opcode == op_constant) {
      return text("from_word<", c_type(step.result), ">(p.constants[", step.entry(), "])");
    }
    value.unexamined =
        hurried_ && step.opcode != op_gather && is_real(step.type) && info(op_of(step)).spreads_nan;
    std::string arguments;
    for (int k = 0; k < arity_of(step); ++k) {
      Value& argument = slots_[step.arguments[k]];
      if (!value.unexamined) examine(argument);
      value.shared &= argument.shared;
      arguments += (k > 0 ? ", " : "") + argument.name;
    }
    std::string call = call_of(step, value.unexamined) + arguments + ")";
    if (step.opcode == opcode_of(Op::Exp) && step.type == DType::float64)
      value.unexamined = false;  // It doubts NaN.
    return call;
  }

  std::string call_of(const Instruction& step, bool bare) {
    if (step.opcode == op_gather) {
      return text("gather<", c_type(step.result), ">(p.operands[", step.entry(), "], ");
    }
    const Op op = op_of(step);
    if (!bare) return text("ops::evaluate<ops::", info(op).functor, ">(flags, ");
    const char* quicker = step.type != DType::float64 ? nullptr
                          : op == Op::Exp             ? "::unbranched(doubt, "
                          : op == Op::Divide && slots_[step.arguments[1]].shared
                              ? "::by_shared(doubt, "
                              : nullptr;
    saved_ += quicker == nullptr ? 1 : op == Op::Exp ? 3 : 2;
    return text("ops::", info(op).functor, quicker != nullptr ? quicker : "::apply(");
  }

  void examine(Value& value) {
    if (value.unexamined) text_ << "    doubt |= is_missing(" << value.name << ");\n";
    value.unexamined = false;
  }

  const Launch& launch_;
  bool hurried_;
  int saved_ = 0;
  Value slots_[max_slots];
  std::ostringstream text_;
};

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
                        static_cast<char>(fixed_shift(launch)),
                        static_cast<char>(reduces_few(program)),
                        static_cast<char>(reduces_long_rows(program)),
                        pattern_of(program.output_strides)};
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
  const Tuning tuning = tuning_for(launch);
  const Statements hurried(launch, true);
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
  }
  return text(
      "#include \"fusemat/ops.h\"\n#include \"fusemat/skeleton.h\"\nusing namespace fusemat;\n",
      "struct Generated {\n", "  static constexpr int unroll = ", tuning.unroll, ";\n",
      "  struct Inputs {", fields.str(), " };\n",
      "  FUSEMAT_INLINE static Mode mode(const Launch& launch) {\n", "    return {DType(",
      static_cast<int>(program.value_type()), "), Sink(", static_cast<int>(program.sink),
      "), {Reducer(", static_cast<int>(program.reduction.reducer), "), ", program.reduction.na_rm,
      "}, ", launch.tiling.across, ", ",
      fixed_shift(launch) >= 0 ? text(fixed_shift(launch)) : "launch.tiling.shift", "};\n  }\n",
      "  FUSEMAT_INLINE static Inputs load(const Program& p, Index row, Index col) {\n",
      "    Inputs in;\n", loads.str(), "    return in;\n  }\n",
      "  FUSEMAT_INLINE static Word compute(const Program& p, const Inputs& in, Flags& flags) {\n",
      Statements(launch, false).str(), "  }\n",
      "  static constexpr bool hurries = ", hurried.saves_enough(), ";\n",
      "  __device__ __forceinline__ static Word hurry(const Program& p, const Inputs& in, Flags& "
      "flags,",
      " bool& doubt) {\n", hurried.str(), "  }\n",
      "  FUSEMAT_INLINE static Index place(const Program& p, Index row, Index col) {\n",
      "    return ", place_of(program.output_strides, "p.output_strides"), ";\n  }\n};\n",
      "extern \"C\" __global__ void __launch_bounds__(block_threads",
      tuning.least_blocks > 1 ? text(", ", tuning.least_blocks) : "", ")\n", kernel_name,
      "(const __grid_constant__ Launch launch) { run_program<Generated>(launch); }\n");
}

}  // namespace fusemat::cuda
