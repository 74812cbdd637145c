#include "common/faults.h"

#include <utility>

namespace fusemat {
namespace {

int countdown = 0;

}  // namespace

int fail_allocation(int n) { return std::exchange(countdown, n); }

bool allocation_must_fail() {
  if (countdown <= 0) return false;
  return --countdown == 0;
}

}  // namespace fusemat
