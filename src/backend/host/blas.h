// Products on R's BLAS.
#pragma once

#include <memory>

#include "backend/backend.h"

namespace fusemat::host {

std::unique_ptr<Blas> make_blas(Backend& backend);

}  // namespace fusemat::host
