// Finds and opens backends. Its source file is the only one that knows which were built.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"

namespace fusemat {

struct OpenClDevice;

struct GpuSurvey {
  std::vector<Properties> gpus;
  std::string problem;  // Why there are none.
};

// Where run-time compilation finds the headers of inst/include, and where it keeps its results.
struct KernelFolders {
  std::string headers;
  std::string cache;
  std::string opencl_worker;  // The program that runs OpenCL. Empty if it was not built.
};

bool built_with_cuda();
GpuSurvey survey_gpus();
// Throws, saying what to install, if there is no device.
std::vector<OpenClDevice> survey_opencl(const KernelFolders& folders);
Properties host_properties();
std::unique_ptr<Backend> open_backend(int id, Allocator& allocator, const KernelFolders& folders);

// Generates and compiles a program's GPU kernel without a GPU. Returns the size of its binary.
std::size_t compile_for_gpu(const Program& program, int capability, const KernelFolders& folders);
// The same for a user's kernel.
std::size_t compile_for_gpu(const KernelSource& source, int capability,
                            const KernelFolders& folders);

}  // namespace fusemat
