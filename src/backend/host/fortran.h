// Calls R's BLAS and LAPACK in float or double.
//
// R promises double precision only. Where the library has no single-precision routines,
// with_fortran_type() gives double and Widened converts the operands.
#pragma once

#define USE_FC_LEN_T
#include <R_ext/BLAS.h>

#include <algorithm>
#include <type_traits>

#include "backend/backend.h"
#include "common/host_memory.h"

namespace fusemat::host {

// A double-precision declaration with float in place of double.
template <class T>
struct Single {
  using type = std::conditional_t<same_type<T, double>, float, T>;
};
template <class T>
struct Single<const T> {
  using type = const typename Single<T>::type;
};
template <class T>
struct Single<T*> {
  using type = typename Single<T>::type*;
};
template <class Result, class... Parameters>
struct Single<Result(Parameters...)> {
  using type = typename Single<Result>::type(typename Single<Parameters>::type...);
};

template <class T>
struct Fortran {
  template <class InSingle, class InDouble>
  static auto choose(InSingle in_single, InDouble in_double) {
    if constexpr (same_type<T, float>) {
      return in_single;
    } else {
      return in_double;
    }
  }
};

// FUSEMAT_DECLARE_SINGLE(gemm) declares sgemm after dgemm, outside any unnamed namespace.
// FUSEMAT_FORTRAN(T, gemm) is then the one for T.
#ifdef FUSEMAT_FLOAT_BLAS
#define FUSEMAT_DECLARE_SINGLE(name) \
  extern "C" fusemat::host::Single<decltype(F77_NAME(d##name))>::type F77_NAME(s##name)
#define FUSEMAT_FORTRAN(T, name) \
  fusemat::host::Fortran<T>::choose(F77_NAME(s##name), F77_NAME(d##name))
#else
#define FUSEMAT_DECLARE_SINGLE(name) static_assert(true)
#define FUSEMAT_FORTRAN(T, name) F77_NAME(d##name)
#endif

// Calls a generic lambda with a zero of the type in which the library computes `type`.
template <class Body>
auto with_fortran_type([[maybe_unused]] DType type, Body&& body) {
#ifdef FUSEMAT_FLOAT_BLAS
  return with_real_type(type, body);
#else
  return body(0.0);
#endif
}

enum class Access { read, write };

// A view as an array of T with Fortran's extents. If it had to be copied and is for writing, the
// destructor copies it back.
template <class T>
class Widened {
 public:
  Widened(Backend& backend, const View& view, Access access)
      : rows(static_cast<int>(view.rows)),
        cols(static_cast<int>(view.cols)),
        ld(static_cast<int>(std::max<Index>(1, view.ld))),
        data(view.as<T>()),
        view_(view),
        access_(access) {
    if (size_of(view.type) == sizeof(T)) return;
    copy_ = backend.scratch(view.size() * sizeof(T));
    data = copy_.data<T>();
    ld = std::max(1, rows);
    for (Index col = 0; col < cols; ++col) {
      copy_converting(column(col), view.type, data + col * ld, DType::float64, rows);
    }
  }
  Widened(const Widened&) = delete;
  Widened& operator=(const Widened&) = delete;
  ~Widened() {
    for (Index col = 0; access_ == Access::write && copy_.bytes() > 0 && col < cols; ++col) {
      copy_converting(data + col * ld, DType::float64, column(col), view_.type, rows);
    }
  }

  int rows, cols, ld;
  T* data;

 private:
  void* column(Index col) const { return element(view_.data, view_.type, col * view_.ld); }

  View view_;
  Access access_;
  Buffer copy_;
};

}  // namespace fusemat::host
