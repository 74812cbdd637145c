// One background thread that runs tasks in order.
#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <queue>
#include <thread>
#include <utility>

namespace fusemat {

class Worker {
 public:
  Worker() : thread_([this] { serve(); }) {}
  ~Worker() {
    push({});
    thread_.join();
  }

  template <class Body>
  std::shared_future<void> post(Body body) {
    Task task(std::move(body));
    std::shared_future<void> done = task.get_future();
    push(std::move(task));
    return done;
  }

 private:
  using Task = std::packaged_task<void()>;

  void push(Task task) {
    const std::lock_guard<std::mutex> lock(mutex_);
    tasks_.push(std::move(task));
    posted_.notify_one();
  }

  Task pop() {
    std::unique_lock<std::mutex> lock(mutex_);
    posted_.wait(lock, [this] { return !tasks_.empty(); });
    Task task = std::move(tasks_.front());
    tasks_.pop();
    return task;
  }

  // An empty task ends the thread.
  void serve() {
    for (Task task = pop(); task.valid(); task = pop()) task();
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::queue<Task> tasks_;
  std::thread thread_;
};

}  // namespace fusemat
