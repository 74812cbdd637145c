// NVRTC, with a cache of its results on disk. It needs no GPU, and may be used from any thread.
#pragma once

#include <string>
#include <vector>

#include "backend/registry.h"

namespace fusemat::cuda {

class Compiler {
 public:
  // Generated code is compiled to round as R does. Users' code gets NVRTC's defaults, the toolkit's
  // headers and stand-ins for a few of C's.
  enum class Author { generator, user };

  // Reads the headers now, so that reinstalling the package cannot change them under this process.
  Compiler(int capability, const KernelFolders& folders, Author author = Author::generator);

  // The binary for this GPU, which is also put in the cache. Errors carry the compiler's log.
  // Given the C++ name of a kernel, the result starts with that kernel's symbol and a zero byte.
  std::string compile(const std::string& source, const std::string& kernel = {}) const;

  // The binary from the disk cache, or an empty string.
  std::string cached(const std::string& source, const std::string& kernel = {}) const;

 private:
  void remember(const std::string& source, const std::string& binary) const;

  std::vector<std::string> options_, header_names_, header_texts_;
  std::string cache_folder_;
  std::string environment_;  // Stands for everything but the source that decides the binary.
};

}  // namespace fusemat::cuda
