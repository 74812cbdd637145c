#include "core/update.h"

#include <algorithm>

#include "common/error.h"
#include "common/settings.h"
#include "core/elementwise.h"
#include "core/evaluate.h"
#include "core/windows.h"

namespace fusemat {
namespace {

// What an undo record costs beside its values.
constexpr std::size_t record_bytes = 1024;
// Copying less than this is as quick as keeping a record.
constexpr std::size_t cheap_copy_bytes = 1 << 16;

Array updated(Dense memory, std::size_t undo_bytes) {
  Array result = std::move(memory).finish();
  result.node()->undo_bytes = undo_bytes;
  return result;
}

}  // namespace

Array update(const Array& x, const Array& values, const std::function<Array(const Array&)>& read,
             const Writer& write, bool sole_owner) {
  if (values.size() == 0) return x;
  Node& old = *x.node();
  // Only the result of an update gives up its memory: a first write most often follows `y <- x`.
  // Once the records add up to the array's size a copy ends their chain, at no more than their
  // cost.
  const std::size_t undo_bytes = old.undo_bytes.value_or(0) + values.node()->bytes() + record_bytes;
  const bool reuse =
      old.undo_bytes && old.kind == Node::Kind::stored && values.node() != x.node() &&
      take_path("undo_records", old.bytes() >= std::max(cheap_copy_bytes, undo_bytes));
  if ((reuse || sole_owner) && measure(*values.node()).buffers > 0)
    values.view();  // They may read x.
  if (sole_owner && is_referred_to(x.node(), 1)) {
    old.as_index.reset();
    write(x.view(), values);
    return x;
  }
  if (!reuse) {
    Dense copy = writable_copy(x);
    write(copy.view(), values);
    return updated(std::move(copy), 0);
  }
  auto undo = std::make_unique<Undo>(Undo{x.shape(), writable_copy(read(x)).finish(), write});
  auto next = std::make_shared<Node>(x.card(), x.type(), x.size(), Node::Kind::stored);
  write(x.view(), values);
  next->become_stored(std::move(old.buffer));
  next->undo_bytes = undo_bytes;
  old.kind = Node::Kind::superseded;
  old.data = nullptr;
  old.inputs[0] = next;
  old.undo = std::move(undo);
  old.undo_bytes.reset();
  return {std::move(next), x.shape()};
}

Array replace_window(const Array& x, const Window& selection, const Array& values,
                     bool sole_owner) {
  require_same_card(x, values);
  require_inside(selection, x.size());
  if (values.size() == 0 && selection.shape.size() > 0) {
    fail(Error::shape, "replacement has length zero");
  }
  return update(
      x, recycle(cast(values, x.type()), selection.shape),
      [&](const Array& from) { return window(from, selection); },
      [places = selection.strides](const View& to, const Array& what) {
        evaluate(what, to.data, places);
      },
      sole_owner);
}

// An older value with an undo record refers to this one, so it counts like any other alias.
View own_memory(Array& x) {
  if (!is_referred_to(x.node(), 1)) x = writable_copy(x).finish();
  x.node()->as_index.reset();
  return x.view();
}

void restore(Node& node) {
  std::vector<const Undo*> records;
  std::shared_ptr<Node> latest = node.inputs[0];
  for (records.push_back(node.undo.get()); latest->undo; latest = latest->inputs[0]) {
    records.push_back(latest->undo.get());
  }
  Buffer memory(*node.card, node.bytes());
  evaluate({latest, {node.size, 1}}, memory.data(), {0, 1, 0});
  for (auto record = records.rbegin(); record != records.rend(); ++record) {
    const Shape shape = (*record)->shape;
    (*record)->write({memory.data(), node.type, shape.rows, shape.cols, shape.rows},
                     (*record)->values);
  }
  node.become_stored(std::move(memory));
}

}  // namespace fusemat
