#include "backend/cuda/pool.h"

#include <algorithm>

namespace fusemat::cuda {
namespace {

// Larger blocks go back to the driver, which can join and divide them.
constexpr std::size_t largest_spare = 1 << 20;
constexpr std::size_t most_spare_bytes = 256 << 20;
constexpr std::size_t most_spare_sizes = 4096;

// Handles, lazily loaded kernels and their stacks take memory that the pool cannot lend them.
constexpr std::size_t library_bytes = 1 << 30;

}  // namespace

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
  if (const auto spares = spares_.find(bytes); spares != spares_.end() && !spares->second.empty()) {
    data = spares->second.back();
    spares->second.pop_back();
    spare_bytes_ -= bytes;
    return data;
  }
  if (spares_.size() > most_spare_sizes || spare_bytes_ >= most_spare_bytes) give_back_spares();
  const cudaError_t status =
      pool_ ? cudaMallocFromPoolAsync(&data, bytes, pool_.get(), context_.stream())
            : cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status);
  if (!crowds_libraries()) return data;
  give_back(data);
  trim();
  return nullptr;
}

// Asking for the free memory is slow, so that is done only when the pool has grown. A small pool is
// not to blame for a card that other processes have filled.
bool Pool::crowds_libraries() {
  if (!pool_) return false;
  const std::uint64_t before = reserved_;
  check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &reserved_));
  const std::size_t room = std::min(library_bytes, context_.properties().memory / 16);
  if (reserved_ <= before || reserved_ <= room) return false;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free < room;
}

void Pool::release(void* data, std::size_t bytes) noexcept {
  if (!context_.usable()) return;
  if (bytes > largest_spare || spare_bytes_ >= most_spare_bytes) return give_back(data);
  try {
    spares_[bytes].push_back(data);
    spare_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    give_back(data);
  }
}

void Pool::give_back_spares() noexcept {
  for (const auto& [bytes, blocks] : spares_) {
    for (void* data : blocks) give_back(data);
  }
  spares_.clear();
  spare_bytes_ = 0;
}

void Pool::give_back(void* data) noexcept {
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
  return reserved - used + spare_bytes_;
}

void Pool::trim() {
  give_back_spares();
  reserved_ = 0;
  context_.synchronize();  // Trimming skips blocks whose release has not been waited for.
  if (pool_) check(cudaMemPoolTrimTo(pool_.get(), 0));
}

}  // namespace fusemat::cuda
