// The methods are spread over the .cu files that hold their kernels.
#pragma once

#include "backend/cuda/context.h"
#include "backend/distances.h"

namespace fusemat::cuda {

class CudaDistances final : public Distances {
 public:
  explicit CudaDistances(Context& context) : context_(context) {}

  void measure(const Pairs& pairs, const Products& products, const Table& table) override;
  void mark(const Pairs& pairs, const Ranking& ranking, const Marks& marks) override;
  bool can_screen() override;
  void screen(const Pairs& pairs, const void* centre, const Ranking& ranking,
              const Marks& marks) override;
  void refine(const Pairs& pairs, const Candidates& candidates, const Ranking& ranking,
              int* counts) override;
  void closest(const Pairs& pairs, const Marks& marks, const Ranking& found) override;

 private:
  Context& context_;
};

}  // namespace fusemat::cuda
