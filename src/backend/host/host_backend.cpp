#include "backend/host/host_backend.h"

#include <unistd.h>

#include <utility>

#include "backend/host/accumulate.h"
#include "backend/host/blas.h"
#include "backend/host/distances.h"
#include "backend/host/indexer.h"
#include "backend/host/interpreter.h"
#include "backend/host/opencl.h"
#include "backend/host/pool.h"
#include "backend/host/solver.h"
#include "backend/packing.h"
#include "common/team.h"

namespace fusemat::host {
namespace {

std::size_t pages_as_bytes(int kind) {
  return static_cast<std::size_t>(sysconf(kind)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

void copy_in_parallel(const View& from, void* to, DType to_type) {
  const Index count = from.size();
  constexpr Index chunk = 1 << 18;
  share_tasks(divide_up(count, chunk), thread_limit(), [&](Index task, int) {
    const Index first = task * chunk;
    pack(from, first, std::min(chunk, count - first), element(to, to_type, first), to_type);
  });
}

class HostBackend final : public Backend {
 public:
  HostBackend(Allocator& allocator, const KernelFolders& folders)
      : Backend(allocator),
        properties_(describe()),
        opencl_worker_(folders.opencl_worker),
        blas_(make_blas(*this)),
        solver_(make_solver(*this)) {}

  const Properties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes) override { return pool_.allocate(bytes); }
  void release(void* data, std::size_t bytes) noexcept override { pool_.release(data, bytes); }
  std::size_t cached_bytes() override { return pool_.cached_bytes(); }
  void trim() override { pool_.trim(0); }
  std::size_t free_bytes() override { return pages_as_bytes(_SC_AVPHYS_PAGES); }

  void upload(const void* from, DType from_type, const View& to) override {
    copy_in_parallel(column_at(from, from_type, to.size()), to.data, to.type);
  }
  void download(const View& from, void* to, DType to_type) override {
    copy_in_parallel(column_at(from.data, from.type, from.size()), to, to_type);
  }
  // The threads that would copy are the ones that compute, so there is nothing to overlap.
  std::function<void()> upload_ahead(const View& from, const View& to) override {
    copy_in_parallel(from, to.data, to.type);
    return [] {};
  }
  void synchronize() override {}
  double* mailbox() override { return &mailbox_; }
  Flags take_flags() override { return std::exchange(flags_, 0); }

  void run(const Program& program) override { flags_ |= interpret(program); }
  void scan(Reducer reducer, const View& from, const View& to) override {
    run_scan(reducer, from, to);
  }

  std::unique_ptr<UserKernel> load(const KernelSource& source) override {
    ++counters.compiles;
    return load_opencl_kernel(opencl_worker_, source);
  }

  Indexer& indexer() override { return *indexer_; }
  Distances& distances() override { return distances_; }

  Blas& blas() override { return *blas_; }
  Solver& solver() override { return *solver_; }

 private:
  Properties properties_;
  std::string opencl_worker_;
  Pool pool_{properties_.memory};
  Flags flags_ = 0;
  double mailbox_ = 0;
  std::unique_ptr<Indexer> indexer_ = make_indexer(*this);
  HostDistances distances_{*this};
  std::unique_ptr<Blas> blas_;
  std::unique_ptr<Solver> solver_;
};

}  // namespace

Properties describe() {
  Properties properties;
  properties.name = "CPU";
  properties.memory = pages_as_bytes(_SC_PHYS_PAGES);
  properties.processors = thread_limit();
  properties.bytes_per_addition = 3;
  return properties;
}

std::unique_ptr<Backend> open(Allocator& allocator, const KernelFolders& folders) {
  return std::make_unique<HostBackend>(allocator, folders);
}

}  // namespace fusemat::host
