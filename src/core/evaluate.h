// Runs pending graphs.
#pragma once

#include "core/node.h"

namespace fusemat {

// Afterwards the node is stored. It may take the memory of `donor`, whose value is then lost, and
// which it may read only element by element.
void materialize(Node& node, const std::shared_ptr<Node>& donor = nullptr);

// Writes x's elements to `output` at the given places.
void evaluate(const Array& x, void* output, const Strides& places);

// x is not empty, and `output` is dense.
void evaluate_reduction(const Array& x, Sink over, Reduction reduction, const View& output);

}  // namespace fusemat
