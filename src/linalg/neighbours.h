// Exact nearest neighbours, without the matrix of all distances.
#pragma once

#include "backend/metrics.h"
#include "core/array.h"

namespace fusemat::linalg {

struct Search {
  Index k = 1;
  Measure measure;
  bool skips_self = false;  // The queries are the references, and none is its own neighbour.
  bool wants_distances = true;
};

// A row for each query: the references' row numbers, nearest first, and their distances. Ties go
// to the lowest number. A pair whose distance is NA is left out, and NA fills what then remains.
struct Neighbours {
  Array indices;
  Array distances;  // May be unset if they are not wanted.
};

Neighbours nearest(const Array& references, const Array& queries, const Search& search);

}  // namespace fusemat::linalg
