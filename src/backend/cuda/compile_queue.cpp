#include "backend/cuda/compile_queue.h"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>

#include "common/threads.h"

namespace fusemat::cuda {

std::future<std::string> CompileQueue::add(std::string source, const std::atomic<double>& worth) {
  workers_.remove_if([](const std::future<void>& worker) {
    return worker.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  std::packaged_task<std::string()> task(
      [this, source = std::move(source)] { return compiler_.compile(source); });
  std::future<std::string> binary = task.get_future();
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({std::move(task), &worth});
  if (working_ < std::max(1, thread_limit() / 2)) {
    workers_.push_back(std::async(std::launch::async, [this] { work(); }));
    ++working_;
  }
  return binary;
}

void CompileQueue::work() {
  // On Linux this is the one thread's. A copy would otherwise wait for the cores that compile.
  setpriority(PRIO_PROCESS, 0, 10);
  std::unique_lock lock(mutex_);
  while (!waiting_.empty()) {
    const auto next = std::ranges::max_element(
        waiting_, [](const Job& a, const Job& b) { return *a.worth < *b.worth; });
    std::packaged_task<std::string()> task = std::move(next->task);
    waiting_.erase(next);
    lock.unlock();
    task();
    lock.lock();
  }
  --working_;
}

void CompileQueue::stop() noexcept {
  {
    const std::scoped_lock lock(mutex_);
    waiting_.clear();
  }
  workers_.clear();
}

}  // namespace fusemat::cuda
