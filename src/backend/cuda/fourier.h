// Transforms by cuFFT.
#pragma once

#include <memory>

#include "backend/cuda/context.h"
#include "backend/fourier.h"

namespace fusemat::cuda {

std::unique_ptr<Fourier> make_fourier(Context& context);

}  // namespace fusemat::cuda
