// OpenCL C, adapted for each kind of card. Every line keeps its number.
#pragma once

#include "kernels/signature.h"

namespace fusemat::kernels {

// As CUDA C++. The entry takes the kernel's parameters, with an offset into shared memory for each
// local pointer, and then the launch's three extents and its number of dimensions. `program` is
// the preprocessed source.
KernelSource opencl_as_cuda(const std::string& source, const Tokens& program,
                            const Signature& signature);

// For an OpenCL runtime, with two things that kernels use although the standard lacks them: sign()
// of integers, and local arrays in inner blocks.
std::string opencl_as_standard(const std::string& source);

}  // namespace fusemat::kernels
