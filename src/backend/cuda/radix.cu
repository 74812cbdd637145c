#include <cub/device/device_radix_sort.cuh>

#include "backend/cuda/radix.h"

namespace fusemat::cuda {

template <class K>
void radix_sort(Context& context, Alternating<K>& keys, Alternating<int>* positions, Index count,
                int bits) {
  cub::DoubleBuffer<K> key_pair(keys.current, keys.spare);
  cub::DoubleBuffer<int> position_pair;
  if (positions != nullptr) position_pair = {positions->current, positions->spare};
  std::size_t bytes = 0;
  const auto run = [&](void* workspace) {
    using Sort = cub::DeviceRadixSort;
    check(positions != nullptr
              ? Sort::SortPairs(workspace, bytes, key_pair, position_pair,
                                static_cast<unsigned>(count), 0, bits, context.stream())
              : Sort::SortKeys(workspace, bytes, key_pair, count, 0, bits, context.stream()));
  };
  run(nullptr);
  run(context.scratch(bytes).data());
  keys = {key_pair.Current(), key_pair.Alternate()};
  if (positions != nullptr) *positions = {position_pair.Current(), position_pair.Alternate()};
}

template void radix_sort(Context&, Alternating<unsigned>&, Alternating<int>*, Index, int);
template void radix_sort(Context&, Alternating<Word>&, Alternating<int>*, Index, int);

}  // namespace fusemat::cuda
