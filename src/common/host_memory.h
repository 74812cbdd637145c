// Filling large blocks of ordinary memory quickly.
#pragma once

#include <cstddef>

#include "common/dtype.h"

namespace fusemat {

// Asks for huge pages in a block that has not been touched yet. Page faults are otherwise most of
// the cost of writing it.
void prefer_huge_pages(void* data, std::size_t bytes);

// The types have one representation, or are float and double.
void copy_converting(const void* from, DType from_type, void* to, DType to_type, Index count);

}  // namespace fusemat
