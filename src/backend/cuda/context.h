// One GPU's stream and library handles, and the checks on every call to them.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <memory>
#include <type_traits>

#include "backend/backend.h"

namespace fusemat::cuda {

// Each throws a classed error on failure. One that CUDA cannot recover from also ends the use of
// the current GPU.
void check(cudaError_t status);
void check(cublasStatus_t status);

// Owns a CUDA handle.
template <class Handle, auto destroy>
struct Destroy {
  void operator()(Handle handle) const { destroy(handle); }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle, destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Pinned = Owned<void*, cudaFreeHost>;

Stream make_stream();
Event make_event();
Pinned make_pinned(std::size_t bytes);

// Whether this is the forked child of a process that had started CUDA.
bool forked();

// Marks CUDA as started in this process. Throws in such a child.
void start_cuda();

class Context {
 public:
  Context(Backend& backend, int device);

  // Makes this the current GPU. Throws after a fork or a fault.
  void activate() const;
  bool usable() const noexcept;

  int device() const { return device_; }
  const Properties& properties() const { return backend_.properties(); }
  Counters& counters() const { return backend_.counters; }
  cudaStream_t stream() const { return stream_.get(); }
  cublasHandle_t cublas();
  Buffer scratch(std::size_t bytes) { return backend_.scratch(bytes); }
  void synchronize() const { check(cudaStreamSynchronize(stream())); }

 private:
  Backend& backend_;
  int device_;
  Stream stream_;
  Owned<cublasHandle_t, cublasDestroy_v2> cublas_;
};

}  // namespace fusemat::cuda
