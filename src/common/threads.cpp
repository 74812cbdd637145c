#include "common/threads.h"

#include <pthread.h>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace fusemat {
namespace {

int forks = 0;
[[maybe_unused]] const int watching = pthread_atfork(nullptr, nullptr, [] { ++forks; });

}  // namespace

int fork_depth() { return forks; }

#ifdef _OPENMP
int thread_limit() {
  return forks > 0 ? 1 : std::min(omp_get_max_threads(), omp_get_thread_limit());
}
#else
int thread_limit() { return 1; }
#endif

}  // namespace fusemat
