// Sorting on the host.
#pragma once

#include "backend/backend.h"

namespace fusemat::host {

// Writes each column's sorted values to `to`, or its order if `ordering`.
void sort_columns(Backend& backend, const View& from, bool decreasing, bool ordering,
                  const View& to);

}  // namespace fusemat::host
