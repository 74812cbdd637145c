// The host card: the CPU behind the backend interface.
#pragma once

#include <memory>

#include "backend/backend.h"

namespace fusemat::host {

Properties describe();
std::unique_ptr<Backend> open(Allocator& allocator);

}  // namespace fusemat::host
