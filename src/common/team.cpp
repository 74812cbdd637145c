#include "common/team.h"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace fusemat {
namespace {

// Each thread that joins a job wakes this many more, so that the caller pays for few.
constexpr int fan_out = 3;

struct Job {
  Index tasks;
  int threads;
  TaskRunner runner;
  const void* body;
  int joined = 1;
  std::atomic<Index> next{0};
  std::atomic<int> helpers{0};

  bool wants_help() const { return joined < threads && next < tasks; }
  void work(int thread) {
    for (Index task = next++; task < tasks; task = next++) runner(body, task, thread);
  }
};

class Team {
 public:
  ~Team() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    called_.notify_all();
    for (std::thread& member : members_) member.join();
  }

  // A job that comes during another, from one of its tasks or another thread, gets no help.
  void run(Job& job) {
    const bool helped = offer(job);
    job.work(0);
    if (!helped) return;
    {
      const std::lock_guard lock(mutex_);
      job_ = nullptr;
    }
    while (job.helpers > 0) std::this_thread::yield();
  }

 private:
  bool offer(Job& job) {
    std::unique_lock lock(mutex_);
    if (job_ != nullptr) return false;
    if (std::ssize(members_) < job.threads - 1) recruit(job.threads - 1);
    job_ = &job;
    lock.unlock();
    wake(std::min(fan_out, job.threads - 1));
    return true;
  }

  // Members inherit the mask, which leaves signals to R's own thread.
  void recruit(std::size_t count) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      while (members_.size() < count) members_.emplace_back([this] { serve(); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Fewer threads do the same work.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void wake(int count) {
    for (int i = 0; i < count; ++i) called_.notify_one();
  }

  void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      called_.wait(lock, [this] { return closing_ || (job_ != nullptr && job_->wants_help()); });
      if (closing_) return;
      Job& job = *job_;
      const int thread = job.joined++;
      ++job.helpers;
      lock.unlock();
      wake(std::min(fan_out, job.threads - 1 - fan_out * thread));
      job.work(thread);
      --job.helpers;
    }
  }

  std::mutex mutex_;
  std::condition_variable called_;
  Job* job_ = nullptr;
  bool closing_ = false;
  std::vector<std::thread> members_;
};

// A forked child has none of the threads, so it must not wait for them as it ends.
struct Owner {
  Team* team = new Team;
  ~Owner() {
    if (fork_depth() == 0) delete team;
  }
};

}  // namespace

void run_on_team(Index tasks, int threads, TaskRunner runner, const void* body, Caller caller) {
  static const Owner owners[2];
  if (tasks > 1 && threads > 1 && thread_limit() > 1) {
    Job job{tasks, static_cast<int>(std::min<Index>({tasks, threads, thread_limit()})), runner,
            body};
    return owners[static_cast<int>(caller)].team->run(job);
  }
  for (Index task = 0; task < tasks; ++task) runner(body, task, 0);
}

}  // namespace fusemat
