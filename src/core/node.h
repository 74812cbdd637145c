// The graph behind an Array. A node's value never changes; only the way it is held does.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "common/operations.h"
#include "core/array.h"
#include "core/dropping.h"
#include "core/update.h"

namespace fusemat {

// What evaluating a pending node involves.
struct Footprint {
  int operations = 0;
  int buffers = 0;
  int cost = 0;
  std::size_t bytes = 0;  // Of the stored values it keeps alive.
};

// Turns the value that followed a node back into that node's.
struct Undo {
  Shape shape;
  Array values;
  Writer write;
};

// What a value turned out to choose when it was last used as an index, which took a wait.
struct AsIndex {
  std::vector<Index> extents;  // What it indexed. None for positions, which suit any.
  Array places;                // Unless they are the value itself.
  double highest;
};

struct Node {
  enum class Kind : unsigned char {
    stored,
    constant,
    positions,
    operation,   // `op` on the inputs, which all have this node's size.
    window,      // `window` on input 0.
    gather,      // Of input 0, whose shape is `window.shape`, at the rows and columns in 1 and 2.
    superseded,  // Input 0 took this node's memory, and `undo` brings the value back.
    dropped      // `recipe` brings the value back.
  };

  Node(Card& card, DType type, Index size, Kind kind)
      : card(&card), size(size), type(type), kind(kind) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  bool is_derived() const { return kind >= Kind::operation && kind <= Kind::gather; }
  std::size_t bytes() const { return bytes_of(type, size); }
  void become_stored(Buffer memory);

  Card* card;
  Index size;
  DType type;
  Kind kind;
  Op op = Op::Add;
  int evaluations = 0;  // How often the value has been computed without being kept.
  double value = 0;
  Window window{};
  std::array<std::shared_ptr<Node>, ops::max_arity> inputs;
  Footprint estimate;  // An upper bound: shared inputs count more than once.
  Index visit = 0;
  std::unique_ptr<AsIndex> as_index;

  Buffer buffer;
  void* data = nullptr;  // The buffer's, or borrowed.
  // Set in the result of an update: what the undo records that lead here have cost so far.
  std::optional<std::size_t> undo_bytes;
  std::unique_ptr<Undo> undo;
  std::unique_ptr<Recipe> recipe;
};

// A fresh mark for Node::visit.
Index next_visit();

Footprint measure(Node& node);

// Whether a node has no more than that many references. If a copy of it might not fit on the card,
// R's dead temporaries are collected first.
bool is_referred_to(const std::shared_ptr<Node>& node, long at_most);

// The input with the most pending work, or null if none has any.
Node* largest_pending_input(const Node& node);

// Makes an array of a new derived node, first storing parts of its graph if it has grown too large.
Array admit(std::shared_ptr<Node> node, Shape shape);

}  // namespace fusemat
