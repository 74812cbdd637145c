// The operation table as loops over runs of elements.
#pragma once

#include "fusemat/program.h"

namespace fusemat::host {

using Loop = Flags (*)(int count, void* out, const void* const* arguments);

// For an instruction that is a row of the table.
Loop loop_for(const Instruction& step);

}  // namespace fusemat::host
