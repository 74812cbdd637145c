// GPU memory, from a stream-ordered pool that keeps what is released.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "backend/cuda/context.h"

namespace fusemat::cuda {

class Pool {
 public:
  explicit Pool(Context& context);

  void* allocate(std::size_t bytes);
  void release(void* data, std::size_t bytes) noexcept;
  std::size_t cached_bytes() const;
  void trim();

 private:
  bool crowds_libraries();
  void give_back(void* data) noexcept;
  void give_back_spares() noexcept;

  Context& context_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;  // Null on a GPU without pools.
  // Released blocks by size. Using one again saves the driver 3 us, a tenth of a small operation.
  std::unordered_map<std::size_t, std::vector<void*>> spares_;
  std::size_t spare_bytes_ = 0;
  std::uint64_t reserved_ = 0;  // As of the last allocation.
};

}  // namespace fusemat::cuda
