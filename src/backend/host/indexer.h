#pragma once

#include <memory>

#include "backend/backend.h"

namespace fusemat::host {

std::unique_ptr<Indexer> make_indexer(Backend& backend);

}  // namespace fusemat::host
