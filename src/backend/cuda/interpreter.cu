// Runs any program at once, with no compilation. It is several times slower than generated code.
#include "backend/cuda/kernels.h"
#include "common/operations.h"

namespace fusemat::cuda {
namespace {

template <class Functor, class T>
__device__ __forceinline__ Word apply_as(const Word* x, Flags& flags) {
  if constexpr (ops::accepts<Functor, T>) {
    return to_word(ops::evaluate<Functor>(flags, from_word<T>(x[0]), from_word<T>(x[1]),
                                          from_word<T>(x[2]), from_word<T>(x[3])));
  } else {
    return 0;
  }
}

template <class Functor>
__device__ __forceinline__ Word apply(DType type, const Word* x, Flags& flags) {
  if (type == DType::float64) return apply_as<Functor, double>(x, flags);
  if (type == DType::float32) return apply_as<Functor, float>(x, flags);
  return apply_as<Functor, int>(x, flags);
}

template <class T>
__device__ __forceinline__ Word read(const Instruction& step, const Operand& operand, const Word* x,
                                     Index row, Index col) {
  if (step.opcode == op_load)
    return to_word(static_cast<const T*>(operand.data)[operand.strides.at(row, col)]);
  const auto index = [&](int k) { return word_as_number(x[k], step.type); };
  return to_word(gather<T>(operand, index(0), index(1)));
}

struct Interpreter {
  static constexpr int unroll = 1;
  struct Inputs {
    Index row, col;
  };

  __device__ static Mode mode(const Launch& launch) {
    const Program& program = launch.program;
    return {program.value_type(), program.sink, program.reduction, launch.tiling.across,
            launch.tiling.shift};
  }
  __device__ static Inputs load(const Program&, Index row, Index col) { return {row, col}; }
  __device__ static Index place(const Program& program, Index row, Index col) {
    return program.output_strides.at(row, col);
  }

  __device__ static Word compute(const Program& program, const Inputs& cell, Flags& flags) {
    Word slots[max_slots];
    Word value = 0;
    for (int i = 0; i < program.length; ++i) {
      const Instruction step = program.code[i];
      if (step.opcode == op_constant) {
        value = program.constants[step.entry()];
      } else if (step.opcode == op_position) {
        value = to_word(
            static_cast<double>(program.operands[step.entry()].strides.at(cell.row, cell.col)));
      } else {
        // Slots past the operation's arity are read but not used.
        const Word x[] = {slots[step.arguments[0]], slots[step.arguments[1]],
                          slots[step.arguments[2]], slots[step.arguments[3]]};
        switch (step.opcode) {
#define FUSEMAT_ROW(Functor, name) \
  case opcode_of(Op::Functor): value = apply<ops::Functor>(step.type, x, flags); break;
          FUSEMAT_OPERATIONS(FUSEMAT_ROW)
#undef FUSEMAT_ROW
          default: {
            const Operand& operand = program.operands[step.entry()];
            value =
                step.result == DType::float64   ? read<double>(step, operand, x, cell.row, cell.col)
                : step.result == DType::float32 ? read<float>(step, operand, x, cell.row, cell.col)
                                                : read<int>(step, operand, x, cell.row, cell.col);
          }
        }
      }
      slots[step.target] = value;
    }
    return value;
  }
};

static_assert(max_operands <= max_slots, "an operand's number is read as a slot");

__global__ void __launch_bounds__(block_threads, 2)
    interpreter_kernel(const __grid_constant__ Launch launch) {
  run_program<Interpreter>(launch);
}

}  // namespace

bool has_kernels_for_current_gpu() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, interpreter_kernel);
  return cudaGetLastError() == cudaSuccess;
}

void interpret(Context& context, const Launch& launch) {
  const unsigned blocks = launch.tiling.blocks_down * launch.tiling.blocks_across;
  interpreter_kernel<<<blocks, block_threads, 0, context.stream()>>>(launch);
  check(cudaGetLastError());
}

}  // namespace fusemat::cuda
