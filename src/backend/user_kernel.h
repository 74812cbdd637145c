// Users' own kernels, as backends receive them: checked, and in the card's own language, which is
// CUDA C++ for a GPU and OpenCL C for the host.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "fusemat/scalar.h"

namespace fusemat {

// The kind of error for source text that cannot be compiled.
constexpr const char* compile_error = "compile";

struct KernelSource {
  std::string text;
  std::string entry;  // The kernel's name, which in CUDA may have template arguments.
  int device = 0;     // On the host, a position in survey_opencl().
};

using Extents = std::array<Index, 3>;

struct LaunchLimits {
  Index group_size;
  Extents local;
  Extents groups;
  Index shared_bytes;  // What is left of a group's local memory beside the kernel's own arrays.
};

// If `local` does not divide `global`, a GPU runs whole groups, and the host picks another `local`.
struct Geometry {
  int dimensions = 1;
  Extents global{1, 1, 1};
  Extents local{1, 1, 1};
};

struct KernelArgument {
  enum class Kind : unsigned char { scalar, read, written, local };

  Kind kind;
  Word value;  // A scalar's bytes, or an address on the card.
  std::size_t bytes;
  const char* name;

  void* address() const { return reinterpret_cast<void*>(value); }
};

struct KernelLaunch {
  Geometry geometry;
  std::vector<KernelArgument> arguments;  // Only the host is given `local` ones.
  Index shared_bytes = 0;                 // Only a GPU uses this.
  void (*check_interrupt)() = nullptr;    // For a backend that waits. It may throw.
};

class UserKernel {
 public:
  virtual ~UserKernel() = default;
  virtual const LaunchLimits& limits() const = 0;
  virtual void launch(const KernelLaunch& launch) = 0;
};

struct OpenClDevice {
  std::string platform, platform_version, name, vendor, type, version, extensions;
  Index processors, clock, memory, largest_buffer, local_memory, group_size;
  bool has_double;
};

}  // namespace fusemat
