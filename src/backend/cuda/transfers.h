// Copies between R's pageable memory and a GPU.
//
// The driver stages such copies on one thread, at a fraction of the link's speed. Here several
// threads each move chunks through two pinned slots, so that filling one overlaps sending the
// other.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "backend/cuda/context.h"
#include "common/worker.h"

namespace fusemat::cuda {

class Transfers {
 public:
  explicit Transfers(Context& context) : context_(context), ready_(make_event()) {}

  void upload(const void* from, DType from_type, const View& to);
  void download(const View& from, void* to, DType to_type);
  std::function<void()> upload_ahead(const View& from, const View& to);

 private:
  struct Slot {
    char* memory;
    Event done;  // Its last copy to or from the GPU.
  };
  struct Lane {
    Stream stream;
    Pinned memory;
    Slot slots[2];
    int turn = 0;

    Slot& next_slot() { return slots[turn ^= 1]; }
  };
  class Job;

  static void open_lanes(std::vector<Lane>& lanes, int count);

  Context& context_;
  Event ready_;
  std::vector<Lane> lanes_;
  // Only the worker uses these lanes, so R can copy through the others meanwhile.
  std::vector<Lane> background_lanes_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace fusemat::cuda
