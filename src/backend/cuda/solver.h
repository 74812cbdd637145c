// Factorisations on cuSOLVER, and triangular solves on cuBLAS.
#pragma once

#include "backend/cuda/context.h"

namespace fusemat::cuda {

std::unique_ptr<Solver> make_solver(Context& context);

}  // namespace fusemat::cuda
