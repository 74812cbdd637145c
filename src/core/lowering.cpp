#include "core/lowering.h"

#include <algorithm>
#include <bit>

#include "common/settings.h"
#include "core/windows.h"

namespace fusemat {
namespace {

// Below this many cells, one more launch costs more than computing a broadcast value many times.
constexpr Index broadcast_threshold = 1 << 15;

// Whether the recomputations so far have cost as much as storing the value and reading it back.
bool worth_storing(Node& node) {
  const Footprint footprint = measure(node);
  const auto own = static_cast<double>(node.bytes());
  if (node.bytes() > 4 * footprint.bytes && node.bytes() > node.card->limit() / 16) return false;
  const auto cells = static_cast<double>(node.size);
  const double reading =
      std::min(static_cast<double>(footprint.bytes), 8 * cells * footprint.buffers);
  const double computing = cells * footprint.cost * node.card->properties().bytes_per_addition;
  return take_path("store_shared", node.evaluations * (reading + computing - own) >= 2 * own);
}

bool same_strides(const Strides& a, const Strides& b) {
  return a.offset == b.offset && a.row_stride == b.row_stride && a.col_stride == b.col_stride;
}

class Lowering {
 public:
  Lowering(const Request& request, Program& program) : request_(request), program_(program) {
    program.length = program.operand_count = 0;
  }

  Obstacle run() {
    Node& root = request_.root;
    const Strides dense{0, program_.rows > 1 ? 1 : 0, program_.cols > 1 ? program_.rows : 0};
    if (emit(root, dense, request_.storing_root ? root.evaluations : 0) == blocked)
      return obstacle_;
    if (!assign_slots()) return {largest_pending_input(root)};
    count_evaluation(root, next_visit());
    return {};
  }

 private:
  static constexpr int blocked = -1;

  // Which node, read at which places, an instruction computes.
  struct Origin {
    const Node* node;
    Strides places;
  };

  // Returns the instruction that gives the node's elements at `places`.
  int emit(Node& node, const Strides& places, int parent_evaluations) {
    for (int i = 0; i < program_.length; ++i) {
      if (origins_[i].node == &node && same_strides(origins_[i].places, places)) return i;
    }
    if (node.kind == Node::Kind::window) return emit_window(node, places, parent_evaluations);
    if (should_store(node, parent_evaluations)) return block({&node});

    Instruction step{op_load, node.type, node.type, 0, {}};
    const bool gathers = node.kind == Node::Kind::gather;
    if (gathers && node.inputs[0]->kind != Node::Kind::stored) return block({node.inputs[0].get()});
    int arity = 0;
    for (int i = gathers ? 1 : 0; i < ops::max_arity && node.inputs[i]; ++i) {
      const int argument = emit(*node.inputs[i], places, node.evaluations);
      if (argument == blocked) return blocked;
      step.arguments[arity++] = argument;
      step.type = node.inputs[i]->type;
    }
    if (program_.length == max_instructions || program_.operand_count == max_operands ||
        constant_count_ == max_constants) {
      return block({largest_pending_input(request_.root)});
    }
    describe(node, places, step);
    origins_[program_.length] = {&node, places};
    program_.code[program_.length] = step;
    return program_.length++;
  }

  int emit_window(Node& node, const Strides& places, int parent_evaluations) {
    if (const auto inner = look_through(node.window, {{program_.rows, program_.cols}, places})) {
      return emit(*node.inputs[0], *inner, parent_evaluations);
    }
    const bool whole = node.size == program_.rows && places.offset == 0 && places.row_stride == 1;
    return request_.any_domain && whole ? block({nullptr, node.window.shape.rows}) : block({&node});
  }

  bool should_store(Node& node, int parent_evaluations) const {
    if (node.kind >= Node::Kind::superseded) return true;
    if (!node.is_derived()) return false;
    const Index cells = program_.rows * program_.cols;
    if (cells >= broadcast_threshold && 2 * node.size <= cells) return true;
    // A node evaluated more often than its parent is in use elsewhere.
    return node.evaluations > parent_evaluations && worth_storing(node);
  }

  void describe(const Node& node, const Strides& places, Instruction& step) {
    if (node.kind == Node::Kind::operation) {
      step.opcode = opcode_of(node.op);
    } else if (node.kind == Node::Kind::constant) {
      step.opcode = op_constant;
      step.arguments[3] = constant_count_;
      program_.constants[constant_count_++] = with_type(
          node.type, [&](auto zero) { return to_word(convert<decltype(zero)>(node.value)); });
    } else {
      Operand operand{node.data, places};
      if (node.kind == Node::Kind::positions) step.opcode = op_position;
      if (node.kind == Node::Kind::gather) {
        step.opcode = op_gather;
        operand = {node.inputs[0]->data, {0, node.window.shape.rows, node.window.shape.cols}};
      }
      step.arguments[3] = program_.operand_count;
      program_.operands[program_.operand_count++] = operand;
    }
  }

  int block(Obstacle obstacle) {
    obstacle_ = obstacle;
    return blocked;
  }

  // Replaces instruction numbers by slots, reusing each after its last reader.
  bool assign_slots() {
    int last_reader[max_instructions] = {};
    for (int i = 0; i < program_.length; ++i) {
      const Instruction& step = program_.code[i];
      for (int k = 0; k < arity_of(step); ++k) last_reader[step.arguments[k]] = i;
    }
    Word busy = 0;
    program_.slot_count = 0;
    for (int i = 0; i < program_.length; ++i) {
      Instruction& step = program_.code[i];
      step.target = std::countr_one(busy);
      if (step.target >= max_slots) return false;
      program_.slot_count = std::max(program_.slot_count, step.target + 1);
      busy |= Word(1) << step.target;
      for (int k = 0; k < arity_of(step); ++k) {
        const int source = step.arguments[k];
        step.arguments[k] = program_.code[source].target;
        if (last_reader[source] == i) busy &= ~(Word(1) << step.arguments[k]);
      }
    }
    return true;
  }

  static void count_evaluation(Node& node, Index visit) {
    if (node.visit == visit || !node.is_derived()) return;
    node.visit = visit;
    node.evaluations = std::min(node.evaluations, max_int - 1) + 1;
    for (const auto& input : node.inputs) {
      if (input) count_evaluation(*input, visit);
    }
  }

  const Request& request_;
  Program& program_;
  Origin origins_[max_instructions];
  int constant_count_ = 0;
  Obstacle obstacle_;
};

}  // namespace

Obstacle lower(const Request& request, Program& program) {
  return Lowering(request, program).run();
}

}  // namespace fusemat
