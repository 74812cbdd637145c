// How many work items a launch runs, and in what groups.
#pragma once

#include "kernels/signature.h"

namespace fusemat::kernels {

// One to three extents, or none.
struct Sizes {
  int count = 0;
  Extents extents{1, 1, 1};
};

struct LaunchRequest {
  Sizes global, local, groups;
  Index shared_bytes = 0;
};

// `cover` holds the extents of the first written argument, if there is one. The result has no
// work items if an extent is 0.
Geometry choose_geometry(const LaunchRequest& request, const Sizes& cover, Language language,
                         const Signature& signature, const LaunchLimits& limits);

}  // namespace fusemat::kernels
