// Threads for the host card and for copies. An OpenMP team spins when idle and waits for every
// member, so it fights a threaded BLAS for cores, and stalls for a time slice when two members
// share one. These sleep at once, and nobody waits for one that has no task.
#pragma once

#include "common/threads.h"

namespace fusemat {

// Each has a team of its own.
enum class Caller { r, background };

using TaskRunner = void (*)(const void* body, Index task, int thread);
void run_on_team(Index tasks, int threads, TaskRunner runner, const void* body, Caller caller);

// Runs body(task, thread) for every task, with `thread` below `threads`. The body must not throw.
template <class Body>
void share_tasks(Index tasks, int threads, const Body& body, Caller caller = Caller::r) {
  const TaskRunner runner = [](const void* given, Index task, int thread) {
    (*static_cast<const Body*>(given))(task, thread);
  };
  run_on_team(tasks, threads, runner, &body, caller);
}

}  // namespace fusemat
