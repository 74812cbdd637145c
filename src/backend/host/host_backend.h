// The host card: the CPU behind the backend interface.
#pragma once

#include <memory>

#include "backend/registry.h"

namespace fusemat::host {

Properties describe();
std::unique_ptr<Backend> open(Allocator& allocator, const KernelFolders& folders);

}  // namespace fusemat::host
