// OpenCL C's scalar built-ins in CUDA C++. Only NVRTC reads this, for users' kernels.
#pragma once

#include "fusemat/user/c_library.h"

#define __OPENCL_VERSION__ 120
#define CL_VERSION_1_2 120
#define cl_khr_fp64 1
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define MAXFLOAT FLT_MAX
#define M_E_F ((float)M_E)
#define M_LN2_F ((float)M_LN2)
#define M_PI_F ((float)M_PI)
#define M_SQRT2_F ((float)M_SQRT2)
#define reqd_work_group_size(...)
#define work_group_size_hint(...)
#define vec_type_hint(...)

namespace opencl {

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;

template <class Triple>
inline size_t along(uint axis, const Triple& sizes, size_t otherwise) {
  return axis == 0 ? sizes.x : axis == 1 ? sizes.y : axis == 2 ? sizes.z : otherwise;
}
inline size_t get_local_id(uint axis) { return along(axis, uint3(threadIdx), 0); }
inline size_t get_group_id(uint axis) { return along(axis, uint3(blockIdx), 0); }
inline size_t get_local_size(uint axis) { return along(axis, dim3(blockDim), 1); }
inline size_t get_num_groups(uint axis) { return along(axis, dim3(gridDim), 1); }
inline size_t get_global_offset(uint) { return 0; }
inline size_t get_global_id(uint axis) {
  return get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}
inline bool is_inside(size_t x, size_t y, size_t z) {
  return get_global_id(0) < x && get_global_id(1) < y && get_global_id(2) < z;
}

// The grid may be larger than the global size, which any function may ask for. Every thread stores
// the same values before it reads them, so no barrier is needed.
struct Range {
  size_t x, y, z;
  uint dimensions;
};
inline Range& range() {
  __shared__ Range kept;
  return kept;
}
inline void keep_range(size_t x, size_t y, size_t z, uint dimensions) {
  range() = {x, y, z, dimensions};
}
inline size_t get_global_size(uint axis) { return along(axis, range(), 1); }
inline uint get_work_dim() { return range().dimensions; }

inline void barrier(int) { __syncthreads(); }
inline void work_group_barrier(int) { __syncthreads(); }
inline void mem_fence(int) { __threadfence(); }
inline void read_mem_fence(int) { __threadfence(); }
inline void write_mem_fence(int) { __threadfence(); }

using ::abs;
inline uint abs(uint x) { return x; }
inline ulong abs(ulong x) { return x; }

// clang-format off
template <class T> T sign(T x) { return x > 0 ? T(1) : x < 0 ? T(-1) : x == x ? x : T(0); }
template <class T, class L, class H> T clamp(T x, L low, H high) { return min(max(x, T(low)), T(high)); }
template <class A, class B, class C> auto mad(A a, B b, C c) { return a * b + c; }
template <class A, class B, class C> auto mad24(A a, B b, C c) { return a * b + c; }
template <class A, class B> auto mul24(A a, B b) { return a * b; }
template <class A, class B, class C> auto mix(A a, B b, C share) { return a + (b - a) * share; }
template <class E, class T> T step(E edge, T x) { return x < edge ? T(0) : T(1); }
template <class T, class Test> T select(T no, T yes, Test test) { return test ? yes : no; }
template <class T> T degrees(T x) { return x * T(180 / M_PI); }
template <class T> T radians(T x) { return x * T(M_PI / 180); }
template <class T> T pown(T x, int n) { return pow(x, T(n)); }
template <class T> T powr(T x, T y) { return pow(x, y); }
template <class T> T popcount(T x) { return sizeof(T) == 8 ? __popcll(x) : __popc(x); }
template <class T> T clz(T x) { return sizeof(T) == 8 ? __clzll(x) : __clz(x); }
// clang-format on

#define FUSEMAT_CONVERSIONS(To)                                 \
  template <class T>                                            \
  To convert_##To(T x) {                                        \
    return To(x);                                               \
  }                                                             \
  template <class T>                                            \
  To as_##To(T x) {                                             \
    static_assert(sizeof(T) == sizeof(To), "the sizes differ"); \
    To bits;                                                    \
    memcpy(&bits, &x, sizeof bits);                             \
    return bits;                                                \
  }
FUSEMAT_CONVERSIONS(int)
FUSEMAT_CONVERSIONS(uint)
FUSEMAT_CONVERSIONS(long)
FUSEMAT_CONVERSIONS(ulong)
FUSEMAT_CONVERSIONS(float)
FUSEMAT_CONVERSIONS(double)

#define FUSEMAT_QUICK(name, quick)                         \
  inline float native_##name(float x) { return quick(x); } \
  inline float half_##name(float x) { return quick(x); }
FUSEMAT_QUICK(cos, __cosf)
FUSEMAT_QUICK(sin, __sinf)
FUSEMAT_QUICK(tan, __tanf)
FUSEMAT_QUICK(exp, __expf)
FUSEMAT_QUICK(exp2, exp2f)
FUSEMAT_QUICK(log, __logf)
FUSEMAT_QUICK(log2, __log2f)
FUSEMAT_QUICK(sqrt, sqrtf)
FUSEMAT_QUICK(rsqrt, rsqrtf)
FUSEMAT_QUICK(recip, __frcp_rn)
inline float native_divide(float x, float y) { return __fdividef(x, y); }
inline float native_powr(float x, float y) { return __powf(x, y); }

#define FUSEMAT_ATOMIC(name, cuda)           \
  template <class T, class V>                \
  T atomic_##name(volatile T* at, V value) { \
    return cuda((T*)at, T(value));           \
  }
FUSEMAT_ATOMIC(add, atomicAdd)
FUSEMAT_ATOMIC(sub, atomicSub)
FUSEMAT_ATOMIC(xchg, atomicExch)
FUSEMAT_ATOMIC(min, atomicMin)
FUSEMAT_ATOMIC(max, atomicMax)
FUSEMAT_ATOMIC(and, atomicAnd)
FUSEMAT_ATOMIC(or, atomicOr)
FUSEMAT_ATOMIC(xor, atomicXor)
template <class T>
T atomic_inc(volatile T* at) {
  return atomic_add(at, 1);
}
template <class T>
T atomic_dec(volatile T* at) {
  return atomic_sub(at, 1);
}
template <class T, class E, class V>
T atomic_cmpxchg(volatile T* at, E expected, V value) {
  return atomicCAS((T*)at, T(expected), T(value));
}

}  // namespace opencl
