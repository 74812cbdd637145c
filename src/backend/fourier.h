// Discrete Fourier transforms, in float or double. Neither direction is normalised.
#pragma once

#include <vector>

#include "backend/view.h"

namespace fusemat {

// `batches` arrays, one after the other. The first extent varies fastest, and each is at least 2.
struct Signal {
  std::vector<Index> extents;
  Index batches = 1;
};

class Fourier {
 public:
  virtual ~Fourier() = default;

  // Views are dense, and a complex one holds each real part followed by its imaginary part.
  virtual void widen(const View& real, const View& complex) = 0;
  virtual void transform(const Signal& signal, bool inverse, const View& complex) = 0;

  // The circular convolution of two real arrays of up to three extents, or with `conjugate` their
  // correlation. It is normalised.
  virtual void convolve(const Signal& signal, const View& x, const View& y, bool conjugate,
                        const View& result) = 0;
};

}  // namespace fusemat
