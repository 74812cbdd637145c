#include "backend/cuda/runner.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "backend/cuda/codegen.h"
#include "backend/cuda/kernels.h"
#include "backend/cuda/tiling.h"
#include "common/error.h"
#include "common/settings.h"

namespace fusemat::cuda {
namespace {

// The interpreter's extra time: for one instruction on one cell on one processor, and for one
// instruction of a launch too small to fill the GPU.
constexpr double seconds_per_cell = 4e-10;
constexpr double seconds_per_launch = 2e-7;

// Compiling starts in the background once the interpreter has lost this much time on a program,
// and is waited for once it has lost about as much as compiling takes.
constexpr double start_after_seconds = 2e-4;
constexpr double wait_after_seconds = 0.1;

// Bounds the table, and the code loaded on the GPU, in a process that never repeats itself.
constexpr std::size_t most_kernels = 20000;

}  // namespace

Runner::Runner(Context& context, const KernelFolders& folders)
    : context_(context),
      compiler_(context.properties().capability, folders),
      flags_(make_pinned(flag_count * sizeof(Flags))) {
  std::fill_n(static_cast<Flags*>(flags_.get()), flag_count, 0);
  void* raised = nullptr;
  check(cudaMalloc(&raised, flag_count * sizeof(unsigned)));
  raised_.reset(raised);
  check(cudaMemsetAsync(raised, 0, flag_count * sizeof(unsigned), context.stream()));
}

void Runner::run(const Program& program) {
  Launch launch{choose_tiling(program, context_.properties().processors),
                static_cast<Flags*>(flags_.get()),
                static_cast<unsigned*>(raised_.get()),
                ++launches_,
                nullptr,
                program};
  const Index parts = parts_of(program, launch.tiling);
  const Buffer partials =
      context_.scratch(parts > 1 ? parts * program.output_count() * sizeof(Accumulator) : 0);
  launch.partials = partials.data<Accumulator>();
  if (CUfunction function = compiled(launch)) {
    void* arguments[] = {&launch};
    launch_kernel(function, launch.tiling.blocks_down * launch.tiling.blocks_across, block_threads,
                  context_.stream(), arguments);
  } else {
    interpret(context_, launch);
  }
  if (parts == 1) return;
  const Index outputs = program.output_count();
  merge_partials(context_, launch.partials, parts, program.reduction, program.reduced_count(),
                 {program.output, program.output_type, outputs, 1, outputs});
}

CUfunction Runner::compiled(const Launch& launch) {
  const Path setting = path_setting("compile");
  if (setting == Path::never) return nullptr;
  const std::string signature = signature_of(launch);
  if (kernels_.size() >= most_kernels && !kernels_.contains(signature)) return nullptr;
  Kernel& kernel = kernels_[signature];
  if (kernel.function != nullptr) return kernel.function;

  const Program& program = launch.program;
  const double cells =
      static_cast<double>(program.rows * program.cols) / context_.properties().processors;
  const double lost = kernel.interpreted_seconds +
                      (program.length + 2) * (seconds_per_launch + cells * seconds_per_cell);
  kernel.interpreted_seconds = lost;
  const bool urgent = setting == Path::always || lost > wait_after_seconds;
  if (!kernel.started && (urgent || lost > start_after_seconds)) start(kernel, launch);

  if (kernel.binary.valid() &&
      (urgent || kernel.binary.wait_for(std::chrono::seconds(0)) == std::future_status::ready)) {
    try {
      kernel.function = load_kernel(kernel.binary.get(), kernel_name);
    } catch (const Error&) {
      // The interpreter gives the same results, as on a GPU newer than this NVRTC.
      if (setting == Path::always) throw;
    } catch (const std::future_error&) {
      kernel.started = false;  // The queue was stopped, and the package has been loaded again.
    }
  }
  return kernel.function;
}

void Runner::start(Kernel& kernel, const Launch& launch) {
  kernel.started = true;
  std::string source = source_of(launch);
  if (std::string binary = compiler_.cached(source); !binary.empty()) {
    std::promise<std::string> found;
    found.set_value(std::move(binary));
    kernel.binary = found.get_future();
    return;
  }
  ++context_.counters().compiles;
  kernel.binary = queue_.add(std::move(source), kernel.interpreted_seconds);
}

Flags Runner::take_flags() {
  Flags flags = 0;
  auto* words = static_cast<volatile Flags*>(flags_.get());
  for (int bit = 0; bit < flag_count; ++bit) {
    if (words[bit] == 0) continue;
    words[bit] = 0;
    flags |= 1U << bit;
  }
  return flags;
}

}  // namespace fusemat::cuda
