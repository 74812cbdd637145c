#include "backend/registry.h"

#include "backend/host/host_backend.h"
#include "backend/host/opencl.h"
#include "common/error.h"

#ifdef FUSEMAT_CUDA
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/user_kernel.h"
#endif

namespace fusemat {

#ifdef FUSEMAT_CUDA

bool built_with_cuda() { return true; }
GpuSurvey survey_gpus() { return cuda::survey(); }

std::size_t compile_for_gpu(const Program& program, int capability, const KernelFolders& folders) {
  return cuda::compile_offline(program, capability, folders);
}

std::size_t compile_for_gpu(const KernelSource& source, int capability,
                            const KernelFolders& folders) {
  return cuda::compile_user_kernel(source, capability, folders).binary.size();
}

#else

bool built_with_cuda() { return false; }
GpuSurvey survey_gpus() { return {{}, "fusemat was built without CUDA"}; }

std::size_t compile_for_gpu(const Program&, int, const KernelFolders&) {
  fail(Error::card, survey_gpus().problem);
}

std::size_t compile_for_gpu(const KernelSource&, int, const KernelFolders&) {
  fail(Error::card, survey_gpus().problem);
}

#endif

std::vector<OpenClDevice> survey_opencl(const KernelFolders& folders) {
  return host::opencl_devices(folders.opencl_worker);
}

Properties host_properties() { return host::describe(); }

std::unique_ptr<Backend> open_backend(int id, Allocator& allocator, const KernelFolders& folders) {
  if (id == host_id) return host::open(allocator, folders);
  const GpuSurvey survey = survey_gpus();
#ifdef FUSEMAT_CUDA
  for (const Properties& gpu : survey.gpus) {
    if (gpu.id == id) return cuda::open(gpu, allocator, folders);
  }
#endif
  fail(Error::card, "there is no GPU ", id, ": ",
       survey.gpus.empty() ? survey.problem : text("the last is GPU ", survey.gpus.back().id));
}

}  // namespace fusemat
