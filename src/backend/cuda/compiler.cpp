#include "backend/cuda/compiler.h"

#include <nvrtc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <mutex>
#include <thread>

#include "backend/user_kernel.h"
#include "common/error.h"

namespace fusemat::cuda {
namespace {

namespace fs = std::filesystem;

// At about 20 KB each.
constexpr std::size_t most_cached_kernels = 1000;

// NVRTC has their functions built in, but not the files.
constexpr const char* c_headers[] = {"math.h",   "cmath",   "float.h",  "cfloat",
                                     "limits.h", "climits", "stdint.h", "cstdint",
                                     "stddef.h", "cstddef", "stdio.h",  "cstdio"};

void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) fail(Error::device, "NVRTC failed: ", nvrtcGetErrorString(status));
}

std::string read_file(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

// Sixteen characters.
std::string digest(const std::string& bytes) {
  return text(std::hex, std::hash<std::string>()(bytes) | std::size_t(1) << 63);
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& string : strings) pointers.push_back(string.c_str());
  return pointers;
}

struct NvrtcProgram {
  nvrtcProgram handle = nullptr;
  ~NvrtcProgram() { nvrtcDestroyProgram(&handle); }

  template <class Size, class Read>
  std::string read(Size size_of, Read read_into) const {
    std::size_t size = 0;
    check(size_of(handle, &size));
    std::string result(size, '\0');
    check(read_into(handle, result.data()));
    return result;
  }
};

// During its first compilation in a process, NVRTC 13.0 answers Ctrl-C by ending the process,
// unless that signal is being ignored. So the first is of an empty program, with it ignored.
void compile_nothing() {
  NvrtcProgram program;
  check(nvrtcCreateProgram(&program.handle, "", "empty.cu", 0, nullptr, nullptr));
  struct sigaction ignore = {};
  struct sigaction before = {};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGINT, &ignore, &before);
  nvrtcCompileProgram(program.handle, 0, nullptr);
  sigaction(SIGINT, &before, nullptr);
}

constexpr const char* extension = ".kernel";

// Removes the older half of the kernels when there are too many.
void prune(const fs::path& folder) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == extension)
      files.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  if (files.size() <= most_cached_kernels) return;
  std::ranges::sort(files);
  for (std::size_t i = 0; i < files.size() / 2; ++i) fs::remove(files[i].second, ignored);
}

}  // namespace

Compiler::Compiler(int capability, const KernelFolders& folders, Author author)
    : options_{text("--gpu-architecture=sm_", capability), "--std=c++20"},
      cache_folder_(folders.cache) {
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor));
  if (author == Author::user) {
    options_.insert(options_.end(), {"--device-as-default-execution-space",
                                     "-I" FUSEMAT_CUDA_HEADERS, "-I" FUSEMAT_CUDA_HEADERS "/cccl"});
  } else {
    options_.emplace_back("--fmad=false");
    if (major * 100 + minor >= 1204) options_.emplace_back("--minimal");
  }
  for (const auto& entry :
       fs::recursive_directory_iterator(fs::path(folders.headers) / "fusemat")) {
    if (entry.is_regular_file())
      header_names_.push_back(entry.path().lexically_relative(folders.headers));
  }
  std::ranges::sort(header_names_);
  std::string everything = text(major, ".", minor);
  for (const std::string& option : options_) everything += option;
  for (const std::string& name : header_names_) {
    everything += header_texts_.emplace_back(read_file(fs::path(folders.headers) / name));
  }
  environment_ = digest(everything);
  if (author != Author::user) return;
  for (const char* name : c_headers) {
    header_names_.emplace_back(name);
    header_texts_.emplace_back("#include \"fusemat/user/c_library.h\"\n");
  }
}

std::string Compiler::compile(const std::string& source, const std::string& kernel) const {
  static std::once_flag first;
  std::call_once(first, compile_nothing);
  NvrtcProgram program;
  check(nvrtcCreateProgram(&program.handle, source.c_str(), "kernel.cu",
                           static_cast<int>(header_names_.size()), c_strings(header_texts_).data(),
                           c_strings(header_names_).data()));
  if (!kernel.empty()) check(nvrtcAddNameExpression(program.handle, kernel.c_str()));
  const nvrtcResult status = nvrtcCompileProgram(program.handle, static_cast<int>(options_.size()),
                                                 c_strings(options_).data());
  if (status != NVRTC_SUCCESS) {
    fail(compile_error, "the kernel did not compile:\n",
         program.read(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());
  }
  std::string binary = program.read(nvrtcGetCUBINSize, nvrtcGetCUBIN);
  if (!kernel.empty()) {
    const char* symbol = nullptr;
    check(nvrtcGetLoweredName(program.handle, kernel.c_str(), &symbol));
    binary = std::string(symbol) + '\0' + binary;
  }
  remember(source + kernel, binary);
  return binary;
}

// A file holds a digest of its source and binary, then the binary. One that is damaged, or is for
// another source, is ignored.
std::string Compiler::cached(const std::string& source, const std::string& kernel) const {
  if (cache_folder_.empty()) return {};
  const std::string key = source + kernel;
  const fs::path path = fs::path(cache_folder_) / (digest(environment_ + key) + extension);
  const std::string contents = read_file(path);
  const std::size_t header = environment_.size();
  if (contents.size() <= header) return {};
  std::string binary = contents.substr(header);
  if (!contents.starts_with(digest(key + binary))) return {};
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return binary;
}

// The cache is an optimisation, so failing to write it is not an error.
void Compiler::remember(const std::string& source, const std::string& binary) const {
  if (cache_folder_.empty()) return;
  const fs::path folder(cache_folder_);
  const fs::path draft = folder / text(getpid(), "-", std::this_thread::get_id(), extension);
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  std::ofstream(draft, std::ios::binary) << digest(source + binary) << binary;
  fs::rename(draft, folder / (digest(environment_ + source) + extension), ignored);
  prune(folder);
}

}  // namespace fusemat::cuda
