// Host threads, and what survives a fork.
#pragma once

#include <algorithm>

#include "fusemat/scalar.h"

namespace fusemat {

// How many forks lie between the process that loaded the package and this one.
int fork_depth();

// OpenMP's limit, or 1 in a forked child, where the parent's threads are gone and a team would
// hang.
int thread_limit();

}  // namespace fusemat
