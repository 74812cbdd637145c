// LAPACK's own driver is the host's choice: this serves the tests of the GPU's path.
#include "backend/host/tridiagonal.h"

#include <vector>

#include "backend/host/fortran.h"
#include "backend/tridiagonal.h"

// After fortran.h, which sets how strings are passed.
#include <R_ext/Lapack.h>

namespace fusemat::host {
namespace {

struct OneThread {
  static constexpr int size = 1;
  static constexpr int lane = 0;

  template <class Combine>
  double all(double x, Combine /*combine*/) const {
    return x;
  }
};

class HostTridiagonal final : public Tridiagonal {
 public:
  bool available() const override { return true; }

  void reduce(const View& a, const TridiagonalViews& out) override {
    const int n = static_cast<int>(a.rows);
    const int ld = static_cast<int>(a.ld);
    const int size = 32 * n;
    std::vector<double> work(size);
    int info = 0;
    F77_NAME(dsytrd)
    ("L", &n, a.as<double>(), &ld, out.diagonal.as<double>(), out.coupling.as<double>() + 1,
     out.tau.as<double>() + 1, work.data(), &size, &info FCONE);
    for (Index col = 1; col < n; ++col) {
      std::copy_n(a.block(0, col - 1, n, 1).as<double>(), n,
                  out.reflectors.block(0, col, n, 1).as<double>());
    }
  }

  void merge(merges::Step step, const merges::Level& level) override {
    for (int i = 0; i < level.order; ++i) merges::run(step, OneThread(), level, i);
  }
};

}  // namespace

std::unique_ptr<Tridiagonal> make_tridiagonal() { return std::make_unique<HostTridiagonal>(); }

}  // namespace fusemat::host
