#include "common/host_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace fusemat {
namespace {

// The plain conversion vectorises, and is right unless the run holds an NA.
template <class To, class From>
void convert_run(const From* from, To* to, Index count) {
  constexpr Index run = 1024;
  for (Index first = 0; first < count; first += run) {
    const Index last = std::min(first + run, count);
    int missing = 0;
#pragma omp simd reduction(| : missing)
    for (Index i = first; i < last; ++i) {
      to[i] = static_cast<To>(from[i]);
      missing |= is_missing(static_cast<float>(from[i]));
    }
    for (Index i = first; missing != 0 && i < last; ++i) to[i] = convert<To>(from[i]);
  }
}

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = 2 << 20;
  if (std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

void copy_converting(const void* from, DType from_type, void* to, DType to_type, Index count) {
  if (size_of(from_type) == size_of(to_type)) {
    std::memcpy(to, from, bytes_of(to_type, count));
  } else if (to_type == DType::float32) {
    convert_run(static_cast<const double*>(from), static_cast<float*>(to), count);
  } else {
    convert_run(static_cast<const float*>(from), static_cast<double*>(to), count);
  }
}

}  // namespace fusemat
