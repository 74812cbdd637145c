#include "backend/cuda/pool.h"

#include <cstdint>

namespace fusemat::cuda {

Pool::Pool(Context& context) : context_(context) {
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, context.device()));
  if (supported == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, context.device()};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  pool_.reset(pool);
  // By default every synchronisation would hand the cached memory back.
  std::uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
}

void* Pool::allocate(std::size_t bytes) {
  void* data = nullptr;
  const cudaError_t status =
      pool_ ? cudaMallocFromPoolAsync(&data, bytes, pool_.get(), context_.stream())
            : cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status);
  return data;
}

void Pool::release(void* data) noexcept {
  if (!context_.usable()) return;
  if (pool_) {
    cudaFreeAsync(data, context_.stream());
  } else {
    cudaFree(data);
  }
}

std::size_t Pool::cached_bytes() const {
  if (!pool_ || !context_.usable()) return 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &reserved));
  check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrUsedMemCurrent, &used));
  return reserved - used;
}

void Pool::trim() {
  context_.synchronize();  // Trimming skips blocks whose release has not been waited for.
  if (pool_) check(cudaMemPoolTrimTo(pool_.get(), 0));
}

}  // namespace fusemat::cuda
