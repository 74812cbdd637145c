// NVRTC, with a cache of its results on disk. It needs no GPU, and may be used from any thread.
#pragma once

#include <string>
#include <vector>

#include "backend/registry.h"

namespace fusemat::cuda {

class Compiler {
 public:
  // Reads the headers now, so that reinstalling the package cannot change them under this process.
  Compiler(int capability, const KernelFolders& folders);

  // The binary for this GPU, which is also put in the cache. Errors carry the compiler's log.
  std::string compile(const std::string& source) const;

  // The binary from the disk cache, or an empty string.
  std::string cached(const std::string& source) const;

 private:
  void remember(const std::string& source, const std::string& binary) const;

  std::vector<std::string> options_, header_names_, header_texts_;
  std::string cache_folder_;
  std::string environment_;  // Stands for everything but the source that decides the binary.
};

}  // namespace fusemat::cuda
