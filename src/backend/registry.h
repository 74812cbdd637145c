// Finds and opens backends. Its source file is the only one that knows which were built.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"

namespace fusemat {

struct GpuSurvey {
  std::vector<Properties> gpus;
  std::string problem;  // Why there are none.
};

// Where run-time compilation finds the headers of inst/include, and where it keeps its results.
struct KernelFolders {
  std::string headers;
  std::string cache;
};

bool built_with_cuda();
GpuSurvey survey_gpus();
Properties host_properties();
std::unique_ptr<Backend> open_backend(int id, Allocator& allocator, const KernelFolders& folders);

// Generates and compiles a program's GPU kernel without a GPU. Returns the size of its binary.
std::size_t compile_for_gpu(const Program& program, int capability, const KernelFolders& folders);

}  // namespace fusemat
