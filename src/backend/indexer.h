// The primitives that move elements to places which depend on the data. Views are dense, and
// positions count from 1.
#pragma once

#include <functional>

#include "backend/view.h"
#include "fusemat/reducers.h"

namespace fusemat {

// The offset of a position among `size` elements, or -1 if it is not one of them.
template <class I>
FUSEMAT_INLINE Index offset_of(I position, Index size) {
  return position >= 1 && position < size + 1 ? static_cast<Index>(position) - 1 : -1;
}

// Without a branch, which a random mask would mispredict half the time.
FUSEMAT_INLINE bool is_selected(int flag, bool keep_na) {
  const int skipped = keep_na ? 0 : na<int>();
  return (flag != 0) & (flag != skipped);
}

class Indexer {
 public:
  virtual ~Indexer() = default;

  // Counts the TRUE elements of a logical view, and its NAs with `keep_na`. Then writes their
  // positions, or NA, to the int or double view that `allocate` gives for that count.
  virtual void which(const View& mask, bool keep_na,
                     const std::function<View(Index)>& allocate) = 0;

  // target[index] = values, skipping positions outside the target. There is one value, or one for
  // each position. The last of equal positions wins, unless the caller says that there are none.
  virtual void scatter(const View& target, const View& index, const View& values,
                       bool distinct) = 0;

  // Sorts each column, with missing values last.
  virtual void sort(const View& from, bool decreasing, const View& to) = 0;
  // The stable order of each column, as ints. `from` has at most 2^31 - 1 elements.
  virtual void order(const View& from, bool decreasing, const View& to) = 0;

  // Row g of `to` reduces the rows of x whose int in `group` is g, and is left alone if there are
  // none. x has at most 2^31 - 1 rows.
  virtual void reduce_groups(const View& x, const View& group, Reduction reduction,
                             const View& to) = 0;
  // Adds to each of `counts` the number of ints that equal its position.
  virtual void tabulate(const View& bins, const View& counts) = 0;
};

}  // namespace fusemat
