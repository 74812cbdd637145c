// Selection by sampling (Floyd and Rivest, 1975): a sorted sample brackets each wanted value, and
// only the few elements inside the brackets are sorted. Counts prove that the brackets were right.
#include "core/order_statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "common/error.h"
#include "common/settings.h"
#include "core/elementwise.h"
#include "core/indexing.h"
#include "core/slices.h"

namespace fusemat {
namespace {

// Selection makes a dozen launches and four waits, so a GPU sorts small input sooner.
constexpr Index least_on_host = 1 << 14;
constexpr Index least_on_gpu = 1 << 21;
// Each bracket adds four operations for every element.
constexpr std::size_t most_brackets = 12;
// In standard deviations of a sample rank. About one bracket in 15000 misses.
constexpr double bracket_reach = 4;

struct Bracket {
  double low, high;
};

// x's elements at `places`, which count from 1.
std::vector<double> read_at(const Array& x, const std::vector<double>& places) {
  const Shape shape{std::ssize(places), 1};
  const Array index = upload(x.card(), places.data(), DType::float64, DType::float64, shape);
  return download_doubles(elements_at(x, index));
}

OrderStatistics by_sorting(const Array& x, const std::vector<Index>& ranks) {
  std::vector<double> places(ranks.begin(), ranks.end());
  places.push_back(static_cast<double>(x.size()));
  std::vector<double> values = read_at(sort_columns(x, false), places);
  const bool any_missing = is_missing(values.back());
  values.pop_back();
  return {std::move(values), any_missing};
}

// At random places, as data can have any period. The seed is fixed, so the work repeats exactly.
Array sorted_sample(const Array& x, Index size) {
  const Array counters = positions(x.card(), {size, 1});
  const Array one = constant_like(counters, 1);
  const Array places = apply(Op::Uniform, {counters, one}) * static_cast<double>(x.size()) + one;
  return sort_columns(elements_at(x, places), false);
}

// Disjoint and rising.
std::vector<Bracket> choose_brackets(const Array& x, const std::vector<Index>& ranks) {
  const auto total = static_cast<double>(x.size());
  const double size = std::ceil(std::pow(total, 2.0 / 3));
  std::vector<double> places;
  for (const Index rank : ranks) {
    const double share = static_cast<double>(rank) / total;
    const double reach = bracket_reach * (std::sqrt(size * share * (1 - share)) + 2);
    places.push_back(std::floor(size * share - reach));
    places.push_back(std::ceil(size * share + reach));
  }
  const std::vector<double> ends = read_at(sorted_sample(x, static_cast<Index>(size)), places);
  const auto end = [&](std::size_t i) {
    return places[i] < 1 ? -infinity() : is_missing(ends[i]) ? infinity() : ends[i];
  };
  std::vector<Bracket> brackets;
  for (std::size_t i = 0; i < ends.size(); i += 2) {
    if (!brackets.empty() && end(i) <= brackets.back().high) {
      brackets.back().high = std::max(brackets.back().high, end(i + 1));
    } else {
      brackets.push_back({end(i), end(i + 1)});
    }
  }
  return brackets;
}

// 1 below the first bracket, 2 inside it, 3 between it and the next, and so on. NA if missing.
Array zones_of(const Array& x, const std::vector<Bracket>& brackets) {
  const auto bound = [&](double value) {
    return constant(x.card(), is_finite(value) ? x.type() : DType::float64, value);
  };
  Array zones = constant(x.card(), DType::int32, 1);
  for (const auto& [low, high] : brackets) {
    zones = zones + apply(Op::GreaterEqual, {x, bound(low)}) + apply(Op::Greater, {x, bound(high)});
  }
  return zones;
}

// Nothing if a bracket missed.
std::optional<OrderStatistics> by_selection(const Array& x, const std::vector<Index>& ranks) {
  const std::vector<Bracket> brackets = choose_brackets(x, ranks);
  if (brackets.size() > most_brackets) return std::nullopt;
  const Array zones = zones_of(x, brackets);
  const std::vector<double> counts =
      download_doubles(tabulate(zones, 2 * std::ssize(brackets) + 1));
  const double present = std::accumulate(counts.begin(), counts.end(), 0.0);
  OrderStatistics found{std::vector<double>(ranks.size(), na<double>()),
                        present < static_cast<double>(x.size())};

  // Ties can fill a bracket with most of x, but then its value is known without a look inside.
  Array wanted = constant(x.card(), DType::logical, 0);
  std::vector<double> places(ranks.size(), 0);
  double before = 0;
  double kept = 0;
  std::size_t next = 0;
  for (std::size_t zone = 0; zone < counts.size(); before += counts[zone++]) {
    const bool inside = zone % 2 == 1;
    const bool open = inside && brackets[zone / 2].low < brackets[zone / 2].high;
    for (; next < ranks.size() && static_cast<double>(ranks[next]) <= before + counts[zone];
         ++next) {
      if (!inside) return std::nullopt;
      found.values[next] = brackets[zone / 2].low;
      if (open) places[next] = kept + static_cast<double>(ranks[next]) - before;
    }
    if (!open) continue;
    const Array number = constant_like(zones, static_cast<double>(zone + 1));
    wanted = apply(Op::Or, {wanted, apply(Op::Equal, {zones, number})});
    kept += counts[zone];
  }
  if (kept == 0) return found;
  const Array candidates = elements_at(x, which(wanted, false));
  const std::vector<double> values = read_at(sort_columns(candidates, false), places);
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (places[i] > 0) found.values[i] = values[i];
  }
  return found;
}

}  // namespace

OrderStatistics order_statistics(const Array& x, const std::vector<Index>& ranks) {
  if (ranks.empty() || ranks.front() < 1 || ranks.back() > x.size() ||
      !std::is_sorted(ranks.begin(), ranks.end())) {
    fail(Error::index, "ranks must rise and lie between 1 and ", x.size());
  }
  const Array flat = x.reshaped({x.size(), 1});
  const Index least = x.card().properties().is_host() ? least_on_host : least_on_gpu;
  if (x.size() <= max_int && take_path("selection", x.size() >= least)) {
    if (auto found = by_selection(flat, ranks)) return *found;
  }
  return by_sorting(flat, ranks);
}

}  // namespace fusemat
