// Frees the gpuarrays that a stretch of R code has made, without waiting for R's collector.
#pragma once

namespace fusemat {

struct Handle;

// Every handle reports its beginning and its end.
void enter_scope(Handle* handle);
void leave_scopes(Handle* handle) noexcept;

}  // namespace fusemat
