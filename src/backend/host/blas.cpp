#include "backend/host/blas.h"

#include "backend/host/fortran.h"
#include "backend/host/int8_engine.h"
#include "common/team.h"

FUSEMAT_DECLARE_SINGLE(gemm);
FUSEMAT_DECLARE_SINGLE(gemv);
FUSEMAT_DECLARE_SINGLE(syrk);

namespace fusemat::host {
namespace {

const char* transposition(bool transposed) { return transposed ? "T" : "N"; }

// Some BLAS libraries skip a term when one of its factors is zero, which loses 0 * NaN and
// 0 * Inf. Asking the library once is cheaper than searching every operand for them.
template <class T>
bool skips_zeros() {
  static const bool skips = [] {
    const T zeros[4] = {};
    T infinite[4];
    std::fill_n(infinite, 4, infinity<T>());
    const T mixed[4] = {0, infinity<T>(), 0, infinity<T>()};
    const T one = 1;
    const T zero = 0;
    const int two = 2;
    const int step = 1;
    T by_gemm[4] = {};
    T by_gemv[2] = {};
    T by_syrk[4] = {};
    FUSEMAT_FORTRAN(T, gemm)
    ("N", "N", &two, &two, &two, &one, infinite, &two, zeros, &two, &zero, by_gemm,
     &two FCONE FCONE);
    FUSEMAT_FORTRAN(T, gemv)
    ("N", &two, &two, &one, infinite, &two, zeros, &step, &zero, by_gemv, &step FCONE);
    FUSEMAT_FORTRAN(T, syrk)
    ("L", "N", &two, &two, &one, mixed, &two, &zero, by_syrk, &two FCONE FCONE);
    return !is_missing(by_gemm[0]) || !is_missing(by_gemv[0]) || !is_missing(by_syrk[1]);
  }();
  return skips;
}

// A factor as BLAS takes it.
template <class T>
struct Operand : Widened<T> {
  Operand(Backend& backend, const Factor& factor)
      : Widened<T>(backend, factor.view, Access::read), transposed(factor.transposed) {}

  T at(Index row, Index col) const {
    return transposed ? this->data[col + row * this->ld] : this->data[row + col * this->ld];
  }
  bool all_finite() const {
    for (Index col = 0; col < this->cols; ++col) {
      const T* column = this->data + col * this->ld;
      if (!std::all_of(column, column + this->rows, [](T x) { return is_finite(x); })) return false;
    }
    return true;
  }

  bool transposed;
};

template <class T>
void multiply_by_loops(T alpha, const Operand<T>& a, const Operand<T>& b, Index inner, T beta,
                       Widened<T>& c) {
  constexpr double least_terms_for_threads = 1 << 18;
  const bool small = static_cast<double>(inner) * c.rows * c.cols < least_terms_for_threads;
  share_tasks(c.cols, small ? 1 : thread_limit(), [&](Index col, int) {
    for (Index row = 0; row < c.rows; ++row) {
      T sum = 0;
      for (Index k = 0; k < inner; ++k) sum += a.at(row, k) * b.at(k, col);
      T& out = c.data[row + col * c.ld];
      out = alpha * sum + (beta == 0 ? 0 : beta * out);
    }
  });
}

template <class T>
void multiply_by_library(T alpha, const Operand<T>& a, const Operand<T>& b, int inner, T beta,
                         Widened<T>& c) {
  if (c.cols == 1 || c.rows == 1) {
    // A row of results is the transposed product.
    const bool by_row = c.cols != 1;
    const Operand<T>& matrix = by_row ? b : a;
    const Operand<T>& vector = by_row ? a : b;
    const int vector_step = vector.transposed == by_row ? 1 : vector.ld;
    const int out_step = by_row ? c.ld : 1;
    FUSEMAT_FORTRAN(T, gemv)
    (transposition(matrix.transposed != by_row), &matrix.rows, &matrix.cols, &alpha, matrix.data,
     &matrix.ld, vector.data, &vector_step, &beta, c.data, &out_step FCONE);
    return;
  }
  FUSEMAT_FORTRAN(T, gemm)
  (transposition(a.transposed), transposition(b.transposed), &c.rows, &c.cols, &inner, &alpha,
   a.data, &a.ld, b.data, &b.ld, &beta, c.data, &c.ld FCONE FCONE);
}

class HostBlas final : public Blas {
 public:
  explicit HostBlas(Backend& backend) : backend_(backend) {}

  void gemm(double alpha, const Factor& a, const Factor& b, double beta, const View& c) override {
    with_fortran_type(c.type, [&](auto zero) {
      using T = decltype(zero);
      const Operand<T> left(backend_, a);
      const Operand<T> right(backend_, b);
      Widened<T> out(backend_, c, Access::write);
      const auto inner = static_cast<int>(a.cols());
      if (skips_zeros<T>() && !(left.all_finite() && right.all_finite())) {
        return multiply_by_loops<T>(alpha, left, right, inner, beta, out);
      }
      // Some libraries multiply what is there by a beta of 0, which keeps NaN.
      if (beta == 0 && (out.rows == 1 || out.cols == 1)) {
        for (Index col = 0; col < out.cols; ++col)
          std::fill_n(out.data + col * out.ld, out.rows, zero);
      }
      multiply_by_library<T>(alpha, left, right, inner, beta, out);
    });
  }

  void syrk(Triangle triangle, double alpha, const Factor& a, double beta, const View& c) override {
    with_fortran_type(c.type, [&](auto zero) {
      using T = decltype(zero);
      const Operand<T> left(backend_, a);
      if (skips_zeros<T>() && !left.all_finite()) return gemm(alpha, a, a.t(), beta, c);
      Widened<T> out(backend_, c, Access::write);
      const auto inner = static_cast<int>(a.cols());
      const T scales[] = {static_cast<T>(alpha), static_cast<T>(beta)};
      FUSEMAT_FORTRAN(T, syrk)
      (triangle == Triangle::lower ? "L" : "U", transposition(a.transposed), &out.rows, &inner,
       &scales[0], left.data, &left.ld, &scales[1], out.data, &out.ld FCONE FCONE);
    });
  }

  bool syrk_is_quick(const Factor&) const override { return true; }

  void mirror(Triangle source, const View& a) override {
    constexpr Index tile = 32;
    const Index down = source == Triangle::lower ? 1 : a.ld;
    const Index across = source == Triangle::lower ? a.ld : 1;
    with_type(a.type, [&](auto zero) {
      auto* data = a.as<decltype(zero)>();
      share_tasks(divide_up(a.rows, tile), a.rows < 16 * tile ? 1 : thread_limit(),
                  [&](Index band, int) {
                    for (Index row = band * tile; row < a.rows; ++row) {
                      for (Index col = band * tile; col < std::min(row, (band + 1) * tile); ++col) {
                        data[col * down + row * across] = data[row * down + col * across];
                      }
                    }
                  });
    });
  }

  Int8Engine& int8() override { return *int8_; }

 private:
  Backend& backend_;
  std::unique_ptr<Int8Engine> int8_ = make_int8_engine();
};

}  // namespace

std::unique_ptr<Blas> make_blas(Backend& backend) { return std::make_unique<HostBlas>(backend); }

}  // namespace fusemat::host
