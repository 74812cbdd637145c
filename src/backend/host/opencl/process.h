// R's side of the OpenCL worker process.
#pragma once

#include <sys/types.h>

#include "backend/host/opencl/protocol.h"

namespace fusemat::host::opencl {

constexpr const char* opencl_error = "opencl";

class Process {
 public:
  // The worker of this process, which is started if none is running.
  static Process& running(const std::string& program);

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Differs from that of every earlier worker, whose kernels this one does not have.
  int generation() const { return generation_; }

  // The reply, after its status. If the worker dies, fails to run a kernel or is interrupted, this
  // object is destroyed before the exception leaves.
  Message ask(Message request, void (*check_interrupt)() = nullptr);

  const Area& area() const { return area_; }
  void resize_area(std::size_t bytes);

  // Ends the running worker, and destroys its object.
  static void stop();

 private:
  struct Descriptor {
    int number = -1;
    ~Descriptor();
  };

  explicit Process(const std::string& program);
  bool has_ended() const;
  [[noreturn]] void fail_after_death();

  Descriptor socket_, memory_;
  Area area_;
  pid_t id_ = 0;
  int fork_depth_, generation_;
};

}  // namespace fusemat::host::opencl
