#include "backend/host/opencl.h"

#include <algorithm>

#include "backend/host/opencl/process.h"
#include "common/dtype.h"
#include "common/error.h"
#include "common/team.h"

namespace fusemat::host {
namespace {

using namespace opencl;
using Kind = KernelArgument::Kind;

// Each buffer lies between margins of at least this size, in which stray writes show.
constexpr std::size_t page = 4096;
constexpr char margin_byte = '\xA5';

// A larger area is given back after its launch.
constexpr std::size_t most_kept_bytes = std::size_t(1) << 28;

void copy_bytes(const void* from, void* to, std::size_t bytes) {
  constexpr Index chunk = 1 << 22;
  const auto count = static_cast<Index>(bytes);
  share_tasks(divide_up(count, chunk), thread_limit(), [&](Index task, int) {
    const Index first = task * chunk;
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first,
                std::min(chunk, count - first));
  });
}

// Where one buffer is in the shared area. Its margins run from `first` and up to `end`.
struct Region {
  const KernelArgument* argument;
  std::size_t first, end;

  std::size_t offset() const { return first + page; }
  std::size_t data_end() const { return offset() + argument->bytes; }

  void fill(char* area) const {
    std::fill(area + first, area + offset(), margin_byte);
    copy_bytes(argument->address(), area + offset(), argument->bytes);
    std::fill(area + data_end(), area + end, margin_byte);
  }

  // Null if the margins are as they were.
  const char* damage(const char* area) const {
    const auto changed = [&](std::size_t from, std::size_t to) {
      return std::count(area + from, area + to, margin_byte) != static_cast<Index>(to - from);
    };
    return changed(data_end(), end)   ? "past the end"
           : changed(first, offset()) ? "before the start"
                                      : nullptr;
  }
};

// Puts the arguments in the request. Those with one address share a region.
std::vector<Region> lay_out(const std::vector<KernelArgument>& arguments, Message& request) {
  std::vector<Region> regions;
  request.put(arguments.size());
  for (const KernelArgument& argument : arguments) {
    KernelArgument sent = argument;
    if (argument.kind == Kind::read || argument.kind == Kind::written) {
      auto region = std::ranges::find_if(
          regions, [&](const Region& other) { return other.argument->value == argument.value; });
      if (region == regions.end()) {
        const std::size_t first = regions.empty() ? 0 : regions.back().end;
        region =
            regions.insert(region, {&argument, first, first + (argument.bytes / page + 3) * page});
      }
      sent.value = region->offset();
    }
    request.put(sent);
  }
  return regions;
}

class OpenClKernel final : public UserKernel {
 public:
  OpenClKernel(std::string worker, KernelSource source)
      : worker_(std::move(worker)), source_(std::move(source)) {
    ready_process();
  }

  const LaunchLimits& limits() const override { return limits_; }

  void launch(const KernelLaunch& launch) override {
    Process& process = ready_process();
    Message request;
    request.put(Request::run, number_, launch.geometry);
    const std::vector<Region> regions = lay_out(launch.arguments, request);
    const std::size_t needed = regions.empty() ? 0 : regions.back().end;
    if (needed > process.area().bytes()) process.resize_area(needed);
    char* area = process.area().data();
    for (const Region& region : regions) region.fill(area);

    process.ask(std::move(request.put(process.area().bytes())), launch.check_interrupt);

    for (const Region& region : regions) {
      const char* where = region.damage(area);
      if (where == nullptr) continue;
      Process::stop();  // It may have damaged itself too.
      fail(Error::device, "the kernel wrote ", where, " of `", region.argument->name,
           "`; check its indices against the launch's size. No object has changed");
    }
    for (const Region& region : regions) {
      const KernelArgument& argument = *region.argument;
      if (argument.kind == Kind::written)
        copy_bytes(area + region.offset(), argument.address(), argument.bytes);
    }
    if (needed > most_kept_bytes) process.resize_area(0);
  }

 private:
  // A worker that has this kernel.
  Process& ready_process() {
    Process& process = Process::running(worker_);
    if (generation_ != process.generation()) {
      process.ask(Message().put(Request::build, source_.device, source_.text, source_.entry))
          .take(number_, limits_);
      generation_ = process.generation();
    }
    return process;
  }

  std::string worker_;
  KernelSource source_;
  LaunchLimits limits_{};
  std::size_t number_ = 0;
  int generation_ = 0;
};

}  // namespace

std::vector<OpenClDevice> opencl_devices(const std::string& worker) {
  Message reply = Process::running(worker).ask(Message().put(Request::devices));
  std::size_t count = 0;
  reply.take(count);
  std::vector<OpenClDevice> devices(count);
  for (OpenClDevice& device : devices)
    with_fields(device, [&](auto&... fields) { reply.take(fields...); });
  return devices;
}

std::unique_ptr<UserKernel> load_opencl_kernel(const std::string& worker,
                                               const KernelSource& source) {
  return std::make_unique<OpenClKernel>(worker, source);
}

}  // namespace fusemat::host
