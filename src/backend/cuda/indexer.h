// The Indexer's methods are spread over the .cu files that hold their kernels.
#pragma once

#include <memory>

#include "backend/cuda/context.h"

namespace fusemat::cuda {

class CudaIndexer final : public Indexer {
 public:
  explicit CudaIndexer(Context& context) : context_(context) {}

  void which(const View& mask, bool keep_na, const std::function<View(Index)>& allocate) override;
  void scatter(const View& target, const View& index, const View& values, bool distinct) override;
  void sort(const View& from, bool decreasing, const View& to) override;
  void order(const View& from, bool decreasing, const View& to) override;
  void reduce_groups(const View& x, const View& group, Reduction reduction,
                     const View& to) override;
  void tabulate(const View& bins, const View& counts) override;

 private:
  Context& context_;
  Pinned total_ = make_pinned(sizeof(double));
};

inline std::unique_ptr<Indexer> make_indexer(Context& context) {
  return std::make_unique<CudaIndexer>(context);
}

}  // namespace fusemat::cuda
