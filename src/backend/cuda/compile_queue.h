// Compiles on other threads, the most wanted source first.
#pragma once

#include <atomic>
#include <future>
#include <list>
#include <mutex>

#include "backend/cuda/compiler.h"

namespace fusemat::cuda {

class CompileQueue {
 public:
  explicit CompileQueue(const Compiler& compiler) : compiler_(compiler) {}

  // `worth` outlives the job, and may grow while it waits.
  std::future<std::string> add(std::string source, const std::atomic<double>& worth);
  // Drops what has not been started, and waits for the rest.
  void stop() noexcept;

 private:
  struct Job {
    std::packaged_task<std::string()> task;
    const std::atomic<double>* worth;
  };

  void work();

  const Compiler& compiler_;
  std::mutex mutex_;
  std::list<Job> waiting_;
  int working_ = 0;
  std::list<std::future<void>> workers_;
};

}  // namespace fusemat::cuda
