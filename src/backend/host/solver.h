// Factorisations on R's LAPACK.
#pragma once

#include <memory>

#include "backend/backend.h"

namespace fusemat::host {

std::unique_ptr<Solver> make_solver(Backend& backend);

}  // namespace fusemat::host
