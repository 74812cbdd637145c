// Divides a program's domain among blocks and threads, from its shape and the GPU's size alone.
#pragma once

#include "fusemat/skeleton.h"

namespace fusemat::cuda {

Tiling choose_tiling(const Program& program, int processors);

// How many blocks contribute to each output of a reduction.
Index parts_of(const Program& program, const Tiling& tiling);

}  // namespace fusemat::cuda
