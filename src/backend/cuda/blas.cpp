#include "backend/cuda/blas.h"

#include "backend/cuda/int8_engine.h"
#include "backend/cuda/kernels.h"

namespace fusemat::cuda {
namespace {

class CudaBlas final : public Blas {
 public:
  explicit CudaBlas(Context& context) : context_(context) {}

  void gemm(double alpha, const Factor& a, const Factor& b, double beta, const View& c) override {
    with_real_type(c.type, [&](auto zero) {
      using T = decltype(zero);
      const T scales[] = {static_cast<T>(alpha), static_cast<T>(beta)};
      check(routine_for<T>(cublasSgemm_v2_64, cublasDgemm_v2_64)(
          context_.cublas(), operation_of(a.transposed), operation_of(b.transposed), c.rows, c.cols,
          a.cols(), &scales[0], a.view.as<T>(), a.view.ld, b.view.as<T>(), b.view.ld, &scales[1],
          c.as<T>(), c.ld));
    });
  }

  bool can_slice() const override { return context_.properties().capability == 90; }
  void sliced_gemm(double alpha, const Factor& a, const Factor& b, double beta,
                   const View& c) override {
    cuda::sliced_gemm(context_, alpha, a, b, beta, c);
  }

  void syrk(Triangle triangle, double alpha, const Factor& a, double beta, const View& c) override {
    if (suits_thin_gram(context_, a)) return thin_gram(context_, triangle, alpha, a.view, beta, c);
    with_real_type(c.type, [&](auto zero) {
      using T = decltype(zero);
      const T scales[] = {static_cast<T>(alpha), static_cast<T>(beta)};
      check(routine_for<T>(cublasSsyrk_v2_64, cublasDsyrk_v2_64)(
          context_.cublas(), fill_mode_of(triangle), operation_of(a.transposed), c.rows, a.cols(),
          &scales[0], a.view.as<T>(), a.view.ld, &scales[1], c.as<T>(), c.ld));
    });
  }

  // cuBLAS's does not split the inner dimension, so it needs this order to fill a GPU.
  bool syrk_is_quick(const Factor& a) const override {
    return a.rows() >= 1536 || suits_thin_gram(context_, a);
  }

  bool weighted_syrk(double alpha, const Factor& a, const View& weights, const View& c) override {
    if (!suits_weighted_gram(context_, a)) return false;
    weighted_gram(context_, alpha, a.view, weights.as<double>(), c);
    return true;
  }

  void mirror(Triangle source, const View& a) override { mirror_triangle(context_, source, a); }

  Int8Engine& int8() override { return *int8_; }

 private:
  Context& context_;
  std::unique_ptr<Int8Engine> int8_ = make_int8_engine(context_);
};

}  // namespace

std::unique_ptr<Blas> make_blas(Context& context) { return std::make_unique<CudaBlas>(context); }

}  // namespace fusemat::cuda
