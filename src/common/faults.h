// Lets tests make any one allocation of card memory fail. It is not part of the public interface.
#pragma once

namespace fusemat {

// The n-th allocation from now fails, or none if n is 0. Returns how far off the last one still
// was.
int fail_allocation(int n);

// Counts one allocation.
bool allocation_must_fail();

}  // namespace fusemat
