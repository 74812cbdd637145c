// New values that differ from an old one in a few places, at the cost of what is written.
#pragma once

#include <functional>

#include "core/array.h"

namespace fusemat {

// Writes `values`, which have x's type, into a dense view of all of x.
using Writer = std::function<void(const View& x, const Array& values)>;

// x after write(x, values). read(x) must give the values that the write replaces. x itself keeps
// its value: in a run of updates the new array takes over x's memory, and x keeps what is needed
// to undo the write. With `sole_owner` the caller gives x up, and it may be changed directly.
Array update(const Array& x, const Array& values, const std::function<Array(const Array&)>& read,
             const Writer& write, bool sole_owner = false);

// x with a window replaced by `values`, which are recycled and converted to x's type.
Array replace_window(const Array& x, const Window& selection, const Array& values,
                     bool sole_owner = false);

// x's memory, for the caller to change at will. If anything else shares the value, x first becomes
// a copy.
View own_memory(Array& x);

// Gives a node that an update has superseded its own memory again.
void restore(Node& node);

}  // namespace fusemat
