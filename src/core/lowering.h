// From a graph to a Program.
#pragma once

#include "core/node.h"

namespace fusemat {

// What must happen before the graph can be lowered. Neither member is set if it has been.
struct Obstacle {
  Node* store = nullptr;  // This node must be stored.
  Index rows = 0;         // The domain must be cut into columns of this length.
};

struct Request {
  Node& root;
  bool storing_root;  // The root's value is going to be kept.
  bool any_domain;    // The program's domain is one column, but could be cut into several.
};

// Fills in the code and operands of a program whose domain is set.
Obstacle lower(const Request& request, Program& program);

}  // namespace fusemat
