// Writes the CUDA source of a program's kernel.
#pragma once

#include <string>

#include "fusemat/skeleton.h"

namespace fusemat::cuda {

constexpr const char* kernel_name = "fusemat_kernel";

// Equal for launches that have the same source, and much quicker to make. Neither holds a size, an
// address or a constant's value.
std::string signature_of(const Launch& launch);
std::string source_of(const Launch& launch);

// The cost of one cell, in additions.
int cost_of(const Program& program);

}  // namespace fusemat::cuda
