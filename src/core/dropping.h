// R frees a temporary only when it collects, so a loop would leave a large one behind at every
// step. Large values that are cheap to make again therefore hold memory only until their first use.
#pragma once

#include <functional>

#include "core/array.h"

namespace fusemat {

struct Recipe {
  std::function<Array()> make;  // Gives the same bits every time, stored.
  Index variety;                // Tells apart values of one size that are made in different ways.
};

// x's elements for one use. A large x that is still pending stays so.
Array stored_for_now(const Array& x);

// Lets a stored x give up its memory once a program has read all of it. The recipe keeps `inputs`
// alive, so it is accepted only if they are no larger than x.
void allow_dropping(const Array& x, Recipe recipe, const std::vector<Array>& inputs);

// After a program over `cells` cells has read the graph under `root`.
void drop_inputs(Node& root, Index cells);

// Stores a dropped node for good.
void make_again(Node& node);

}  // namespace fusemat
