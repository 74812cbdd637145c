// Users' kernels on a GPU. This header needs no CUDA header.
#pragma once

#include "backend/registry.h"
#include "backend/user_kernel.h"

namespace fusemat::cuda {

class Context;

struct UserBinary {
  std::string symbol, binary;
  bool was_cached;
};

// Needs no GPU.
UserBinary compile_user_kernel(const KernelSource& source, int capability,
                               const KernelFolders& folders);

std::unique_ptr<UserKernel> load_user_kernel(Context& context, const KernelSource& source,
                                             const KernelFolders& folders);

}  // namespace fusemat::cuda
