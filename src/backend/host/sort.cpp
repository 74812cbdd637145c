#include "backend/host/sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "backend/sort_keys.h"
#include "common/team.h"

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

// A real that rises with its key, and is NaN for a missing value's. It takes no branch.
template <class T>
double real_of(Key<T> key) {
  const Key<T> negative = (key >> (8 * sizeof(T) - 1)) - 1;
  return from_word<T>(key ^ (negative | sign_bit<T>));
}

using Ends = std::array<Index, (1 << digit_bits) + 1>;

// Moves the items stably into buckets, and leaves where each bucket ends.
template <class Item, class BucketOf>
void spread(const Item* from, Item* to, Index count, Index buckets, Ends& ends,
            const BucketOf& bucket_of) {
  std::fill_n(ends.begin(), buckets + 1, 0);
  for (Index i = 0; i < count; ++i) ++ends[bucket_of(from[i].key) + 1];
  std::partial_sum(ends.begin(), ends.begin() + buckets, ends.begin());
  for (Index i = 0; i < count; ++i) to[ends[bucket_of(from[i].key)]++] = from[i];
}

// Spreads the range of keys that is present, and returns the number of buckets. Reals of several
// magnitudes crowd into few of their keys' digits, so they may be spread `by_value` instead.
template <class T, class Item>
Index spread_range(const Item* from, Item* to, Index count, bool by_value, Ends& ends) {
  auto low = from[0].key;
  auto high = low;
  for (Index i = 1; i < count; ++i) {
    low = std::min(low, from[i].key);
    high = std::max(high, from[i].key);
  }
  if (low == high) return 0;
  const int bits = std::min(digit_bits, std::bit_width(static_cast<Word>(count)));
  if constexpr (!same_type<T, int>) {
    constexpr Key<T> binade = Key<T>(1) << (std::numeric_limits<T>::digits - 1);
    const Index buckets = Index(1) << bits;
    const double least = real_of<T>(low);
    const double scale = (static_cast<double>(buckets) - 0.5) / (real_of<T>(high) - least);
    if (by_value && high - low > 2 * binade && scale > 0 && is_finite(scale)) {
      spread(from, to, count, buckets, ends,
             [=](Key<T> key) { return static_cast<Index>((real_of<T>(key) - least) * scale); });
      return buckets;
    }
  }
  const int shift = std::max(0, std::bit_width(high - low) - bits);
  const auto buckets = static_cast<Index>((high - low) >> shift) + 1;
  spread(from, to, count, buckets, ends, [=](Key<T> key) { return (key - low) >> shift; });
  return buckets;
}

// A stable radix sort from the most significant digit, which soon works inside the cache. The
// result is in `items` if `in_place`, and otherwise in `spare`.
template <class T, class Item>
void radix_sort(Item* items, Item* spare, Index count, bool in_place, int threads, bool by_value) {
  if (count <= insertion_limit) return insertion_sort(items, in_place ? items : spare, count);
  Ends ends;
  const Index buckets = spread_range<T>(items, spare, count, by_value, ends);
  if (buckets == 0) {
    if (!in_place) std::copy_n(items, count, spare);
    return;
  }
  const auto start_of = [&](Index bucket) { return bucket == 0 ? 0 : ends[bucket - 1]; };
  const auto finish = [&](Index bucket, int) {
    const Index first = start_of(bucket);
    const Index size = ends[bucket] - first;
    radix_sort<T>(spare + first, items + first, size, !in_place, 1, 8 * size < count);
  };
  if (threads > 1 && count >= parallel_limit) return share_tasks(buckets, threads, finish);
  // One insertion sort finishes each run of small buckets.
  Index done = 0;
  const auto finish_up_to = [&](Index end) {
    insertion_sort(spare + done, (in_place ? items : spare) + done, end - done);
  };
  for (Index bucket = 0; bucket < buckets; ++bucket) {
    if (ends[bucket] - start_of(bucket) <= insertion_limit) continue;
    finish_up_to(start_of(bucket));
    finish(bucket, 0);
    done = ends[bucket];
  }
  finish_up_to(count);
}

// `pack` makes the item for element i of the matrix, in row `row`; `unpack` stores a sorted one.
template <class T, class Item, class Pack, class Unpack>
void sort_each(Backend& backend, const View& from, const Pack& pack, const Unpack& unpack) {
  const Index rows = from.rows;
  const Index batch = divide_up(parallel_limit / 8, rows);
  const Index batches = divide_up(from.cols, batch);
  const int across = batches >= thread_limit() ? thread_limit() : 1;
  const int within = across > 1 ? 1 : thread_limit();
  const Buffer memory = backend.scratch(2 * rows * across * sizeof(Item));
  share_tasks(batches, across, [&](Index task, int thread) {
    Item* items = memory.data<Item>() + 2 * rows * thread;
    for (Index col = task * batch; col < std::min(from.cols, (task + 1) * batch); ++col) {
      const auto each_row = [&](const auto& visit) {
        share_tasks(divide_up(rows, parallel_limit), within, [&](Index part, int) {
          const Index end = std::min(rows, (part + 1) * parallel_limit);
          for (Index row = part * parallel_limit; row < end; ++row) visit(row);
        });
      };
      each_row([=](Index row) { items[row] = pack(col * rows + row, row); });
      radix_sort<T>(items, items + rows, rows, true, within, true);
      each_row([=](Index row) { unpack(col * rows + row, items[row]); });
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
      sort_each<T, Numbered<T>>(
          backend, from,
          [=](Index i, Index row) {
            return Numbered<T>{to_tying_key(values[i], decreasing), static_cast<int>(row + 1)};
          },
          [&](Index i, Numbered<T> item) { to.as<int>()[i] = item.position; });
    } else {
      sort_each<T, Bare<T>>(
          backend, from, [=](Index i, Index) { return Bare<T>{to_key(values[i], decreasing)}; },
          [&](Index i, Bare<T> item) { to.as<T>()[i] = from_key<T>(item.key, decreasing); });
    }
  });
}

}  // namespace fusemat::host
