// The kernels that nvcc compiles when the package is built. Each call queues work on the stream.
#pragma once

#include "backend/cuda/context.h"
#include "fusemat/skeleton.h"

namespace fusemat::cuda {

bool has_kernels_for_current_gpu();

void interpret(Context& context, const Launch& launch);

// Finishes a reduction whose blocks left `parts` partial results for each output.
void merge_partials(Context& context, const Launch& launch, Index parts);

void run_scan(Context& context, Reducer reducer, const View& from, const View& to);

void mirror_triangle(Context& context, Triangle source, const View& a);

}  // namespace fusemat::cuda
