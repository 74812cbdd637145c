// Statistics of many slices at once. Each is written once for columns and for groups.
#pragma once

#include <optional>

#include "core/array.h"

namespace fusemat {

// x's elements at places in storage order, counted from 1; NA where there is none.
Array elements_at(const Array& x, const Array& places);

// A way to divide a value's elements: into the columns of a matrix, or into groups.
class Slices {
 public:
  explicit Slices(Shape shape) : shape_(shape), count_(shape.cols) {}
  // `codes` numbers each element's group, or is NA. No group is empty.
  Slices(const Array& codes, const Array& sizes)
      : shape_{codes.size(), 1}, count_(sizes.size()), groups_(Groups{codes, sizes}) {}

  bool are_columns() const { return !groups_; }

  // x as the slices see it. Throws unless it has their size.
  Array fit(const Array& x) const;

  // One value for each slice.
  Array reduce(const Array& x, Reduction reduction, DType type) const;
  // How many elements each slice has, or how many that are not missing, as doubles.
  Array sizes(const Array& x, bool na_rm) const;
  // Each slice's value in v, at all of the slice's elements.
  Array spread(const Array& v) const;

  // The slices one after another, each sorted with missing values last, and the number of
  // elements that come before each.
  struct Sorted {
    Array values, before;
  };
  Sorted sort(const Array& x) const;

 private:
  struct Groups {
    Array codes, sizes;
  };

  Shape shape_;
  Index count_;
  std::optional<Groups> groups_;
};

// Doubles. Deviations are taken from the mean, or from `center`, so a large one costs no digits.
Array variances(const Array& x, const Slices& slices, bool na_rm, std::optional<Array> center);

// What scale() divides by, as doubles: over the values present, with one degree of freedom fewer.
Array root_mean_squares(const Array& x, const Slices& slices);

// Doubles; NA for a slice that has no value to offer, or has a missing one that is not removed.
Array medians(const Array& x, const Slices& slices, bool na_rm);

}  // namespace fusemat
