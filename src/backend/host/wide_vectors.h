// For files whose loops must be vectorised. It sets a compiler option, so it is included first.
#pragma once

// R's default flags stop GCC from vectorising a loop that chooses between floating-point values,
// in case the unchosen one traps. R runs with traps off.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-trapping-math")
#endif

#include <cstddef>

// Gives a function a second copy for wide vectors, chosen at load time.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define FUSEMAT_WIDE_VECTORS __attribute__((target_clones("default", "avx2")))
#else
#define FUSEMAT_WIDE_VECTORS
#endif
