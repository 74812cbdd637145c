#include <algorithm>
#include <vector>

#include "backend/cuda/reduce_on_chip.cuh"
#include "backend/cuda/reduce_panel.cuh"
#include "backend/cuda/tridiagonal.h"
#include "backend/tridiagonal.h"

namespace fusemat::cuda {
namespace {

constexpr int merge_warps = 4;

__global__ void __launch_bounds__(merge_warps* Warp::size)
    merge_kernel(merges::Step step, const merges::Level level) {
  const int i = blockIdx.x * merge_warps + threadIdx.x / Warp::size;
  if (i < level.order) merges::run(step, Warp{int(threadIdx.x) % Warp::size}, level, i);
}

// One size of the on-chip kernel. A pass costs what the kernel could hold, so the matrix moves to
// a smaller one as it shrinks.
struct Stage {
  const void* kernel;
  int rows, cols;
  int spilled_bytes, fixed_bytes;
  int capacity = 0;  // The largest order on this card.
};

template <int rows, int cols, int held>
Stage stage() {
  return {reinterpret_cast<const void*>(on_chip::kernel<rows, cols, held>), rows * on_chip::threads,
          cols, (cols - held) * rows * on_chip::threads * int(sizeof(double)),
          sizeof(on_chip::Shared<cols>)};
}

class CudaTridiagonal final : public Tridiagonal {
 public:
  explicit CudaTridiagonal(Context& context)
      : context_(context), processors_(context.properties().processors) {
    if (attribute(cudaDevAttrCooperativeLaunch) == 0) return;
    for (Stage next : {stage<1, 4, 4>(), stage<2, 4, 4>(), stage<4, 8, 8>(), stage<6, 12, 12>(),
                       stage<8, 16, 8>()}) {
      const int bytes = next.spilled_bytes + next.fixed_bytes;
      if (bytes > attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)) break;
      check(cudaFuncSetAttribute(next.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 next.spilled_bytes));
      next.capacity = std::min(next.rows, next.cols * processors_);
      stages_.push_back(next);
    }
  }

  bool available() const override {
    return !stages_.empty() && stages_.back().capacity >= 2 * panel::width;
  }

  void reduce(const View& a, const TridiagonalViews& out) override {
    Reducing job{a.as<double>(),       out.reflectors.as<double>(), a.ld,
                 out.reflectors.ld,    out.diagonal.as<double>(),   out.coupling.as<double>(),
                 out.tau.as<double>(), static_cast<int>(a.rows)};
    int from = job.order > stages_.back().capacity ? reduce_panels(job) : job.order;
    const Buffer boards = context_.scratch(2 * stages_.back().rows * sizeof(on_chip::Post));
    void* posts = boards.data();
    for (int k = static_cast<int>(stages_.size()) - 1; k >= 0; --k) {
      int to = k > 0 ? stages_[k - 1].capacity : 1;
      if (from <= to) continue;
      check(cudaMemsetAsync(posts, 0, boards.bytes(), context_.stream()));
      void* arguments[] = {&job, &from, &to, &posts};
      launch(stages_[k].kernel, divide_up(from - 1, stages_[k].cols), on_chip::threads, arguments,
             stages_[k].spilled_bytes);
      from = to;
    }
  }

  void merge(merges::Step step, const merges::Level& level) override {
    const auto blocks = static_cast<unsigned>(divide_up(level.order, merge_warps));
    merge_kernel<<<blocks, merge_warps * Warp::size, 0, context_.stream()>>>(step, level);
    check(cudaGetLastError());
  }

 private:
  int attribute(cudaDeviceAttr which) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, context_.device()));
    return value;
  }

  // Blocks wait for each other, so they must all be resident, as only this launch promises.
  void launch(const void* kernel, Index blocks, int threads, void** arguments, int bytes) const {
    check(cudaLaunchCooperativeKernel(kernel, static_cast<unsigned>(blocks), threads, arguments,
                                      bytes, context_.stream()));
  }

  // Returns the order that is left, which fits on the chip.
  int reduce_panels(Reducing job) const {
    constexpr int width = panel::width;
    const Index n = job.order;
    const int blocks = std::min(processors_, panel::most_blocks);
    int strips = 1;
    while ((strips + 1) * (strips + 2) / 2 <= blocks) ++strips;
    std::vector<Buffer> buffers;
    const auto doubles = [&](Index count) {
      return buffers.emplace_back(context_.scratch(count * sizeof(double))).data<double>();
    };
    panel::Work work{0,
                     0,
                     0,
                     doubles(3 * width * n),
                     doubles(n),
                     doubles(strips * n),
                     doubles(2 * blocks),
                     doubles(2 * width * blocks),
                     doubles(2 * width)};
    while (n - work.start > stages_.back().capacity) {
      work.strip =
          static_cast<int>(divide_up(n - work.start, Index(strips) * panel::line)) * panel::line;
      work.strips = static_cast<int>(divide_up(n - work.start, work.strip));
      void* arguments[] = {&job, &work};
      launch(reinterpret_cast<const void*>(panel::kernel), blocks, panel::threads, arguments, 0);
      work.start += width;
      const Index rest = n - work.start;
      const double* factors = work.factors + Index(3) * width * work.start;
      const double minus_one = -1;
      const double one = 1;
      check(cublasDgemm_v2_64(context_.cublas(), CUBLAS_OP_T, CUBLAS_OP_N, rest, rest, 2 * width,
                              &minus_one, factors, 3 * width, factors + width, 3 * width, &one,
                              job.a + work.start * (job.ld + 1), job.ld));
    }
    return job.order - work.start;
  }

  Context& context_;
  int processors_;
  std::vector<Stage> stages_;  // From the smallest.
};

}  // namespace

std::unique_ptr<Tridiagonal> make_tridiagonal(Context& context) {
  return std::make_unique<CudaTridiagonal>(context);
}

}  // namespace fusemat::cuda
