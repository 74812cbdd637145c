// Runs a program on the host's threads.
#pragma once

#include "fusemat/program.h"

namespace fusemat::host {

// The domain is divided by its shape alone, so results do not depend on the number of threads.
Flags interpret(const Program& program);

}  // namespace fusemat::host
