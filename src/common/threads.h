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

// The calling thread's number in its team.
int thread_number();

// Runs body(task, thread) for every task on up to `threads` threads. The body must not throw.
template <class Body>
void parallel_for(Index tasks, int threads, const Body& body) {
  threads = static_cast<int>(std::min<Index>({tasks, threads, thread_limit()}));
  if (threads <= 1) {
    for (Index task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (Index task = 0; task < tasks; ++task) body(task, thread_number());
}

}  // namespace fusemat
