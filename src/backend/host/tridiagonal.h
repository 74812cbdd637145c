#pragma once

#include <memory>

#include "backend/backend.h"

namespace fusemat::host {

std::unique_ptr<Tridiagonal> make_tridiagonal();

}  // namespace fusemat::host
