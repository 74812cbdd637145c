// Borrowed card memory, as backends receive it.
#pragma once

#include "common/dtype.h"

namespace fusemat {

// A column-major matrix whose columns are `ld` elements apart. A vector is one column.
struct View {
  void* data;
  DType type;
  Index rows, cols, ld;

  Index size() const { return rows * cols; }
  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  View block(Index row, Index col, Index height, Index width) const {
    return {element(data, type, row + col * ld), type, height, width, ld};
  }
};

// A factor of a product: a view, or its transpose.
struct Factor {
  View view;
  bool transposed = false;

  Index rows() const { return transposed ? view.cols : view.rows; }
  Index cols() const { return transposed ? view.rows : view.cols; }
  Factor t() const { return {view, !transposed}; }
  Factor block(Index row, Index col, Index height, Index width) const {
    return {transposed ? view.block(col, row, width, height) : view.block(row, col, height, width),
            transposed};
  }
};

enum class Triangle { lower, upper };

}  // namespace fusemat
