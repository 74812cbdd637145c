// Host card memory. Large blocks are kept for reuse, which saves faulting their pages in again.
#pragma once

#include <cstddef>
#include <vector>

namespace fusemat::host {

class Pool {
 public:
  // It keeps up to an eighth of the machine's `memory`, and at most 4 GB.
  explicit Pool(std::size_t memory);
  void* allocate(std::size_t bytes);
  void release(void* data, std::size_t bytes) noexcept;
  std::size_t cached_bytes() const { return cached_bytes_; }
  // Frees the oldest blocks until no more than `keep` bytes are cached.
  void trim(std::size_t keep) noexcept;

 private:
  struct Block {
    void* data;
    std::size_t bytes;
  };
  std::vector<Block> cached_;
  std::size_t most_cached_bytes_;
  std::size_t cached_bytes_ = 0;
};

}  // namespace fusemat::host
