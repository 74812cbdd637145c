// Plain loops. They are never chosen for speed, and let the method be tested without a GPU.
#pragma once

#include <memory>

#include "backend/int8_engine.h"

namespace fusemat::host {

std::unique_ptr<Int8Engine> make_int8_engine();

}  // namespace fusemat::host
