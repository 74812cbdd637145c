// NVIDIA GPUs behind the backend interface. This header needs no CUDA header.
#pragma once

#include "backend/registry.h"

namespace fusemat::cuda {

GpuSurvey survey();
std::unique_ptr<Backend> open(const Properties& gpu, Allocator& allocator,
                              const KernelFolders& folders);
std::size_t compile_offline(const Program& program, int capability, const KernelFolders& folders);

}  // namespace fusemat::cuda
