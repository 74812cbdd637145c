#include "backend/cuda/transfers.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "backend/packing.h"
#include "common/host_memory.h"
#include "common/team.h"

namespace fusemat::cuda {
namespace {

// One huge page.
constexpr Index slot_bytes = 2 << 20;
constexpr Index least_chunk_bytes = 256 << 10;
// More threads than this gain nothing on a PCIe 5 link.
constexpr int most_lanes = 16;
// The driver puts an upload this small straight into the stream, without waiting.
constexpr std::size_t inline_bytes = 64 << 10;

int usable_lanes() { return std::min(most_lanes, thread_limit()); }

}  // namespace

// One copy, cut into chunks that the lanes take in turn.
class Transfers::Job {
 public:
  // The first chunk is short by `lead` elements.
  Job(Transfers& transfers, const View& view, Index threads, Index lead = 0)
      : transfers_(transfers), count_(view.size()) {
    const auto bytes = static_cast<Index>(bytes_of(view.type, count_));
    chunk_ = std::clamp(bytes / (2 * threads), least_chunk_bytes, slot_bytes) / size_of(view.type);
    lanes_ = static_cast<int>(std::min(threads, divide_up(count_, chunk_)));
    next_ = -(lead % chunk_);
  }

  // Runs body(lane, stream) on every lane, after the work already queued and before any to come.
  template <class Body>
  void run(const Body& body) {
    Context& context = transfers_.context_;
    cudaEvent_t ready = transfers_.ready_.get();
    open_lanes(transfers_.lanes_, lanes_);
    if (lanes_ == 1) {
      body(transfers_.lanes_[0], context.stream());
      return check(status_);
    }
    check(cudaEventRecord(ready, context.stream()));
    share_tasks(lanes_, lanes_, [&](Index number, int) {
      Lane& lane = transfers_.lanes_[number];
      note(cudaSetDevice(context.device()));
      note(cudaStreamWaitEvent(lane.stream.get(), ready));
      body(lane, lane.stream.get());
      note(cudaStreamWaitEvent(context.stream(), lane.slots[lane.turn].done.get()));
    });
    check(status_);
  }

  // Uploads on the background lanes once `ready` has happened, and waits for the end.
  void run_in_background(cudaEvent_t ready, const View& from, const View& to) {
    share_tasks(
        lanes_, lanes_,
        [&](Index number, int) {
          Lane& lane = transfers_.background_lanes_[number];
          note(cudaSetDevice(transfers_.context_.device()));
          note(cudaStreamWaitEvent(lane.stream.get(), ready));
          send(lane, lane.stream.get(), from, to);
          note(cudaStreamSynchronize(lane.stream.get()));
        },
        Caller::background);
  }

  // One lane's share of an upload.
  void send(Lane& lane, cudaStream_t stream, const View& from, const View& to) {
    for (Chunk chunk = take(); chunk.count > 0; chunk = take()) {
      Slot& slot = lane.next_slot();
      note(cudaEventSynchronize(slot.done.get()));
      pack(from, chunk.first, chunk.count, slot.memory, to.type);
      note(cudaMemcpyAsync(element(to.data, to.type, chunk.first), slot.memory,
                           bytes_of(to.type, chunk.count), cudaMemcpyHostToDevice, stream));
      note(cudaEventRecord(slot.done.get(), stream));
    }
  }

  struct Chunk {
    Index first, count;
  };

  // Empty when there is none left, or after a failure.
  Chunk take() {
    const Index start = next_.fetch_add(chunk_);
    const Index first = std::max<Index>(start, 0);
    const Index end = std::min(start + chunk_, count_);
    return {first, status_ == cudaSuccess ? std::max<Index>(end - first, 0) : 0};
  }

  // Worker threads cannot throw.
  void note(cudaError_t status) {
    if (status != cudaSuccess) status_ = status;
  }
  cudaError_t status() const { return status_; }

 private:
  Transfers& transfers_;
  Index count_, chunk_;
  int lanes_;
  std::atomic<Index> next_ = 0;
  std::atomic<cudaError_t> status_ = cudaSuccess;
};

void Transfers::open_lanes(std::vector<Lane>& lanes, int count) {
  while (std::ssize(lanes) < count) {
    Pinned memory = make_pinned(2 * slot_bytes);
    char* first = static_cast<char*>(memory.get());
    lanes.push_back({make_stream(),
                     std::move(memory),
                     {{first, make_event()}, {first + slot_bytes, make_event()}}});
  }
}

void Transfers::upload(const void* from, DType from_type, const View& to) {
  const std::size_t bytes = bytes_of(to.type, to.size());
  if (bytes <= inline_bytes && from_type == to.type) {
    return check(cudaMemcpyAsync(to.data, from, bytes, cudaMemcpyHostToDevice, context_.stream()));
  }
  Job job(*this, to, usable_lanes());
  job.run([&](Lane& lane, cudaStream_t stream) {
    job.send(lane, stream, column_at(from, from_type, to.size()), to);
  });
}

std::function<void()> Transfers::upload_ahead(const View& from, const View& to) {
  if (!worker_) {
    // R needs a core meanwhile, to keep the GPU busy.
    open_lanes(background_lanes_, std::clamp(thread_limit() - 2, 1, most_lanes));
    worker_ = std::make_unique<Worker>();
  }
  // Work that is already queued may still be using the memory that the pool has given `to`.
  const std::shared_ptr<CUevent_st> ready = make_event();
  check(cudaEventRecord(ready.get(), context_.stream()));
  const auto job = std::make_shared<Job>(*this, to, std::ssize(background_lanes_));
  const std::shared_future<void> done = worker_->post(
      [job, event = ready.get(), from, to] { job->run_in_background(event, from, to); });
  // Holding `ready` here has it destroyed by this thread, and not by the worker.
  return [job, done, ready] {
    done.wait();
    check(job->status());
  };
}

void Transfers::download(const View& from, void* to, DType to_type) {
  // Two threads that meet in a fresh huge page would both have the system clear one.
  const auto into_page = static_cast<Index>(reinterpret_cast<std::uintptr_t>(to) % slot_bytes);
  Job job(*this, from, usable_lanes(),
          from.size() * size_of(to_type) > slot_bytes ? into_page / size_of(to_type) : 0);
  job.run([&](Lane& lane, cudaStream_t stream) {
    // Each round asks for the next chunk, then empties the one before it.
    Job::Chunk arriving{0, 0};
    do {
      Slot& previous = lane.slots[lane.turn];
      const Job::Chunk chunk = job.take();
      if (chunk.count > 0) {
        Slot& slot = lane.next_slot();
        job.note(cudaMemcpyAsync(slot.memory, element(from.data, from.type, chunk.first),
                                 bytes_of(from.type, chunk.count), cudaMemcpyDeviceToHost, stream));
        job.note(cudaEventRecord(slot.done.get(), stream));
      }
      if (arriving.count > 0) {
        job.note(cudaEventSynchronize(previous.done.get()));
        copy_converting(previous.memory, from.type, element(to, to_type, arriving.first), to_type,
                        arriving.count);
      }
      arriving = chunk;
    } while (arriving.count > 0);
  });
}

}  // namespace fusemat::cuda
