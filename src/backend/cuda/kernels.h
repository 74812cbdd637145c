// The kernels that nvcc compiles when the package is built. Each call queues work on the stream.
#pragma once

#include "backend/cuda/context.h"
#include "fusemat/skeleton.h"

namespace fusemat::cuda {

bool has_kernels_for_current_gpu();

void interpret(Context& context, const Launch& launch);

// Finishes reductions of `terms` elements each, from `parts` partial results for all of `out`.
void merge_partials(Context& context, const Accumulator* partials, Index parts, Reduction reduction,
                    Index terms, const View& out);

void run_scan(Context& context, Reducer reducer, const View& from, const View& to);

// One triangle of c = alpha x'x + beta c, for a tall double matrix with few columns.
bool suits_thin_gram(const Context& context, const Factor& x_transposed);
void thin_gram(Context& context, Triangle triangle, double alpha, const View& x, double beta,
               const View& c);

// The lower triangle of c = alpha x' diag(weights) x, on compute capability 9.0 alone.
bool suits_weighted_gram(const Context& context, const Factor& x_transposed);
void weighted_gram(Context& context, double alpha, const View& x, const double* weights,
                   const View& c);

// c = alpha a b + beta c in float, on compute capability 9.0 alone.
void sliced_gemm(Context& context, double alpha, const Factor& a, const Factor& b, double beta,
                 const View& c);

void mirror_triangle(Context& context, Triangle source, const View& a);

}  // namespace fusemat::cuda
