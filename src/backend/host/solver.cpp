#include "backend/host/solver.h"

#include <cmath>

#include "backend/host/fortran.h"
#include "backend/host/tridiagonal.h"
#include "backend/tridiagonal.h"
#include "common/error.h"

// After fortran.h, which sets how strings are passed.
#include <R_ext/Lapack.h>

FUSEMAT_DECLARE_SINGLE(trsm);
FUSEMAT_DECLARE_SINGLE(trsv);
FUSEMAT_DECLARE_SINGLE(potrf);
FUSEMAT_DECLARE_SINGLE(potri);
FUSEMAT_DECLARE_SINGLE(getrf);
FUSEMAT_DECLARE_SINGLE(geqrf);
FUSEMAT_DECLARE_SINGLE(syevd);
FUSEMAT_DECLARE_SINGLE(geev);
FUSEMAT_DECLARE_SINGLE(gesdd);
FUSEMAT_DECLARE_SINGLE(gesvd);

namespace fusemat::host {
namespace {

const char* letter_of(Triangle triangle) { return triangle == Triangle::lower ? "L" : "U"; }

// LAPACK counts its workspace in ints, and its own query overflows unnoticed.
bool countable(Index order, double squares) {
  return squares * static_cast<double>(order + 64) * static_cast<double>(order + 64) < max_int;
}

class HostSolver final : public Solver {
 public:
  explicit HostSolver(Backend& backend) : backend_(backend) {}

  void trsm(const Triangular& t, const Factor& b) override {
    in_place(b.view, [&](auto zero, auto& x, int* /*info*/) {
      using T = decltype(zero);
      const Widened<T> a(backend_, t.matrix.view, Access::read);
      const char* triangle = letter_of(t.stored());
      const char* operation = t.matrix.transposed != b.transposed ? "T" : "N";
      const char* diagonal = t.unit ? "U" : "N";
      const T one = 1;
      const int step = 1;
      if (!b.transposed && x.cols == 1) {
        FUSEMAT_FORTRAN(T, trsv)
        (triangle, operation, diagonal, &x.rows, a.data, &a.ld, x.data, &step FCONE FCONE FCONE);
        return;
      }
      FUSEMAT_FORTRAN(T, trsm)
      (b.transposed ? "R" : "L", triangle, operation, diagonal, &x.rows, &x.cols, &one, a.data,
       &a.ld, x.data, &x.ld FCONE FCONE FCONE FCONE);
    });
  }

  void trsm_blocks(const Triangular& t, const View& b) override {
    for (Index from = 0; from < b.rows; from += b.cols) {
      trsm(t.part(from, b.cols), {b.block(from, 0, b.cols, b.cols)});
    }
  }

  int potrf(Triangle triangle, const View& view) override {
    return in_place(view, [&](auto zero, auto& a, int* info) {
      using T [[maybe_unused]] = decltype(zero);
      FUSEMAT_FORTRAN(T, potrf)(letter_of(triangle), &a.rows, a.data, &a.ld, info FCONE);
    });
  }

  int potri(Triangle triangle, const View& view) override {
    return in_place(view, [&](auto zero, auto& a, int* info) {
      using T [[maybe_unused]] = decltype(zero);
      FUSEMAT_FORTRAN(T, potri)(letter_of(triangle), &a.rows, a.data, &a.ld, info FCONE);
    });
  }

  int getrf(const View& view, std::vector<int>& pivots) override {
    return in_place(view, [&](auto zero, auto& a, int* info) {
      using T [[maybe_unused]] = decltype(zero);
      FUSEMAT_FORTRAN(T, getrf)(&a.rows, &a.cols, a.data, &a.ld, pivots.data(), info);
    });
  }

  // LAPACK has none, and pivoting costs a CPU little: this serves the tests of the GPU's path.
  int getrf_unpivoted(const View& view) override {
    return with_real_type(view.type, [&](auto zero) {
      using T = decltype(zero);
      const auto at = [&](Index row, Index col) -> T& { return view.as<T>()[row + col * view.ld]; };
      for (Index k = 0; k < view.rows; ++k) {
        if (at(k, k) == 0) return static_cast<int>(k) + 1;
        for (Index row = k + 1; row < view.rows; ++row) at(row, k) /= at(k, k);
        for (Index col = k + 1; col < view.cols; ++col) {
          for (Index row = k + 1; row < view.rows; ++row) at(row, col) -= at(row, k) * at(k, col);
        }
      }
      return 0;
    });
  }

  void geqrf(const View& view, const View& scalars) override {
    in_place(view, [&](auto zero, auto& a, int* info) {
      using T = decltype(zero);
      const Widened<T> tau = output<T>(scalars);
      with_workspace<T>([&](T* work, int size) {
        FUSEMAT_FORTRAN(T, geqrf)(&a.rows, &a.cols, a.data, &a.ld, tau.data, work, &size, info);
      });
    });
  }

  int syevd(const View& view, const View& values, bool vectors) override {
    if (vectors && !countable(view.rows, 2)) {
      fail(Error::memory, "a matrix of order ", view.rows, " is too large for R's LAPACK");
    }
    return in_place(view, [&](auto zero, auto& a, int* info) {
      using T = decltype(zero);
      const Widened<T> w = output<T>(values);
      const int count = 3 + 5 * a.rows;
      std::vector<int> integers(count);
      with_workspace<T>([&](T* work, int size) {
        FUSEMAT_FORTRAN(T, syevd)
        (vectors ? "V" : "N", "L", &a.rows, a.data, &a.ld, w.data, work, &size, integers.data(),
         &count, info FCONE FCONE);
      });
    });
  }

  Tridiagonal& tridiagonal() override { return *tridiagonal_; }

  int geev(const View& view, const View& values, const View& vectors) override {
    return in_place(view, [&](auto zero, auto& a, int* info) {
      using T = decltype(zero);
      const Widened<T> w = output<T>(values);
      const Widened<T> v = output<T>(vectors);
      with_workspace<T>([&](T* work, int size) {
        FUSEMAT_FORTRAN(T, geev)
        ("N", vectors.data != nullptr ? "V" : "N", &a.rows, a.data, &a.ld, w.data, w.data + w.ld,
         nullptr, &v.ld, v.data, &v.ld, work, &size, info FCONE FCONE);
      });
    });
  }

  // By divide and conquer.
  double quick_svd(const View& view, const SvdViews& out) override {
    if (out.vectors() && !countable(view.cols, 4)) return infinity();
    std::vector<int> integers(8 * view.cols);
    const auto gesdd = [&](auto* work, int size, auto& a, auto& s, auto& u, auto& vt, int* info) {
      using T [[maybe_unused]] = std::remove_pointer_t<decltype(work)>;
      FUSEMAT_FORTRAN(T, gesdd)
      (out.vectors() ? "S" : "N", &a.rows, &a.cols, a.data, &a.ld, s.data, u.data, &u.ld, vt.data,
       &vt.ld, work, &size, integers.data(), info FCONE);
    };
    return decompose(view, out, gesdd) == 0 ? 0 : infinity();
  }

  int gesvd(const View& view, const SvdViews& out) override {
    const char* job = out.vectors() ? "S" : "N";
    const auto gesvd = [&](auto* work, int size, auto& a, auto& s, auto& u, auto& vt, int* info) {
      using T [[maybe_unused]] = std::remove_pointer_t<decltype(work)>;
      FUSEMAT_FORTRAN(T, gesvd)
      (job, job, &a.rows, &a.cols, a.data, &a.ld, s.data, u.data, &u.ld, vt.data, &vt.ld, work,
       &size, info FCONE FCONE);
    };
    return decompose(view, out, gesvd);
  }

 private:
  // A bad argument would make R's xerbla jump over every destructor.
  template <class T>
  Widened<T> output(const View& view) {
    if (std::max({view.rows, view.cols, view.ld}) > max_int) {
      fail(Error::shape, "R's LAPACK cannot take an extent above ", max_int);
    }
    return {backend_, view, Access::write};
  }

  // Calls body(zero, a, info) in the library's type, and returns the info.
  template <class Body>
  int in_place(const View& view, const Body& body) {
    int info = 0;
    with_fortran_type(view.type, [&](auto zero) {
      Widened<decltype(zero)> a = output<decltype(zero)>(view);
      body(zero, a, &info);
    });
    return info;
  }

  // Calls routine(work, size), first to ask for the size.
  template <class T, class Routine>
  void with_workspace(const Routine& routine) {
    T wanted = 0;
    routine(&wanted, -1);
    // A float may have rounded the answer down.
    const int size = static_cast<int>(std::min<double>(max_int, std::ceil(wanted * (1 + 0x1p-22))));
    const Buffer work = backend_.scratch(size * sizeof(T));
    routine(work.data<T>(), size);
  }

  template <class Routine>
  int decompose(const View& view, const SvdViews& out, const Routine& routine) {
    return in_place(view, [&](auto zero, auto& a, int* info) {
      using T = decltype(zero);
      const Widened<T> s = output<T>(out.values);
      const Widened<T> u = output<T>(out.u);
      const Widened<T> vt = output<T>(out.vt);
      with_workspace<T>([&](T* work, int size) { routine(work, size, a, s, u, vt, info); });
    });
  }

  Backend& backend_;
  std::unique_ptr<Tridiagonal> tridiagonal_ = make_tridiagonal();
};

}  // namespace

std::unique_ptr<Solver> make_solver(Backend& backend) {
  return std::make_unique<HostSolver>(backend);
}

}  // namespace fusemat::host
