// Element types, NA and conversions. Like every header in this folder it is read by the host
// compiler, nvcc and NVRTC. NVRTC has no standard library, so only C's maths functions may be used.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): the global names match CUDA's.
#endif

#ifdef __CUDACC__
#define FUSEMAT_INLINE __host__ __device__ __forceinline__
// For long functions: one copy in a kernel, however often its loop is unrolled.
#define FUSEMAT_CALL inline __host__ __device__ __noinline__
#else
#define FUSEMAT_INLINE inline __attribute__((always_inline))
#define FUSEMAT_CALL inline
#endif

namespace fusemat {

using Index = long long;

// In order of promotion. Logical is stored as int32, as in R.
enum class DType : unsigned char { logical, int32, float32, float64 };

FUSEMAT_INLINE constexpr bool is_real(DType type) { return type >= DType::float32; }
FUSEMAT_INLINE constexpr int size_of(DType type) { return type == DType::float64 ? 8 : 4; }

template <class A, class B>
constexpr bool same_type = false;
template <class A>
inline constexpr bool same_type<A, A> = true;

// Data warnings, which kernels raise and R reports at the next read-back.
using Flags = unsigned;
constexpr Flags nan_produced = 1;
constexpr Flags integer_overflow = 2;
constexpr Flags integer_range = 4;
constexpr Flags fractional_count = 8;
constexpr int flag_count = 4;

// One element of any type.
using Word = unsigned long long;

template <class T>
FUSEMAT_INLINE Word to_word(T x) {
  if constexpr (same_type<T, int>) {
    return static_cast<unsigned>(x);
  } else {
#ifdef __CUDA_ARCH__
    if constexpr (same_type<T, float>) return __float_as_uint(x);
    if constexpr (same_type<T, double>) return __double_as_longlong(x);
#else
    Word word = 0;
    __builtin_memcpy(&word, &x, sizeof x);
    return word;
#endif
  }
}

template <class T>
FUSEMAT_INLINE T from_word(Word word) {
  if constexpr (same_type<T, int>) {
    return static_cast<int>(word);
  } else {
#ifdef __CUDA_ARCH__
    if constexpr (same_type<T, float>) return __uint_as_float(static_cast<unsigned>(word));
    if constexpr (same_type<T, double>) return __longlong_as_double(word);
#else
    T x;
    __builtin_memcpy(&x, &word, sizeof x);
    return x;
#endif
  }
}

constexpr int max_int = 2147483647;

// R tells NA from NaN by this payload. Float carries the same number in its own mantissa.
constexpr unsigned na_payload = 1954;

template <class T>
FUSEMAT_INLINE T na() {
  if constexpr (same_type<T, int>) {
    return -max_int - 1;
  } else {
    return from_word<T>((same_type<T, float> ? 0x7FC00000ULL : 0x7FF8000000000000ULL) | na_payload);
  }
}

template <class T = double>
FUSEMAT_INLINE T not_a_number() {
  return from_word<T>(same_type<T, float> ? 0x7FC00000ULL : 0x7FF8000000000000ULL);
}

template <class T = double>
FUSEMAT_INLINE T infinity() {
  return from_word<T>(same_type<T, float> ? 0x7F800000ULL : 0x7FF0000000000000ULL);
}

// NA or NaN: R's is.na().
template <class T>
FUSEMAT_INLINE bool is_missing(T x) {
  if constexpr (same_type<T, int>) {
    return x == na<int>();
  } else {
    return x != x;
  }
}

// NA and not NaN.
template <class T>
FUSEMAT_INLINE bool is_na(T x) {
  if constexpr (same_type<T, int>) {
    return x == na<int>();
  } else {
    constexpr Word payload_bits = same_type<T, float> ? 0x3FFFFFULL : 0xFFFFFFFFULL;
    return x != x && (to_word(x) & payload_bits) == na_payload;
  }
}

template <class T>
FUSEMAT_INLINE bool is_finite(T x) {
  if constexpr (same_type<T, int>) {
    return x != na<int>();
  } else {
    return fabs(x) < infinity<T>();
  }
}

// Converts as R does: NA stays NA, and a real that no int can hold becomes NA.
template <class To, class From>
FUSEMAT_INLINE To convert(From x) {
  if constexpr (same_type<To, From>) {
    return x;
  } else if constexpr (same_type<To, int>) {
    return fabs(x) < From(2147483648.0) ? static_cast<int>(x) : na<int>();
  } else {
    if (is_missing(x)) return is_na(x) ? na<To>() : not_a_number<To>();
    return static_cast<To>(x);
  }
}

}  // namespace fusemat
