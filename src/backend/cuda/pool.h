// GPU memory, from a stream-ordered pool that keeps what is released.
#pragma once

#include "backend/cuda/context.h"

namespace fusemat::cuda {

class Pool {
 public:
  explicit Pool(Context& context);

  void* allocate(std::size_t bytes);
  void release(void* data) noexcept;
  std::size_t cached_bytes() const;
  void trim();

 private:
  Context& context_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;  // Null on a GPU without pools.
};

}  // namespace fusemat::cuda
