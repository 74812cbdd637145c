// The steps of a product that is computed from int8 products. A factor's rows are its lines, so
// the right-hand one comes transposed. Pointers are to card memory.
#pragma once

#include "backend/residues.h"
#include "backend/view.h"

namespace fusemat {

// One int8 matrix for each modulus. A line's elements are consecutive, in any one order.
struct Planes {
  static constexpr Index line_unit = 32;
  static constexpr Index length_unit = 128;

  signed char* data;
  Index lines, length;  // Multiples of their units, padded with zeros.
  Index stride;         // From one plane to the next.
  int count;
};

// Sums of products for a block of the result, with the norms of the lines that made them.
struct Sums {
  int* data;  // A rows x cols matrix for each plane.
  Index rows, cols;
  const double* row_norms;
  const double* col_norms;
};

// An int8 product needs this many cells for each of a GPU's processors to run at full speed.
constexpr Index filling_cells = 60000;

class Int8Engine {
 public:
  virtual ~Int8Engine() = default;

  // How many times as fast as a product in `type` an int8 product is. 0 without int8 hardware.
  virtual double advantage(DType type) const = 0;

  // Writes each line's norm, and raises `survey` to cover these lines.
  virtual void survey(const Factor& lines, double* norms, residues::Survey* survey) = 0;
  virtual void split(const Factor& lines, const double* norms, const residues::Encoding& encoding,
                     const Planes& planes) = 0;
  virtual void multiply(const Planes& a, const Planes& b, int* sums) = 0;
  // c = alpha times the product + beta c. c may be smaller than the padded sums.
  virtual void combine(const Sums& sums, const residues::Encoding& encoding, double alpha,
                       double beta, const View& c) = 0;
};

}  // namespace fusemat
