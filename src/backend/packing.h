// Reading a block of a matrix in host memory as if it were dense.
#pragma once

#include <algorithm>

#include "backend/view.h"
#include "common/host_memory.h"

namespace fusemat {

// Copies `count` elements of `from`, starting with number `first` in column-major order.
inline void pack(const View& from, Index first, Index count, void* to, DType to_type) {
  for (Index done = 0; done < count;) {
    const Index row = (first + done) % from.rows;
    const Index col = (first + done) / from.rows;
    const Index run = std::min(from.rows - row, count - done);
    copy_converting(element(from.data, from.type, row + col * from.ld), from.type,
                    element(to, to_type, done), to_type, run);
    done += run;
  }
}

// `count` adjacent elements, which must only be read.
inline View column_at(const void* data, DType type, Index count) {
  return {const_cast<void*>(data), type, count, 1, count};
}

}  // namespace fusemat
