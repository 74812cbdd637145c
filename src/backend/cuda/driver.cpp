#include "backend/cuda/driver.h"

#include <dlfcn.h>

#include "common/error.h"

namespace fusemat::cuda {
namespace {

template <class Function>
Function* look_up(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address == nullptr) fail(Error::device, "the NVIDIA driver has no ", name);
  return reinterpret_cast<Function*>(address);
}

// The runtime uses the same numbers for the same errors.
void check(CUresult status) { cuda::check(static_cast<cudaError_t>(status)); }

}  // namespace

CUfunction load_kernel(const std::string& binary, const char* name) {
  static auto* const load = look_up<decltype(cuModuleLoadData)>("cuModuleLoadData");
  static auto* const find = look_up<decltype(cuModuleGetFunction)>("cuModuleGetFunction");
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  check(load(&module, binary.data()));
  check(find(&kernel, module, name));
  return kernel;
}

void launch_kernel(CUfunction kernel, dim3 grid, dim3 block, cudaStream_t stream, void** arguments,
                   unsigned shared_bytes) {
  static auto* const launch = look_up<decltype(cuLaunchKernel)>("cuLaunchKernel");
  check(launch(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream,
               arguments, nullptr));
}

int kernel_attribute(CUfunction kernel, CUfunction_attribute attribute) {
  static auto* const get = look_up<decltype(cuFuncGetAttribute)>("cuFuncGetAttribute");
  int value = 0;
  check(get(&value, attribute, kernel));
  return value;
}

void set_kernel_attribute(CUfunction kernel, CUfunction_attribute attribute, int value) {
  static auto* const set = look_up<decltype(cuFuncSetAttribute)>("cuFuncSetAttribute");
  check(set(kernel, attribute, value));
}

}  // namespace fusemat::cuda
