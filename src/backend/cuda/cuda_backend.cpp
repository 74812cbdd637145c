#include "backend/cuda/cuda_backend.h"

#include "backend/cuda/blas.h"
#include "backend/cuda/codegen.h"
#include "backend/cuda/distances.h"
#include "backend/cuda/fourier.h"
#include "backend/cuda/indexer.h"
#include "backend/cuda/kernels.h"
#include "backend/cuda/pool.h"
#include "backend/cuda/runner.h"
#include "backend/cuda/solver.h"
#include "backend/cuda/tiling.h"
#include "backend/cuda/transfers.h"
#include "backend/cuda/user_kernel.h"
#include "common/error.h"

namespace fusemat::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  CudaBackend(Properties gpu, Allocator& allocator, const KernelFolders& folders)
      : Backend(allocator),
        properties_(std::move(gpu)),
        folders_(folders),
        context_(*this, properties_.id),
        pool_(context_),
        transfers_(context_),
        runner_(context_, folders),
        blas_(make_blas(context_)),
        solver_(make_solver(context_)) {}

  const Properties& properties() const override { return properties_; }
  void require_usable() const override { context_.activate(); }
  void shut_down() noexcept override {
    if (!forked()) runner_.wait_for_compiler();
  }

  void* allocate(std::size_t bytes) override { return pool_.allocate(bytes); }
  void release(void* data, std::size_t bytes) noexcept override { pool_.release(data, bytes); }
  std::size_t cached_bytes() override { return pool_.cached_bytes(); }
  void trim() override { pool_.trim(); }
  std::size_t free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    return free;
  }

  void upload(const void* from, DType from_type, const View& to) override {
    transfers_.upload(from, from_type, to);
  }
  void download(const View& from, void* to, DType to_type) override {
    transfers_.download(from, to, to_type);
  }
  std::function<void()> upload_ahead(const View& from, const View& to) override {
    return transfers_.upload_ahead(from, to);
  }
  void synchronize() override { context_.synchronize(); }
  double* mailbox() override { return static_cast<double*>(mailbox_.get()); }
  Flags take_flags() override { return runner_.take_flags(); }

  void run(const Program& program) override { runner_.run(program); }
  void scan(Reducer reducer, const View& from, const View& to) override {
    run_scan(context_, reducer, from, to);
  }

  std::unique_ptr<UserKernel> load(const KernelSource& source) override {
    return load_user_kernel(context_, source, folders_);
  }
  void* stream() const override { return context_.stream(); }

  Indexer& indexer() override { return *indexer_; }
  Distances& distances() override { return distances_; }
  Fourier* fourier() override { return fourier_.get(); }

  Blas& blas() override { return *blas_; }
  Solver& solver() override { return *solver_; }

 private:
  Properties properties_;
  KernelFolders folders_;
  Context context_;
  Pool pool_;
  Transfers transfers_;
  Runner runner_;
  Pinned mailbox_ = make_pinned(sizeof(double));
  std::unique_ptr<Indexer> indexer_ = make_indexer(context_);
  CudaDistances distances_{context_};
  std::unique_ptr<Fourier> fourier_ = make_fourier(context_);
  std::unique_ptr<Blas> blas_;
  std::unique_ptr<Solver> solver_;
};

Properties describe(int id) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, id));
  Properties properties{id, device.name, device.totalGlobalMem, device.multiProcessorCount,
                        10 * device.major + device.minor};
  check(cudaDriverGetVersion(&properties.driver_version));
  int slowdown = 0;
  check(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, id));
  properties.bytes_per_addition = slowdown <= 4 ? 0.4 : 3;
  return properties;
}

// CUDA has one error for a driver that is missing and one that is old.
std::string driver_problem() {
  int version = 0;
  cudaDriverGetVersion(&version);
  if (version == 0) return "no NVIDIA driver was found";
  return text("the NVIDIA driver is too old: it supports CUDA ", version / 1000, ".",
              version % 1000 / 10, ", and fusemat was built with CUDA ", CUDART_VERSION / 1000);
}

}  // namespace

GpuSurvey survey() {
  if (forked()) start_cuda();
  GpuSurvey found;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) {
    cudaGetLastError();
    found.problem =
        status == cudaErrorInsufficientDriver ? driver_problem() : cudaGetErrorString(status);
    return found;
  }
  start_cuda();
  for (int id = 0; id < count; ++id) found.gpus.push_back(describe(id));
  return found;
}

std::unique_ptr<Backend> open(const Properties& gpu, Allocator& allocator,
                              const KernelFolders& folders) {
  auto backend = std::make_unique<CudaBackend>(gpu, allocator, folders);
  if (!has_kernels_for_current_gpu()) {
    fail(Error::card, "fusemat was not built for GPU ", gpu.id, " (", gpu.name,
         "); reinstall it on this machine, or with FUSEMAT_CUDA_ARCH=", gpu.capability);
  }
  return backend;
}

std::size_t compile_offline(const Program& program, int capability, const KernelFolders& folders) {
  constexpr int processors = 100;
  const Launch launch{choose_tiling(program, processors), nullptr, nullptr, 0, nullptr, program};
  const Compiler compiler(capability, folders);
  const std::string source = source_of(launch);
  const std::string binary = compiler.cached(source);
  return binary.empty() ? compiler.compile(source).size() : binary.size();
}

}  // namespace fusemat::cuda
