// The boundary with R. R leaves by longjmp and C++ by exceptions, and neither may cross the other.
#pragma once

#include <Rcpp/Lightest>
#include <string>

#include "common/error.h"

namespace fusemat::r {

// Runs code that calls R. If R jumps, C++ objects further up are destroyed first. The code itself
// must neither throw nor own anything.
SEXP protect(SEXP (*body)(const void*), const void* data);

template <class Body>
SEXP protect(const Body& body) {
  return protect([](const void* data) -> SEXP { return (*static_cast<const Body*>(data))(); },
                 &body);
}

// Calls a function of the package. The arguments must be protected, and evaluate to themselves.
SEXP call(const char* function, SEXP first = nullptr, SEXP second = nullptr);

// Whether an option is anything but FALSE.
bool is_enabled(SEXP option);

void warn(const char* message);

// Runs code that may throw. Exceptions become classed R errors, and data warnings are reported.
SEXP guard(SEXP (*body)(const void*), const void* data);

template <class Body>
SEXP guard(const Body& body) {
  return guard([](const void* data) -> SEXP { return (*static_cast<const Body*>(data))(); }, &body);
}

}  // namespace fusemat::r
