// The few calls of CUDA's driver interface that load and launch compiled binaries. They are looked
// up at first use, so the package loads on a machine without a driver.
#pragma once

#include <cuda.h>

#include <string>

#include "backend/cuda/context.h"

namespace fusemat::cuda {

// The binary stays loaded on the current GPU until the process ends.
CUfunction load_kernel(const std::string& binary, const char* name);

void launch_kernel(CUfunction kernel, dim3 grid, dim3 block, cudaStream_t stream, void** arguments,
                   unsigned shared_bytes = 0);

int kernel_attribute(CUfunction kernel, CUfunction_attribute attribute);
void set_kernel_attribute(CUfunction kernel, CUfunction_attribute attribute, int value);

}  // namespace fusemat::cuda
