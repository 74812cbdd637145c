#include "core/evaluate.h"

#include <cstdlib>
#include <utility>

#include "common/settings.h"
#include "core/lowering.h"
#include "core/windows.h"

namespace fusemat {
namespace {

// Lowers the root's graph, storing whatever stands in the way.
void prepare(Node& root, bool storing_root, Shape domain, bool any_domain, Program& program) {
  program.rows = any_domain ? domain.size() : domain.rows;
  program.cols = any_domain ? 1 : domain.cols;
  while (true) {
    const Obstacle obstacle = lower({root, storing_root, any_domain}, program);
    if (obstacle.store != nullptr) {
      materialize(*obstacle.store);
    } else if (obstacle.rows != 0) {
      program.rows = obstacle.rows;
      program.cols = root.size / obstacle.rows;
      any_domain = false;
    } else {
      return;
    }
  }
}

// Calls visit(strides) for everything that is laid out over the domain.
template <class Visit>
void each_layout(Program& program, const Visit& visit) {
  if (program.sink == Sink::store) visit(program.output_strides);
  for (int i = 0; i < program.length; ++i) {
    const Instruction& step = program.code[i];
    if (step.opcode == op_load || step.opcode == op_position) {
      visit(program.operands[step.entry()].strides);
    }
  }
}

// Backends read fastest down the domain's columns. Transposes it if memory runs along its rows.
void orient(Program& program) {
  if (program.cols == 1 || (program.sink == Sink::whole && program.reduction.locates())) return;
  int votes = 0;
  each_layout(program, [&](const Strides& strides) {
    if (strides.row_stride == 0 || strides.col_stride == 0) return;
    votes += std::abs(strides.col_stride) < std::abs(strides.row_stride) ? 1 : -1;
  });
  if (votes <= 0 && program.rows > 1) return;
  each_layout(program, [](Strides& strides) { std::swap(strides.row_stride, strides.col_stride); });
  std::swap(program.rows, program.cols);
  if (program.sink == Sink::each_row) {
    program.sink = Sink::each_column;
  } else if (program.sink == Sink::each_column) {
    program.sink = Sink::each_row;
  }
}

void launch(Node& root, Program& program) {
  orient(program);
  Backend& backend = root.card->backend();
  // Lets a machine without a GPU check the code that one would be given.
  if (take_path("compile_for_gpu", false)) {
    constexpr int hopper = 90;
    compile_for_gpu(program, hopper, hooks().kernel_folders());
    ++backend.counters.compiles;
  }
  ++backend.counters.kernels;
  backend.run(program);
  drop_inputs(root, program.rows * program.cols);
}

void launch_store(Node& root, Program& program, void* output, const Strides& places) {
  program.sink = Sink::store;
  program.reduction = {};
  program.output_type = program.value_type();
  program.output = output;
  program.output_strides = places;
  launch(root, program);
}

}  // namespace

void materialize(Node& node, const std::shared_ptr<Node>& donor) {
  // Whoever asked may now hold a view, so the memory must stay.
  if (node.kind == Node::Kind::stored) return node.recipe.reset();
  if (node.kind == Node::Kind::dropped) return make_again(node);
  if (node.kind == Node::Kind::superseded) return restore(node);
  if (node.size == 0) return node.become_stored({});
  Program program;
  prepare(node, true, {node.size, 1}, true, program);
  const bool donated = donor && donor->buffer.bytes() == node.bytes();
  if (donated) donor->recipe.reset();
  Buffer fresh(*node.card, donated ? 0 : node.bytes());
  Buffer& memory = donated ? donor->buffer : fresh;
  launch_store(node, program, memory.data(), {0, 1, program.rows});
  node.become_stored(std::move(memory));
}

void evaluate(const Array& x, void* output, const Strides& places) {
  if (x.size() == 0) return;
  const std::optional<Index> step = even_step({x.shape(), places});
  Program program;
  prepare(*x.node(), false, x.shape(), step.has_value(), program);
  launch_store(*x.node(), program, output,
               step ? Strides{places.offset, *step, *step * program.rows} : places);
}

void evaluate_reduction(const Array& x, Sink over, Reduction reduction, const View& output) {
  Program program;
  prepare(*x.node(), false, x.shape(), over == Sink::whole, program);
  program.sink = over;
  program.reduction = reduction;
  program.output_type = output.type;
  program.output = output.data;
  program.output_strides = {};
  launch(*x.node(), program);
}

}  // namespace fusemat
