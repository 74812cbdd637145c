// The host card's threads. Its work alternates with a BLAS that has threads of its own, and an
// OpenMP team, which spins when idle and waits for every member, then loses most of its time
// fighting them for cores. These sleep at once, and nobody waits for one that has no task.
#pragma once

#include "common/threads.h"

namespace fusemat::host {

using TaskRunner = void (*)(const void* body, Index task, int thread);
void run_on_team(Index tasks, int threads, TaskRunner runner, const void* body);

// Runs body(task, thread) for every task, with `thread` below `threads`. The body must not throw.
template <class Body>
void share_tasks(Index tasks, int threads, const Body& body) {
  const TaskRunner runner = [](const void* given, Index task, int thread) {
    (*static_cast<const Body*>(given))(task, thread);
  };
  run_on_team(tasks, threads, runner, &body);
}

}  // namespace fusemat::host
