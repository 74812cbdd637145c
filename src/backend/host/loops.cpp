// clang-format off
#include "backend/host/wide_vectors.h"
// clang-format on

#include "backend/host/loops.h"

#include <array>

#include "common/operations.h"

namespace fusemat::host {
namespace {

template <class Functor, class T>
FUSEMAT_INLINE Flags run_loop(int count, void* out, const void* const* arguments) {
  const auto argument = [&](int i) {
    return static_cast<const T*>(arguments[i < Functor::arity ? i : 0]);
  };
  const T* a = argument(0);
  const T* b = argument(1);
  const T* c = argument(2);
  const T* d = argument(3);
  Flags flags = 0;
  auto* results = static_cast<decltype(ops::evaluate<Functor>(flags, T()))*>(out);
#pragma omp simd reduction(| : flags)
  for (int i = 0; i < count; ++i) {
    Flags raised = 0;
    results[i] = ops::evaluate<Functor>(raised, a[i], b[i], c[i], d[i]);
    flags |= raised;
  }
  return flags;
}

// Cheap operations gain most from wide vectors.
template <class Functor, class T>
FUSEMAT_WIDE_VECTORS Flags wide_loop(int count, void* out, const void* const* arguments) {
  return run_loop<Functor, T>(count, out, arguments);
}

template <class Functor, class T>
Flags plain_loop(int count, void* out, const void* const* arguments) {
  return run_loop<Functor, T>(count, out, arguments);
}

template <class Functor, class T>
constexpr Loop loop_of() {
  if constexpr (!ops::accepts<Functor, T>) {
    return nullptr;
  } else if constexpr (Functor::cost < ops::transcendental) {
    return wide_loop<Functor, T>;
  } else {
    return plain_loop<Functor, T>;
  }
}

// By operation, then by DType.
constexpr std::array<Loop, 4> loops[] = {
#define FUSEMAT_ROW(Functor, name)                                                             \
  {loop_of<ops::Functor, int>(), loop_of<ops::Functor, int>(), loop_of<ops::Functor, float>(), \
   loop_of<ops::Functor, double>()},
    FUSEMAT_OPERATIONS(FUSEMAT_ROW)
#undef FUSEMAT_ROW
};

}  // namespace

Loop loop_for(const Instruction& step) {
  return loops[static_cast<int>(op_of(step))][static_cast<int>(step.type)];
}

}  // namespace fusemat::host
