// Products on cuBLAS.
#pragma once

#include "backend/cuda/context.h"

namespace fusemat::cuda {

std::unique_ptr<Blas> make_blas(Context& context);

// Of a library's float and double routines, the one for T.
template <class T, class InFloat, class InDouble>
auto routine_for(InFloat in_float, InDouble in_double) {
  if constexpr (same_type<T, float>) {
    return in_float;
  } else {
    return in_double;
  }
}

inline cublasOperation_t operation_of(bool transposed) {
  return transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

inline cublasFillMode_t fill_mode_of(Triangle triangle) {
  return triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

}  // namespace fusemat::cuda
