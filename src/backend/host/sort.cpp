#include "backend/host/sort.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/sort_keys.h"
#include "common/threads.h"

namespace fusemat::host {
namespace {

template <class T>
struct Bare {
  Key<T> key;
};

template <class T>
struct Numbered {
  Key<T> key;
  int position;
};

constexpr int digit_bits = 11;
constexpr Index insertion_limit = 24;
// Below this a bucket is not worth a thread.
constexpr Index parallel_limit = 1 << 16;

template <class Item>
void insertion_sort(const Item* from, Item* to, Index count) {
  for (Index i = 0; i < count; ++i) {
    const Item item = from[i];
    Index at = i;
    for (; at > 0 && item.key < to[at - 1].key; --at) to[at] = to[at - 1];
    to[at] = item;
  }
}

// A stable radix sort from the most significant digit, which soon works inside the cache. Each
// level spreads only the range of keys that is present. The result is in `items` if `in_place`,
// and otherwise in `spare`.
template <class Item>
void radix_sort(Item* items, Item* spare, Index count, bool in_place, int threads) {
  if (count <= insertion_limit) return insertion_sort(items, in_place ? items : spare, count);
  auto low = items[0].key;
  auto high = low;
  for (Index i = 1; i < count; ++i) {
    low = std::min(low, items[i].key);
    high = std::max(high, items[i].key);
  }
  if (low == high) {
    if (!in_place) std::copy_n(items, count, spare);
    return;
  }
  const int bits = std::min(digit_bits, 63 - __builtin_clzll(count));
  const int shift = std::max(0, 64 - __builtin_clzll(high - low) - bits);
  const auto buckets = static_cast<Index>((high - low) >> shift) + 1;
  std::array<Index, (1 << digit_bits) + 1> ends;
  std::fill_n(ends.begin(), buckets + 1, 0);
  for (Index i = 0; i < count; ++i) ++ends[((items[i].key - low) >> shift) + 1];
  std::partial_sum(ends.begin(), ends.begin() + buckets, ends.begin());
  for (Index i = 0; i < count; ++i) spare[ends[(items[i].key - low) >> shift]++] = items[i];

  const auto finish = [&](Index bucket, int) {
    const Index first = bucket == 0 ? 0 : ends[bucket - 1];
    radix_sort(spare + first, items + first, ends[bucket] - first, !in_place, 1);
  };
  if (threads > 1 && count >= parallel_limit) return parallel_for(buckets, threads, finish);
  for (Index bucket = 0; bucket < buckets; ++bucket) finish(bucket, 0);
}

// `pack` makes the item for element i of the matrix, in row `row`; `unpack` stores a sorted one.
template <class Item, class Pack, class Unpack>
void sort_each(Backend& backend, const View& from, const Pack& pack, const Unpack& unpack) {
  const Index rows = from.rows;
  const Index batch = divide_up(parallel_limit / 8, rows);
  const Index batches = divide_up(from.cols, batch);
  const int across = batches >= thread_limit() ? thread_limit() : 1;
  const Buffer memory = backend.scratch(2 * rows * across * sizeof(Item));
  parallel_for(batches, across, [&](Index task, int thread) {
    Item* items = memory.data<Item>() + 2 * rows * thread;
    for (Index col = task * batch; col < std::min(from.cols, (task + 1) * batch); ++col) {
      for (Index row = 0; row < rows; ++row) items[row] = pack(col * rows + row, row);
      radix_sort(items, items + rows, rows, true, across > 1 ? 1 : thread_limit());
      for (Index row = 0; row < rows; ++row) unpack(col * rows + row, items[row]);
    }
  });
}

}  // namespace

void sort_columns(Backend& backend, const View& from, bool decreasing, bool ordering,
                  const View& to) {
  with_type(from.type, [&](auto zero) {
    using T = decltype(zero);
    const T* values = from.as<T>();
    if (ordering) {
      sort_each<Numbered<T>>(
          backend, from,
          [=](Index i, Index row) {
            return Numbered<T>{to_tying_key(values[i], decreasing), static_cast<int>(row + 1)};
          },
          [&](Index i, Numbered<T> item) { to.as<int>()[i] = item.position; });
    } else {
      sort_each<Bare<T>>(
          backend, from, [=](Index i, Index) { return Bare<T>{to_key(values[i], decreasing)}; },
          [&](Index i, Bare<T> item) { to.as<T>()[i] = from_key<T>(item.key, decreasing); });
    }
  });
}

}  // namespace fusemat::host
