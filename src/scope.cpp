#include "scope.h"

#include <unordered_set>
#include <vector>

#include "handle.h"

using namespace fusemat;

namespace {

using Handles = std::unordered_set<Handle*>;

// The innermost is last.
std::vector<Handles> scopes;

// Finds the gpuarrays in nested lists, and computes them: a pending one would keep its inputs.
void gather(SEXP x, Handles& found) {
  if (SEXP altrep = find_altrep(x)) {
    Handle& handle = handle_of(altrep);
    if (handle.array.node()) handle.array.view();
    found.insert(&handle);
  } else if (TYPEOF(x) == VECSXP) {
    for (R_xlen_t i = 0; i < XLENGTH(x); ++i) gather(VECTOR_ELT(x, i), found);
  }
}

}  // namespace

void fusemat::enter_scope(Handle* handle) {
  if (!scopes.empty()) scopes.back().insert(handle);
}

void fusemat::leave_scopes(Handle* handle) noexcept {
  for (Handles& scope : scopes) scope.erase(handle);
}

// [[Rcpp::export(rng = false)]]
void cpp_open_scope() { scopes.emplace_back(); }

// Releases every gpuarray of the innermost scope that is not in the list `kept`.
// [[Rcpp::export(rng = false)]]
void cpp_sweep_scope(SEXP kept) {
  Handles spared;
  gather(kept, spared);
  Handles& scope = scopes.at(scopes.size() - 1);
  for (auto handle = scope.begin(); handle != scope.end();) {
    if (spared.contains(*handle)) {
      ++handle;
    } else {
      (*handle)->array = {};
      handle = scope.erase(handle);
    }
  }
}

// What is left is the collector's again.
// [[Rcpp::export(rng = false)]]
void cpp_close_scope() {
  if (!scopes.empty()) scopes.pop_back();
}
