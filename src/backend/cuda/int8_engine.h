// Int8 products on the tensor cores, through cuBLAS, and the kernels around them.
#pragma once

#include "backend/cuda/context.h"
#include "backend/int8_engine.h"

namespace fusemat::cuda {

std::unique_ptr<Int8Engine> make_int8_engine(Context& context);

}  // namespace fusemat::cuda
