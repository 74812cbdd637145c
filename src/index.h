// From the indices in a call of `[` or `[<-` to the core's subscripts.
#pragma once

#include <vector>

#include "convert.h"
#include "core/subscripts.h"

namespace fusemat {

// The object being indexed. One whose elements are held in R is uploaded only if that is needed.
class Indexed {
 public:
  explicit Indexed(SEXP x) : object(x), dim(Rf_getAttrib(x, R_DimSymbol)) {}
  const Array& array();
  std::vector<Index> extents() const;

  SEXP const object;
  SEXP const dim;

 private:
  Array array_;
};

struct Selection {
  Subscripts subscripts;
  // For each listed subscript, its places if they were worked out in R's memory.
  std::vector<std::vector<double>> held;
  // Or as R's integers, if they are many more than the labels that they choose from.
  std::vector<Rcpp::RObject> many = std::vector<Rcpp::RObject>(held.size());

  bool any_missing() const;
  // Brings the places of subscript k to R's memory, where labels() needs them.
  void fetch(std::size_t k);
  // The labels of the places of subscript k, or NULL if `all` is. R errors pass through.
  SEXP labels(std::size_t k, SEXP all) const;
};

// A plain vector that is not on a card goes to x's.
Array index_array(SEXP index, Indexed& x);

// `indices` is a list of numeric and logical vectors, NULLs and empty arguments. A single index may
// reach past the end of x.
Selection select(Indexed& x, SEXP indices);

}  // namespace fusemat
