#include "backend/cuda/context.h"

#include <map>
#include <string>

#include "common/error.h"
#include "common/threads.h"

namespace fusemat::cuda {
namespace {

int started_at_depth = -1;
int current_device = 0;
std::map<int, std::string> faults;

[[noreturn]] void fail_after_fault(int device) {
  fail(Error::device, "GPU ", device, " has faulted (", faults[device],
       ") and its data are lost; restart R to use it again. Objects on other cards are intact");
}

// An error that a synchronisation repeats is there to stay.
void look_for_fault() {
  cudaGetLastError();
  if (const cudaError_t status = cudaDeviceSynchronize(); status != cudaSuccess) {
    faults[current_device] = cudaGetErrorString(status);
    fail_after_fault(current_device);
  }
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  look_for_fault();
  fail(status == cudaErrorMemoryAllocation ? Error::memory : Error::device,
       "CUDA failed: ", cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  look_for_fault();
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? Error::memory : Error::device,
       "cuBLAS failed: ", cublasGetStatusString(status));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return Event(event);
}

Pinned make_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
  return Pinned(memory);
}

bool forked() { return started_at_depth >= 0 && started_at_depth != fork_depth(); }

void start_cuda() {
  if (forked()) {
    fail(Error::fork,
         "a GPU cannot be used in a forked process such as mclapply()'s; use a PSOCK cluster "
         "(parallel::makeCluster()), or card(\"host\")");
  }
  started_at_depth = fork_depth();
}

Context::Context(Backend& backend, int device) : backend_(backend), device_(device) {
  activate();
  stream_ = make_stream();
}

void Context::activate() const {
  start_cuda();
  if (faults.contains(device_)) fail_after_fault(device_);
  // Another package may have changed the current device.
  current_device = device_;
  check(cudaSetDevice(device_));
}

bool Context::usable() const noexcept { return !forked() && !faults.contains(device_); }

cublasHandle_t Context::cublas() {
  if (!cublas_) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle));
    cublas_.reset(handle);
    check(cublasSetStream(handle, stream()));
  }
  return cublas_.get();
}

}  // namespace fusemat::cuda
