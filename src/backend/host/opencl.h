// Users' kernels on the host card. They run in a worker process, on copies of their arguments, so
// that one which faults or writes out of bounds cannot harm R. `worker` is that program's path.
#pragma once

#include <memory>

#include "backend/user_kernel.h"

namespace fusemat::host {

std::vector<OpenClDevice> opencl_devices(const std::string& worker);

std::unique_ptr<UserKernel> load_opencl_kernel(const std::string& worker,
                                               const KernelSource& source);

}  // namespace fusemat::host
