#include "core/dropping.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "common/settings.h"
#include "core/node.h"

namespace fusemat {
namespace {

// A collection comes before many smaller values add up to much.
constexpr std::size_t least_bytes = 32 << 20;

// The latest kinds of value that were needed twice. Others like them are kept from the start, so a
// loop pays for the wrong guess once.
using Sort = std::tuple<const Card*, std::size_t, Index>;
std::array<Sort, 32> needed_twice;

void regret(const Node& node, Index variety) {
  std::rotate(needed_twice.begin(), needed_twice.end() - 1, needed_twice.end());
  needed_twice[0] = {node.card, node.bytes(), variety};
}

bool is_likely_temporary(const Node& node, Index variety) {
  const bool regretted =
      std::ranges::count(needed_twice, Sort{node.card, node.bytes(), variety}) > 0;
  return take_path("drop_temporaries", node.bytes() >= least_bytes && !regretted);
}

template <class Visit>
void each_node(Node& node, Index visit, const Visit& action) {
  if (node.visit == visit) return;
  node.visit = visit;
  action(node);
  for (const auto& input : node.inputs) {
    if (input && node.is_derived()) each_node(*input, visit, action);
  }
}

}  // namespace

Array stored_for_now(const Array& x) {
  Node& node = *x.node();
  if (!node.is_derived()) return x;
  const Index variety = -(static_cast<Index>(node.kind) << 8 | static_cast<Index>(node.op));
  if (!is_likely_temporary(node, variety) || measure(node).bytes > 2 * node.bytes()) return x;
  if (node.evaluations == 0) return writable_copy(x).finish();
  regret(node, variety);
  return x;
}

void allow_dropping(const Array& x, Recipe recipe, const std::vector<Array>& inputs) {
  if (!is_likely_temporary(*x.node(), recipe.variety)) return;
  std::size_t pinned = 0;
  // Recipes that led to other recipes would form a chain as long as the loop.
  bool chained = false;
  const Index visit = next_visit();
  for (const Array& input : inputs) {
    each_node(*input.node(), visit, [&](const Node& node) {
      pinned += node.is_derived() ? 0 : node.bytes();
      chained |= node.recipe != nullptr;
    });
  }
  if (!chained && pinned <= x.node()->bytes() / 8 * 9)
    x.node()->recipe = std::make_unique<Recipe>(std::move(recipe));
}

void drop_inputs(Node& root, Index cells) {
  each_node(root, next_visit(), [&](Node& node) {
    if (!node.recipe || node.size > cells) return;
    node.kind = Node::Kind::dropped;
    node.data = nullptr;
    node.buffer = {};
  });
}

void make_again(Node& node) {
  const Array made = node.recipe->make();
  regret(node, node.recipe->variety);
  node.become_stored(std::move(made.node()->buffer));
}

}  // namespace fusemat
