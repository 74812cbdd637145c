#include "backend/cuda/transfers.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "common/host_memory.h"
#include "common/threads.h"

namespace fusemat::cuda {
namespace {

// One huge page.
constexpr Index slot_bytes = 2 << 20;
constexpr Index least_chunk_bytes = 256 << 10;
// More threads than this gain nothing on a PCIe 5 link.
constexpr int most_lanes = 16;
// The driver puts an upload this small straight into the stream, without waiting.
constexpr std::size_t inline_bytes = 64 << 10;

}  // namespace

// One copy, cut into chunks that the lanes take in turn.
class Transfers::Job {
 public:
  // The first chunk is short by `lead` elements.
  Job(Transfers& transfers, const View& view, Index lead = 0)
      : transfers_(transfers), count_(view.size()) {
    const auto bytes = static_cast<Index>(bytes_of(view.type, count_));
    const Index threads = std::min(most_lanes, thread_limit());
    chunk_ = std::clamp(bytes / (2 * threads), least_chunk_bytes, slot_bytes) / size_of(view.type);
    lanes_ = static_cast<int>(std::min(threads, divide_up(count_, chunk_)));
    next_ = -(lead % chunk_);
    transfers.open_lanes(lanes_);
  }

  // Runs body(lane, stream) on every lane, after the work already queued and before any to come.
  template <class Body>
  void run(const Body& body) {
    Context& context = transfers_.context_;
    cudaEvent_t ready = transfers_.ready_.get();
    if (lanes_ == 1) {
      body(transfers_.lanes_[0], context.stream());
      return check(status_);
    }
    check(cudaEventRecord(ready, context.stream()));
    parallel_for(lanes_, lanes_, [&](Index number, int) {
      Lane& lane = transfers_.lanes_[number];
      note(cudaSetDevice(context.device()));
      note(cudaStreamWaitEvent(lane.stream.get(), ready));
      body(lane, lane.stream.get());
      note(cudaStreamWaitEvent(context.stream(), lane.slots[lane.turn].done.get()));
    });
    check(status_);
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

 private:
  Transfers& transfers_;
  Index count_, chunk_;
  int lanes_;
  std::atomic<Index> next_ = 0;
  std::atomic<cudaError_t> status_ = cudaSuccess;
};

void Transfers::open_lanes(int count) {
  while (static_cast<int>(lanes_.size()) < count) {
    Pinned memory = make_pinned(2 * slot_bytes);
    char* first = static_cast<char*>(memory.get());
    lanes_.push_back({make_stream(),
                      std::move(memory),
                      {{first, make_event()}, {first + slot_bytes, make_event()}}});
  }
}

void Transfers::upload(const void* from, DType from_type, const View& to) {
  const std::size_t bytes = bytes_of(to.type, to.size());
  if (bytes <= inline_bytes && from_type == to.type) {
    return check(cudaMemcpyAsync(to.data, from, bytes, cudaMemcpyHostToDevice, context_.stream()));
  }
  Job job(*this, to);
  job.run([&](Lane& lane, cudaStream_t stream) {
    for (Job::Chunk chunk = job.take(); chunk.count > 0; chunk = job.take()) {
      Slot& slot = lane.next_slot();
      job.note(cudaEventSynchronize(slot.done.get()));
      copy_converting(element(from, from_type, chunk.first), from_type, slot.memory, to.type,
                      chunk.count);
      job.note(cudaMemcpyAsync(element(to.data, to.type, chunk.first), slot.memory,
                               bytes_of(to.type, chunk.count), cudaMemcpyHostToDevice, stream));
      job.note(cudaEventRecord(slot.done.get(), stream));
    }
  });
}

void Transfers::download(const View& from, void* to, DType to_type) {
  // Two threads that meet in a fresh huge page would both have the system clear one.
  const auto into_page = static_cast<Index>(reinterpret_cast<std::uintptr_t>(to) % slot_bytes);
  Job job(*this, from,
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
