// Products computed from narrower ones, where that is quicker and no less accurate.
#pragma once

#include <optional>

#include "core/array.h"

namespace fusemat::linalg {

// c = alpha a b + beta c. The factors have c's type, or are ints or logicals while c is double.
struct Product {
  double alpha;
  Factor a, b;
  double beta;
  View c;
  // If set, b is the transpose of a, and only this triangle of c is wanted.
  std::optional<Triangle> triangle;
};

// Whether the shape alone leaves a chance that emulate() accepts the product.
bool may_emulate(Card& card, Shape result, Index inner, DType type, bool symmetric);

// Computes the product and returns true, or changes nothing. Tells the card which, and why.
bool emulate(Card& card, const Product& product);

// The same with TF32 slices in place of int8 remainders, for floats. It never waits for the card.
bool multiply_in_slices(Card& card, const Product& product);

}  // namespace fusemat::linalg
