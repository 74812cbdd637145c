#pragma once

#include <memory>

#include "backend/cuda/context.h"

namespace fusemat::cuda {

std::unique_ptr<Tridiagonal> make_tridiagonal(Context& context);

}  // namespace fusemat::cuda
