#include <cub/device/device_radix_sort.cuh>

#include "backend/cuda/radix.h"

namespace fusemat::cuda {

namespace {

// CUB's calls give their workspace's size when they are given none.
template <class Sort>
void with_workspace(Context& context, const Sort& sort) {
  std::size_t bytes = 0;
  check(sort(nullptr, bytes));
  check(sort(context.scratch(bytes).data(), bytes));
}

}  // namespace

template <class K>
void radix_sort(Context& context, Alternating<K>& keys, Index count) {
  cub::DoubleBuffer<K> pair(keys.current, keys.spare);
  with_workspace(context, [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(workspace, bytes, pair, count, 0, 8 * sizeof(K),
                                          context.stream());
  });
  keys = {pair.Current(), pair.Alternate()};
}

template <class K>
void radix_sort(Context& context, Alternating<K>& keys, Alternating<int>& positions, Index count,
                int bits) {
  cub::DoubleBuffer<K> key_pair(keys.current, keys.spare);
  cub::DoubleBuffer<int> position_pair(positions.current, positions.spare);
  with_workspace(context, [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, key_pair, position_pair,
                                           static_cast<unsigned>(count), 0, bits, context.stream());
  });
  keys = {key_pair.Current(), key_pair.Alternate()};
  positions = {position_pair.Current(), position_pair.Alternate()};
}

template void radix_sort(Context&, Alternating<unsigned>&, Index);
template void radix_sort(Context&, Alternating<double>&, Index);
template void radix_sort(Context&, Alternating<unsigned>&, Alternating<int>&, Index, int);
template void radix_sort(Context&, Alternating<Word>&, Alternating<int>&, Index, int);

}  // namespace fusemat::cuda
