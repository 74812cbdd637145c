#include "backend/host/indexer.h"

#include <numeric>
#include <vector>

#include "backend/host/accumulate.h"
#include "backend/host/sort.h"
#include "common/team.h"

namespace fusemat::host {
namespace {

constexpr Index chunk = 1 << 15;

// Calls a generic lambda with a zero of the type in which a view holds positions.
template <class Body>
void with_position_type(const View& view, const Body& body) {
  if (view.type == DType::float64) return body(0.0);
  body(0);
}

class HostIndexer final : public Indexer {
 public:
  explicit HostIndexer(Backend& backend) : backend_(backend) {}

  void which(const View& mask, bool keep_na, const std::function<View(Index)>& allocate) override {
    const int* flags = mask.as<int>();
    const Index chunks = divide_up(mask.size(), chunk);
    const auto end_of = [&](Index task) { return std::min(mask.size(), (task + 1) * chunk); };
    std::vector<Index> starts(chunks + 1);
    share_tasks(chunks, thread_limit(), [&](Index task, int) {
      const Index end = end_of(task);
      int count = 0;
#pragma omp simd reduction(+ : count)
      for (Index i = task * chunk; i < end; ++i) count += is_selected(flags[i], keep_na);
      starts[task + 1] = count;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const View found = allocate(starts.back());
    with_position_type(found, [&](auto zero) {
      using I = decltype(zero);
      share_tasks(chunks, thread_limit(), [&](Index task, int) {
        // Writing every position and keeping some needs no branch on the data.
        I* out = found.as<I>();
        for (Index i = task * chunk, at = starts[task], end = starts[task + 1]; at < end; ++i) {
          out[at] = is_missing(flags[i]) ? na<I>() : static_cast<I>(i + 1);
          at += is_selected(flags[i], keep_na);
        }
      });
    });
  }

  void scatter(const View& target, const View& index, const View& values, bool) override {
    const Index size = target.size();
    const Index step = values.size() == 1 ? 0 : 1;
    with_position_type(index, [&](auto position) {
      with_type(target.type, [&](auto zero) {
        using T = decltype(zero);
        for (Index k = 0, count = index.size(); k < count; ++k) {
          const Index at = offset_of(index.as<decltype(position)>()[k], size);
          if (at >= 0) target.as<T>()[at] = values.as<T>()[k * step];
        }
      });
    });
  }

  void sort(const View& from, bool decreasing, const View& to) override {
    sort_columns(backend_, from, decreasing, false, to);
  }
  void order(const View& from, bool decreasing, const View& to) override {
    sort_columns(backend_, from, decreasing, true, to);
  }

  void reduce_groups(const View& x, const View& group, Reduction reduction,
                     const View& to) override {
    const Index groups = to.rows;
    std::vector<int> sizes(groups);
    tabulate(group, {sizes.data(), DType::int32, groups, 1, groups});
    const auto threads =
        static_cast<int>(std::min<Index>(x.size() < chunk ? 1 : x.cols, thread_limit()));
    const Buffer memory = backend_.scratch(threads * groups * sizeof(Accumulator));
    share_tasks(x.cols, threads, [&](Index col, int thread) {
      Accumulator* totals = memory.data<Accumulator>() + thread * groups;
      std::fill_n(totals, groups, reduction.start());
      accumulate_groups(reduction, totals, groups, x.block(0, col, x.rows, 1), group.as<int>());
      for (Index g = 0; g < groups; ++g) {
        if (sizes[g] > 0)
          write_number(to.data, to.type, g + col * groups, reduction.finish(totals[g], sizes[g]));
      }
    });
  }

  void tabulate(const View& bins, const View& counts) override {
    const Index size = counts.size();
    const int* bin = bins.as<int>();
    int* totals = counts.as<int>();
    for (Index i = 0, count = bins.size(); i < count; ++i) {
      // One unsigned comparison checks both ends.
      if (const Word at = Index(bin[i]) - 1; at < Word(size)) ++totals[at];
    }
  }

 private:
  Backend& backend_;
};

}  // namespace

std::unique_ptr<Indexer> make_indexer(Backend& backend) {
  return std::make_unique<HostIndexer>(backend);
}

}  // namespace fusemat::host
