// Runs programs on a GPU: in the interpreter at first, and in generated code once they are hot.
#pragma once

#include <atomic>
#include <future>
#include <string>
#include <unordered_map>

#include "backend/cuda/compile_queue.h"
#include "backend/cuda/driver.h"
#include "fusemat/skeleton.h"

namespace fusemat::cuda {

class Runner {
 public:
  Runner(Context& context, const KernelFolders& folders);

  void run(const Program& program);
  Flags take_flags();
  // NVRTC must not be running when the process unloads it.
  void wait_for_compiler() noexcept { queue_.stop(); }

 private:
  struct Kernel {
    // An estimate of what compiling would have saved so far.
    std::atomic<double> interpreted_seconds = 0;
    std::future<std::string> binary;
    CUfunction function = nullptr;
    bool started = false;
  };

  // Null while the interpreter should run it.
  CUfunction compiled(const Launch& launch);
  void start(Kernel& kernel, const Launch& launch);

  Context& context_;
  Compiler compiler_;
  std::unordered_map<std::string, Kernel> kernels_;
  CompileQueue queue_{compiler_};
  Pinned flags_;
  Owned<void*, cudaFree> raised_;
  unsigned launches_ = 0;
};

}  // namespace fusemat::cuda
