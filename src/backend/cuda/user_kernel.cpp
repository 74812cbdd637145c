#include "backend/cuda/user_kernel.h"

#include "backend/cuda/compiler.h"
#include "backend/cuda/driver.h"

namespace fusemat::cuda {
namespace {

class CudaKernel final : public UserKernel {
 public:
  CudaKernel(Context& context, CUfunction function) : context_(context), function_(function) {
    const auto device = [&](cudaDeviceAttr attribute) {
      int value = 0;
      check(cudaDeviceGetAttribute(&value, attribute, context.device()));
      return value;
    };
    limits_ = {kernel_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
               {device(cudaDevAttrMaxBlockDimX), device(cudaDevAttrMaxBlockDimY),
                device(cudaDevAttrMaxBlockDimZ)},
               {device(cudaDevAttrMaxGridDimX), device(cudaDevAttrMaxGridDimY),
                device(cudaDevAttrMaxGridDimZ)},
               device(cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                   kernel_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)};
    shared_allowed_ = kernel_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  }

  const LaunchLimits& limits() const override { return limits_; }

  void launch(const KernelLaunch& launch) override {
    // A kernel must ask for more than 48 KB.
    if (launch.shared_bytes > shared_allowed_) {
      set_kernel_attribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           static_cast<int>(launch.shared_bytes));
      shared_allowed_ = launch.shared_bytes;
    }
    addresses_.clear();
    for (const KernelArgument& argument : launch.arguments)
      addresses_.push_back(const_cast<Word*>(&argument.value));
    const Extents& local = launch.geometry.local;
    const auto groups = [&](int axis) {
      return divide_up(launch.geometry.global[axis], local[axis]);
    };
    launch_kernel(function_, dim3(groups(0), groups(1), groups(2)),
                  dim3(local[0], local[1], local[2]), context_.stream(), addresses_.data(),
                  static_cast<unsigned>(launch.shared_bytes));
  }

 private:
  Context& context_;
  CUfunction function_;
  LaunchLimits limits_;
  Index shared_allowed_;
  std::vector<void*> addresses_;
};

}  // namespace

UserBinary compile_user_kernel(const KernelSource& source, int capability,
                               const KernelFolders& folders) {
  const Compiler compiler(capability, folders, Compiler::Author::user);
  std::string result = compiler.cached(source.text, source.entry);
  const bool was_cached = !result.empty();
  if (!was_cached) result = compiler.compile(source.text, source.entry);
  const std::size_t end = result.find('\0');
  return {result.substr(0, end), result.substr(end + 1), was_cached};
}

std::unique_ptr<UserKernel> load_user_kernel(Context& context, const KernelSource& source,
                                             const KernelFolders& folders) {
  const UserBinary built = compile_user_kernel(source, context.properties().capability, folders);
  if (!built.was_cached) ++context.counters().compiles;
  return std::make_unique<CudaKernel>(context, load_kernel(built.binary, built.symbol.c_str()));
}

}  // namespace fusemat::cuda
