// Rcpp includes this in the generated entry points, which all then run under r::guard().
#pragma once

#include <string>
#include <vector>

#include "r_api.h"

#undef BEGIN_RCPP
#undef END_RCPP
#define BEGIN_RCPP return fusemat::r::guard([&]() -> SEXP {
#define END_RCPP \
  });
