// Runs programs on a GPU: in the interpreter at first, and in generated code once they are hot.
#pragma once

#include <atomic>
#include <future>
#include <string>
#include <unordered_map>

#include "backend/cuda/compiler.h"
#include "backend/cuda/driver.h"
#include "fusemat/skeleton.h"

namespace fusemat::cuda {

class Runner {
 public:
  Runner(Context& context, const KernelFolders& folders);

  void run(const Program& program);
  Flags take_flags();
  // NVRTC must not be running when the process unloads it.
  void wait_for_compiler() noexcept;

 private:
  struct Kernel {
    double interpreted_seconds = 0;  // An estimate of what compiling would have saved so far.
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
  std::atomic<int> compiling_ = 0;
  Pinned flags_;
  Owned<void*, cudaFree> raised_;
  unsigned launches_ = 0;
};

}  // namespace fusemat::cuda
