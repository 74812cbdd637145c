#include "core/node.h"

#include <algorithm>

#include "core/evaluate.h"

namespace fusemat {
namespace {

// Limits on one pending graph. They bound kernel size, recursion depth and the work put off.
constexpr int most_operations = 32;
constexpr int most_buffers = 16;

Footprint own_footprint(const Node& node) {
  switch (node.kind) {
    case Node::Kind::stored:
    case Node::Kind::dropped:
    case Node::Kind::superseded: return {0, 1, 0, node.bytes()};
    case Node::Kind::operation: return {1, 0, info(node.op).cost, 0};
    case Node::Kind::window: return {1, 0, 0, 0};
    case Node::Kind::gather: return {1, 0, ops::transcendental, 0};
    default: return {};
  }
}

void add(Footprint& total, const Footprint& part) {
  total.operations += part.operations;
  total.buffers += part.buffers;
  total.cost += part.cost;
  total.bytes += part.bytes;
}

void add_unvisited(Footprint& total, Node& node, Index visit) {
  if (node.visit == visit) return;
  node.visit = visit;
  add(total, own_footprint(node));
  if (!node.is_derived()) return;
  for (const auto& input : node.inputs) {
    if (input) add_unvisited(total, *input, visit);
  }
}

// As x does in x * a + x. Counting it twice would double the estimate at every step of a loop.
bool feeds_sibling(const Node& node, const std::shared_ptr<Node>& input) {
  return std::ranges::any_of(node.inputs, [&](const auto& sibling) {
    return sibling && sibling->is_derived() &&
           (sibling->inputs[0] == input || sibling->inputs[1] == input);
  });
}

bool too_long(const Node& node) {
  return node.estimate.operations > most_operations || node.estimate.buffers > most_buffers;
}

bool pins_too_much(const Node& node) {
  return node.estimate.bytes > 2 * node.bytes() && node.estimate.bytes > node.card->limit() / 8;
}

}  // namespace

// A run of updates leaves a chain too long for recursive destructors.
Node::~Node() {
  std::shared_ptr<Node> next = std::move(inputs[0]);
  while (next && next.use_count() == 1 && next->kind == Kind::superseded) {
    next = std::move(next->inputs[0]);
  }
}

void Node::become_stored(Buffer memory) {
  buffer = std::move(memory);
  data = buffer.data();
  kind = Kind::stored;
  undo.reset();
  recipe.reset();
  inputs = {};
}

Index next_visit() {
  static Index visits = 0;
  return ++visits;
}

Footprint measure(Node& node) {
  Footprint total;
  add_unvisited(total, node, next_visit());
  return total;
}

bool is_referred_to(const std::shared_ptr<Node>& node, long at_most) {
  Card& card = *node->card;
  for (const Collection level : {Collection::minor, Collection::full}) {
    if (node.use_count() > at_most && card.is_crowded_by(node->bytes()) &&
        node->bytes() > card.limit() / 16)
      card.collect(level);
  }
  return node.use_count() <= at_most;
}

Node* largest_pending_input(const Node& node) {
  Node* largest = nullptr;
  int most = 0;
  for (const auto& input : node.inputs) {
    if (!input) continue;
    if (const int operations = measure(*input).operations; operations > most) {
      most = operations;
      largest = input.get();
    }
  }
  return largest;
}

Array admit(std::shared_ptr<Node> node, Shape shape) {
  node->estimate = own_footprint(*node);
  for (const auto& input : node->inputs) {
    if (!input || feeds_sibling(*node, input)) continue;
    add(node->estimate, input->is_derived() ? input->estimate : own_footprint(*input));
  }
  if (too_long(*node) || pins_too_much(*node)) node->estimate = measure(*node);
  while (too_long(*node)) {
    materialize(*largest_pending_input(*node));
    node->estimate = measure(*node);
  }
  if (pins_too_much(*node)) materialize(*node);
  return {std::move(node), shape};
}

}  // namespace fusemat
