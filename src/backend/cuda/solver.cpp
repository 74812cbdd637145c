#include "backend/cuda/solver.h"

#include <cusolverDn.h>

#include <algorithm>
#include <cstdint>

#include "backend/cuda/blas.h"
#include "backend/cuda/tridiagonal.h"
#include "backend/tridiagonal.h"
#include "common/error.h"

namespace fusemat::cuda {
namespace {

cudaDataType type_of(const View& view) {
  return view.type == DType::float64 ? CUDA_R_64F : CUDA_R_32F;
}
cublasDiagType_t diagonal_of(const Triangular& t) {
  return t.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}
cusolverEigMode_t job_of(bool vectors) {
  return vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

class CudaSolver final : public Solver {
 public:
  explicit CudaSolver(Context& context) : context_(context) {}

  void trsm(const Triangular& t, const Factor& b) override {
    with_real_type(b.view.type, [&](auto zero) {
      using T = decltype(zero);
      const View& a = t.matrix.view;
      const View& x = b.view;
      const cublasFillMode_t fill = fill_mode_of(t.stored());
      const cublasOperation_t operation = operation_of(t.matrix.transposed != b.transposed);
      const T one = 1;
      if (!b.transposed && x.cols == 1) {
        return check(routine_for<T>(cublasStrsv_v2_64, cublasDtrsv_v2_64)(
            context_.cublas(), fill, operation, diagonal_of(t), x.rows, a.as<T>(), a.ld, x.as<T>(),
            1));
      }
      check(routine_for<T>(cublasStrsm_v2_64, cublasDtrsm_v2_64)(
          context_.cublas(), b.transposed ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT, fill, operation,
          diagonal_of(t), x.rows, x.cols, &one, a.as<T>(), a.ld, x.as<T>(), x.ld));
    });
  }

  void trsm_blocks(const Triangular& t, const View& b) override {
    const int order = static_cast<int>(b.cols);
    const int count = static_cast<int>(b.rows / order);
    std::vector<void*> blocks(2 * count);
    for (int i = 0; i < count; ++i) {
      blocks[i] = t.part(i * b.cols, order).matrix.view.data;
      blocks[count + i] = b.block(i * b.cols, 0, order, order).data;
    }
    // A copy from pageable memory has left that memory when the call returns.
    const Buffer table = context_.scratch(blocks.size() * sizeof(void*));
    check(cudaMemcpyAsync(table.data(), static_cast<const void*>(blocks.data()), table.bytes(),
                          cudaMemcpyHostToDevice, context_.stream()));
    with_real_type(b.type, [&](auto zero) {
      using T = decltype(zero);
      const T one = 1;
      check(routine_for<T>(cublasStrsmBatched, cublasDtrsmBatched)(
          context_.cublas(), CUBLAS_SIDE_LEFT, fill_mode_of(t.stored()),
          operation_of(t.matrix.transposed), diagonal_of(t), order, order, &one, table.data<T*>(),
          static_cast<int>(t.matrix.view.ld), table.data<T*>() + count, static_cast<int>(b.ld),
          count));
    });
  }

  int potrf(Triangle triangle, const View& a) override {
    return call(cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, fill_mode_of(triangle), a.rows,
                type_of(a), a.data, a.ld, type_of(a));
  }

  int potri(Triangle triangle, const View& a) override {
    return with_real_type(a.type, [&](auto zero) {
      using T = decltype(zero);
      const int n = static_cast<int>(a.rows);
      const int ld = static_cast<int>(a.ld);
      int size = 0;
      require(routine_for<T>(cusolverDnSpotri_bufferSize, cusolverDnDpotri_bufferSize)(
          handle(), fill_mode_of(triangle), n, a.as<T>(), ld, &size));
      const Buffer work = context_.scratch(std::max(size, 1) * sizeof(T));
      return read_info([&](int* info) {
        return routine_for<T>(cusolverDnSpotri, cusolverDnDpotri)(
            handle(), fill_mode_of(triangle), n, a.as<T>(), ld, work.data<T>(), size, info);
      });
    });
  }

  int getrf(const View& a, std::vector<int>& pivots) override {
    std::vector<std::int64_t> wide(pivots.size());
    const Buffer found = context_.scratch(wide.size() * sizeof(std::int64_t));
    const int info = getrf_into(a, found.data<std::int64_t>());
    fetch(wide.data(), found);
    std::ranges::copy(wide, pivots.begin());
    return info;
  }

  int getrf_unpivoted(const View& a) override { return getrf_into(a, nullptr); }

  void geqrf(const View& a, const View& tau) override {
    call(cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, a.rows, a.cols, type_of(a), a.data, a.ld,
         type_of(a), tau.data, type_of(a));
  }

  int syevd(const View& a, const View& values, bool vectors) override {
    return call(cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, job_of(vectors),
                CUBLAS_FILL_MODE_LOWER, a.rows, type_of(a), a.data, a.ld, type_of(a), values.data,
                type_of(a));
  }

  Tridiagonal& tridiagonal() override {
    if (!tridiagonal_) tridiagonal_ = make_tridiagonal(context_);
    return *tridiagonal_;
  }

  int geev([[maybe_unused]] const View& a, [[maybe_unused]] const View& values,
           [[maybe_unused]] const View& vectors) override {
#if CUSOLVER_VERSION >= 11701
    void* const no_left_vectors = nullptr;
    return call(cusolverDnXgeev_bufferSize, cusolverDnXgeev, job_of(false),
                job_of(vectors.data != nullptr), a.rows, type_of(a), a.data, a.ld, type_of(a),
                values.data, type_of(a), no_left_vectors, a.rows, type_of(a), vectors.data, a.rows,
                type_of(a));
#else
    fail(Error::device, "eigen() of a matrix that is not symmetric needs CUDA 12.6.2 or later");
#endif
  }

  // By the polar decomposition. It needs room for the vectors even if they are not wanted.
  double quick_svd(const View& a, const SvdViews& out) override {
    const Index n = a.cols;
    const Buffer spare_u = context_.scratch(out.vectors() ? 0 : bytes_of(a.type, a.size()));
    const Buffer v = context_.scratch(bytes_of(a.type, n * n));
    double perturbation = 0;
    const auto gesvdp = [&](auto... arguments) {
      return cusolverDnXgesvdp(arguments..., &perturbation);
    };
    const int thin = 1;
    const int info = call(cusolverDnXgesvdp_bufferSize, gesvdp, job_of(out.vectors()), thin, a.rows,
                          n, type_of(a), a.data, a.ld, type_of(a), out.values.data, type_of(a),
                          out.vectors() ? out.u.data : spare_u.data(), a.rows, type_of(a), v.data(),
                          n, type_of(a));
    if (info != 0) return infinity();
    if (!out.vectors()) return perturbation;
    with_real_type(a.type, [&](auto zero) {
      using T = decltype(zero);
      const T one = 1;
      check(routine_for<T>(cublasSgeam_64, cublasDgeam_64)(
          context_.cublas(), CUBLAS_OP_T, CUBLAS_OP_T, n, n, &one, v.data<T>(), n, &zero,
          v.data<T>(), n, out.vt.as<T>(), out.vt.ld));
    });
    return perturbation;
  }

  int gesvd(const View& a, const SvdViews& out) override {
    const signed char job = out.vectors() ? 'S' : 'N';
    return call(cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, job, job, a.rows, a.cols, type_of(a),
                a.data, a.ld, type_of(a), out.values.data, type_of(a), out.u.data, a.rows,
                type_of(a), out.vt.data, a.cols, type_of(a));
  }

 private:
  void require(cusolverStatus_t status) const {
    if (status == CUSOLVER_STATUS_SUCCESS) return;
    cudaGetLastError();
    context_.synchronize();  // Reports a fault as such.
    fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? Error::memory : Error::device,
         "cuSOLVER failed with status ", static_cast<int>(status));
  }

  cusolverDnHandle_t handle() {
    if (!handle_) {
      cusolverDnParams_t parameters = nullptr;
      require(cusolverDnCreateParams(&parameters));
      parameters_.reset(parameters);
      cusolverDnHandle_t created = nullptr;
      require(cusolverDnCreate(&created));
      handle_.reset(created);
      require(cusolverDnSetStream(created, context_.stream()));
    }
    return handle_.get();
  }

  void fetch(void* to, const Buffer& from) const {
    check(
        cudaMemcpyAsync(to, from.data(), from.bytes(), cudaMemcpyDeviceToHost, context_.stream()));
    context_.synchronize();
  }

  // Runs routine(info), and waits for what it writes there.
  template <class Routine>
  int read_info(const Routine& routine) {
    const Buffer slot = context_.scratch(sizeof(int));
    check(cudaMemsetAsync(slot.data(), 0, slot.bytes(), context_.stream()));
    require(routine(slot.data<int>()));
    int info = 0;
    fetch(&info, slot);
    if (info < 0) fail(Error::device, "cuSOLVER refused its argument ", -info);
    return info;
  }

  // Runs a 64-bit routine with the two workspaces that its query asks for.
  template <class Query, class Routine, class... Arguments>
  int call(const Query& query, const Routine& routine, Arguments... arguments) {
    cusolverDnHandle_t solver = handle();
    std::size_t on_card = 0;
    std::size_t on_host = 0;
    const cusolverStatus_t status =
        query(solver, parameters_.get(), arguments..., &on_card, &on_host);
    // The arguments are sound, so this is a limit on size, such as syevd's in CUDA 12.
    if (status == CUSOLVER_STATUS_INVALID_VALUE) {
      fail(Error::memory, "the matrix is too large for the cuSOLVER of CUDA ",
           CUDART_VERSION / 1000, "; use a later toolkit, or card(\"host\")");
    }
    require(status);
    const Buffer card_work = context_.scratch(std::max<std::size_t>(on_card, 1));
    const std::unique_ptr<char[]> host_work(new char[on_host + 1]);
    return read_info([&](int* info) {
      return routine(solver, parameters_.get(), arguments..., card_work.data(), on_card,
                     host_work.get(), on_host, info);
    });
  }

  // The query, unlike the routine, does not take the pivots.
  int getrf_into(const View& a, std::int64_t* pivots) {
    const auto query = [&](auto solver, auto parameters, auto m, auto n, auto type, auto data,
                           auto ld, auto /*pivots*/, auto... rest) {
      return cusolverDnXgetrf_bufferSize(solver, parameters, m, n, type, data, ld, rest...);
    };
    return call(query, cusolverDnXgetrf, a.rows, a.cols, type_of(a), a.data, a.ld, pivots,
                type_of(a));
  }

  Context& context_;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> handle_;
  Owned<cusolverDnParams_t, cusolverDnDestroyParams> parameters_;
  std::unique_ptr<Tridiagonal> tridiagonal_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(Context& context) {
  return std::make_unique<CudaSolver>(context);
}

}  // namespace fusemat::cuda
