// What a kind of card must provide. Backends never validate, promote or choose algorithms, and
// are never called with empty operands. Work runs in the order of the calls, and may be queued.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "backend/buffer.h"
#include "backend/indexer.h"
#include "backend/solver.h"
#include "backend/view.h"
#include "fusemat/program.h"

namespace fusemat {

class Distances;
class Fourier;
struct KernelSource;
class UserKernel;

constexpr int host_id = -1;

struct Properties {
  int id = host_id;
  std::string name;
  std::size_t memory = 0;
  int processors = 0;
  int capability = 0;      // 90 for compute capability 9.0.
  int driver_version = 0;  // 13000 for CUDA 13.0.
  // How many bytes the card moves in the time of one element-wise addition.
  double bytes_per_addition = 0;

  bool is_host() const { return id == host_id; }
};

struct Counters {
  Index kernels = 0;
  Index compiles = 0;
};

class Int8Engine;

class Blas {
 public:
  virtual ~Blas() = default;
  // c = alpha a b + beta c, in float or double. NaN and Inf propagate; c is not read if beta is 0.
  virtual void gemm(double alpha, const Factor& a, const Factor& b, double beta, const View& c) = 0;
  // The same in float, from products of TF32 slices, on a card that can. It takes its scratch
  // memory before it writes.
  virtual bool can_slice() const { return false; }
  virtual void sliced_gemm(double alpha, const Factor& a, const Factor& b, double beta,
                           const View& c) {
    gemm(alpha, a, b, beta, c);
  }
  // The same for one triangle of c = alpha a a' + beta c.
  virtual void syrk(Triangle triangle, double alpha, const Factor& a, double beta,
                    const View& c) = 0;
  // Whether syrk beats general products for this factor.
  virtual bool syrk_is_quick(const Factor& a) const = 0;
  // The lower triangle of c = alpha a diag(weights) a', if the card has a quick way. Else false.
  virtual bool weighted_syrk(double /*alpha*/, const Factor& /*a*/, const View& /*weights*/,
                             const View& /*c*/) {
    return false;
  }
  // Copies the given triangle of a square matrix onto the other one.
  virtual void mirror(Triangle source, const View& a) = 0;

  virtual Int8Engine& int8() = 0;
};

class Backend {
 public:
  // Scratch memory comes from `allocator`, so that it is counted and limited like any other.
  explicit Backend(Allocator& allocator) : allocator_(allocator) {}
  virtual ~Backend() = default;

  virtual const Properties& properties() const = 0;
  // Throws if this process can no longer use the card.
  virtual void require_usable() const {}
  // Stops background work before the process ends.
  virtual void shut_down() noexcept {}

  // Null when memory is short. Released blocks are cached until trim().
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* data, std::size_t bytes) noexcept = 0;
  virtual std::size_t cached_bytes() = 0;
  virtual void trim() = 0;
  // Memory that no process is using.
  virtual std::size_t free_bytes() = 0;

  // Copies between host memory and a dense view, converting on the way. Both return once the
  // host memory is no longer needed.
  virtual void upload(const void* from, DType from_type, const View& to) = 0;
  virtual void download(const View& from, void* to, DType to_type) = 0;
  // Starts to copy a block of host memory to a dense view, beside the work that is queued after
  // it. Neither may be touched or released before the returned function has been called.
  virtual std::function<void()> upload_ahead(const View& from, const View& to) = 0;
  virtual void synchronize() = 0;
  // One number that programs can write and the host can read after a wait, which saves a copy.
  virtual double* mailbox() = 0;
  // The warnings raised by work that has finished, which are then cleared.
  virtual Flags take_flags() = 0;

  virtual void run(const Program& program) = 0;
  // Running sums, products or extremes down each column of a dense view, into another of its type.
  // Those of logicals are ints, except that sums and products of either are double.
  virtual void scan(Reducer reducer, const View& from, const View& to) = 0;

  // Compiles a user's kernel. An error carries the compiler's log.
  virtual std::unique_ptr<UserKernel> load(const KernelSource& source) = 0;
  // The queue on which other packages' work is ordered with ours, if the card has one.
  virtual void* stream() const { return nullptr; }

  virtual Indexer& indexer() = 0;
  virtual Distances& distances() = 0;
  // Null on a card that leaves transforms to R.
  virtual Fourier* fourier() { return nullptr; }

  virtual Blas& blas() = 0;
  virtual Solver& solver() = 0;

  Buffer scratch(std::size_t bytes) { return {allocator_, bytes}; }

  Counters counters;

 private:
  Allocator& allocator_;
};

}  // namespace fusemat
