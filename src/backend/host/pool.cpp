#include "backend/host/pool.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "common/host_memory.h"

namespace fusemat::host {
namespace {

// malloc recycles smaller blocks well enough by itself.
constexpr std::size_t least_cached_block = 1 << 19;

// Eight sizes for each power of two, so that similar requests share blocks.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 8;
  return (bytes + step - 1) / step * step;
}

}  // namespace

// With room for the most blocks there can be, release() never allocates.
Pool::Pool(std::size_t memory) : most_cached_bytes_(std::min(memory / 8, std::size_t(1) << 32)) {
  cached_.reserve(most_cached_bytes_ / least_cached_block);
}

void* Pool::allocate(std::size_t bytes) {
  if (bytes < least_cached_block) return std::malloc(bytes);
  bytes = size_class(bytes);
  for (std::size_t i = cached_.size(); i-- > 0;) {
    if (cached_[i].bytes != bytes) continue;
    void* data = cached_[i].data;
    cached_.erase(cached_.begin() + static_cast<std::ptrdiff_t>(i));
    cached_bytes_ -= bytes;
    return data;
  }
  void* data = std::malloc(bytes);
  if (data != nullptr) prefer_huge_pages(data, bytes);
  return data;
}

void Pool::release(void* data, std::size_t bytes) noexcept {
  if (bytes < least_cached_block || size_class(bytes) > most_cached_bytes_) return std::free(data);
  bytes = size_class(bytes);
  trim(most_cached_bytes_ - bytes);
  cached_.push_back({data, bytes});
  cached_bytes_ += bytes;
}

void Pool::trim(std::size_t keep) noexcept {
  auto block = cached_.begin();
  for (; cached_bytes_ > keep; ++block) {
    std::free(block->data);
    cached_bytes_ -= block->bytes;
  }
  cached_.erase(cached_.begin(), block);
}

}  // namespace fusemat::host
