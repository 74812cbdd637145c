// Distances between the rows of matrices.
#pragma once

namespace fusemat {

class Distances {
 public:
  virtual ~Distances() = default;
};

}  // namespace fusemat
