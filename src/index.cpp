#include "index.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/settings.h"
#include "core/elementwise.h"
#include "handle.h"
#include "labels.h"

namespace fusemat {
namespace {

// Up to this length, going through an index in R's memory is quicker than waiting for a GPU.
constexpr Index short_index = 1 << 13;

// Whole numbers at even steps.
struct Run {
  double first, step;
  Index count;

  double last() const { return first + step * static_cast<double>(count - 1); }
};

template <class T>
std::optional<Run> find_run(const T* numbers, Index count) {
  const auto first = convert<double>(numbers[0]);
  const double step = count > 1 ? convert<double>(numbers[1]) - first : 1;
  if (step == 0 || step != std::trunc(step) || first != std::trunc(first)) return std::nullopt;
  double expected = first;
  for (Index i = 0; i < count; ++i, expected += step) {
    if (numbers[i] != expected) return std::nullopt;
  }
  return is_finite(expected) ? std::optional(Run{first, step, count}) : std::nullopt;
}

// R keeps `from:to` as its length, first number and step, and writes it out only on request.
std::optional<Run> compact_run(SEXP index) {
  if (ALTREP(index) == 0 || XLENGTH(index) <= 3) return std::nullopt;
  SEXP state = R_altrep_data1(index);
  if (TYPEOF(state) != REALSXP || XLENGTH(state) != 3) return std::nullopt;
  const Run run{REAL_ELT(state, 1), REAL_ELT(state, 2), XLENGTH(index)};
  const auto at = [&](Index i) -> double {
    return TYPEOF(index) == REALSXP ? REAL_ELT(index, i) : INTEGER_ELT(index, i);
  };
  const bool agrees = REAL_ELT(state, 0) == static_cast<double>(run.count) &&
                      std::abs(run.step) == 1 && at(0) == run.first &&
                      at(run.count - 1) == run.last();
  return agrees ? std::optional(run) : std::nullopt;
}

std::optional<Run> find_run(SEXP index) {
  if (const auto run = compact_run(index)) return run;
  const void* data = elements_of(index);
  return TYPEOF(index) == REALSXP ? find_run(static_cast<const double*>(data), XLENGTH(index))
                                  : find_run(static_cast<const int*>(data), XLENGTH(index));
}

// A run within the extent, or a negative one that takes off one of its ends.
std::optional<Subscript> even_subscript(const std::optional<Run>& run, Index extent) {
  if (!run) return std::nullopt;
  const double lowest = std::min(run->first, run->last());
  const double highest = std::max(run->first, run->last());
  const auto end = static_cast<double>(extent);
  if (lowest >= 1 && highest <= end) {
    return Subscript::even(extent, run->count, static_cast<Index>(run->first) - 1,
                           static_cast<Index>(run->step));
  }
  if (highest > -1 || lowest < -end || std::abs(run->step) != 1) return std::nullopt;
  if (highest == -1) return Subscript::even(extent, extent - run->count, run->count);
  if (lowest == -end) return Subscript::even(extent, extent - run->count);
  return std::nullopt;
}

std::vector<double> numbers_in(SEXP index) {
  if (SEXP altrep = find_altrep(index)) return download_doubles(current_array(altrep));
  const void* data = elements_of(index);
  std::vector<double> numbers(XLENGTH(index));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = read_number(data, own_type(index), static_cast<Index>(i));
  }
  return numbers;
}

std::vector<double> places_in_mask(const std::vector<double>& mask, Index extent) {
  std::vector<double> places;
  const std::size_t end = std::max(static_cast<std::size_t>(extent), mask.size());
  for (std::size_t i = 0, k = 0; i < end; ++i, k = k + 1 == mask.size() ? 0 : k + 1) {
    if (mask[k] != 0) places.push_back(mask[k] * static_cast<double>(i + 1));
  }
  return places;
}

// Reads an index in R's memory. `places` gets what it chooses, counted from 1.
Subscript read_on_host(SEXP index, Index extent, Indexed& x, std::vector<double>& places) {
  places = numbers_in(index);
  auto highest = static_cast<double>(places.size());
  if (TYPEOF(index) == LGLSXP) {
    places = places_in_mask(places, extent);
  } else {
    double lowest = highest = 0;
    for (double& number : places) {
      number = is_finite(number) ? std::trunc(number) : na<double>();
      lowest = std::min(lowest, number);
      highest = std::max(highest, number);
    }
    places.erase(std::remove(places.begin(), places.end(), 0), places.end());
    if (lowest < 0) {
      require_only_negative(highest, std::ranges::any_of(places, is_missing<double>));
      std::vector<double> kept(extent, 1);
      for (const double number : places) {
        if (-number <= static_cast<double>(extent)) kept[static_cast<Index>(-number) - 1] = 0;
      }
      places = places_in_mask(kept, extent);
    }
  }
  const auto count = std::ssize(places);
  auto even = count == 0 ? Subscript::even(extent, 0)
                         : even_subscript(find_run(places.data(), count), extent);
  if (even) {
    even->highest = highest;
    return *even;
  }
  const Array listed =
      upload(x.array().card(), places.data(), DType::float64, DType::float64, {count, 1});
  const auto falls = [](double before, double after) { return !(before < after); };
  const bool rises = std::adjacent_find(places.begin(), places.end(), falls) == places.end();
  return Subscript::list(extent, listed, highest, rises);
}

// Whether what the index chooses can be listed without going through the whole extent.
bool lists_places(SEXP index) {
  if (TYPEOF(index) == LGLSXP) return false;
  const std::vector<double> numbers = numbers_in(index);
  return std::ranges::none_of(numbers, [](double number) { return number < 0; });
}

Subscript read(SEXP index, Index extent, bool labelled, Indexed& x, std::vector<double>& places) {
  if (index == R_MissingArg) return Subscript::even(extent, extent);
  const bool logical = TYPEOF(index) == LGLSXP;
  if (!logical && TYPEOF(index) != INTSXP && TYPEOF(index) != REALSXP && index != R_NilValue) {
    fail(Error::index, "invalid subscript type '", Rf_type2char(TYPEOF(index)), "'");
  }
  const Index count = Rf_xlength(index);
  if (count == 0) return Subscript::even(extent, 0);
  const bool resident = is_resident(index);
  if (!resident && !logical) {
    if (const auto even = even_subscript(find_run(index), extent)) return *even;
  }
  if (!resident && logical && count == 1 && extent > 0 && LOGICAL_ELT(index, 0) == TRUE) {
    return Subscript::even(extent, extent);
  }
  // Labels are chosen in R's memory, and a single number may make a window.
  const bool brief =
      count <= (resident ? 1 : short_index) && (extent <= short_index || lists_places(index));
  if (take_path("index_on_host", brief || (labelled && !resident))) {
    return read_on_host(index, extent, x, places);
  }
  const Array values = index_array(index, x);
  return logical ? logical_subscript(values, extent) : numeric_subscript(values, extent);
}

// Whether a single index has a column of numbers for each of x's extents.
bool names_cells(SEXP index, const Indexed& x) {
  return (TYPEOF(index) == INTSXP || TYPEOF(index) == REALSXP) && Rf_isMatrix(index) != FALSE &&
         x.dim != R_NilValue && Rf_ncols(index) == XLENGTH(x.dim);
}

}  // namespace

const Array& Indexed::array() {
  if (!array_.node()) array_ = as_array(object);
  return array_;
}

std::vector<Index> Indexed::extents() const {
  std::vector<Index> all(Rf_xlength(dim));
  for (std::size_t k = 0; k < all.size(); ++k) all[k] = INTEGER_ELT(dim, static_cast<Index>(k));
  return all;
}

bool Selection::any_missing() const {
  for (std::size_t k = 0; k < subscripts.size(); ++k) {
    if (subscripts[k].is_even()) continue;
    if (held[k].empty() ? fusemat::any_missing(subscripts[k].listed)
                        : std::ranges::any_of(held[k], is_missing<double>)) {
      return true;
    }
  }
  return false;
}

void Selection::fetch(std::size_t k) {
  const Subscript& subscript = subscripts[k];
  if (subscript.is_even() || !held[k].empty()) return;
  const bool fits_int =
      std::max(subscript.highest, static_cast<double>(subscript.extent)) <= max_int;
  if (fits_int &&
      take_path("lazy_labels", subscript.count > std::max(short_index, subscript.extent))) {
    many[k] = r::protect([&] { return Rf_allocVector(INTSXP, subscript.count); });
    download(subscript.listed, INTEGER(many[k]), DType::int32);
  } else {
    held[k] = download_doubles(subscript.listed);
  }
}

SEXP Selection::labels(std::size_t k, SEXP all) const {
  if (all == R_NilValue) return all;
  if (!many[k].isNULL()) return choose_labels(all, many[k]);
  const Subscript& subscript = subscripts[k];
  SEXP chosen = PROTECT(Rf_allocVector(STRSXP, subscript.count));
  for (Index i = 0; i < subscript.count; ++i) {
    const double place = subscript.is_even()
                             ? static_cast<double>(subscript.first + i * subscript.step)
                             : held[k][i] - 1;
    const bool known = place < static_cast<double>(subscript.extent);
    SET_STRING_ELT(chosen, i, known ? STRING_ELT(all, static_cast<Index>(place)) : NA_STRING);
  }
  UNPROTECT(1);
  return chosen;
}

Array index_array(SEXP index, Indexed& x) {
  SEXP altrep = find_altrep(index);
  Array values = altrep != nullptr ? current_array(altrep)
                                   : upload_vector(index, x.array().card(), own_type(index));
  require_same_card(x.array(), values);
  return values;
}

Selection select(Indexed& x, SEXP indices) {
  const R_xlen_t count = XLENGTH(indices);
  Selection selection{{}, std::vector<std::vector<double>>(count)};
  if (count == 1) {
    SEXP index = unwrap(VECTOR_ELT(indices, 0));
    const bool labelled = Rf_getAttrib(x.object, R_NamesSymbol) != R_NilValue;
    selection.subscripts = {
        names_cells(index, x)
            ? matrix_subscript(index_array(index, x).reshaped({Rf_nrows(index), Rf_ncols(index)}),
                               x.extents())
            : read(index, XLENGTH(x.object), labelled, x, selection.held[0])};
    return selection;
  }
  SEXP labels = Rf_getAttrib(x.object, R_DimNamesSymbol);
  for (R_xlen_t k = 0; k < count; ++k) {
    SEXP index = unwrap(VECTOR_ELT(indices, k));
    const Index extent = INTEGER_ELT(x.dim, k);
    const bool labelled = labels != R_NilValue && VECTOR_ELT(labels, k) != R_NilValue;
    selection.subscripts.push_back(read(index, extent, labelled, x, selection.held[k]));
    if (selection.subscripts.back().highest > static_cast<double>(extent)) {
      fail(Error::index, TYPEOF(index) == LGLSXP ? "(subscript) logical subscript too long"
                                                 : "subscript out of bounds");
    }
  }
  return selection;
}

}  // namespace fusemat
