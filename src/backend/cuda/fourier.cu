#include <cufftXt.h>

#include <algorithm>
#include <functional>
#include <list>
#include <numeric>

#include "backend/cuda/for_each.cuh"
#include "backend/cuda/fourier.h"
#include "common/error.h"

namespace fusemat::cuda {
namespace {

constexpr std::size_t most_rank = 3;
constexpr std::size_t kept_plans = 8;  // Making one takes far longer than a small transform.

void check_fft(cufftResult status) {
  if (status == CUFFT_SUCCESS) return;
  check(cudaDeviceSynchronize());
  fail(status == CUFFT_ALLOC_FAILED ? Error::memory : Error::device, "cuFFT failed with status ",
       static_cast<int>(status));
}

template <class Iterator>
Index product_of(Iterator first, Iterator last) {
  return std::accumulate(first, last, Index(1), std::multiplies<>());
}

// Batches follow one another, or if `interleaved` start at consecutive elements.
struct Layout {
  cufftType type;
  std::vector<Index> extents;
  Index batches;
  bool interleaved = false;

  bool operator==(const Layout&) const = default;
};

class Handle {
 public:
  Handle() { check_fft(cufftCreate(&handle_)); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { cufftDestroy(handle_); }

  cufftHandle get() const { return handle_; }

 private:
  cufftHandle handle_ = 0;
};

// Its work area is scratch memory, taken at each use.
struct Plan {
  Plan(const Layout& wanted, cudaStream_t stream) : layout(wanted) {
    // cuFFT counts the slowest extent first.
    std::vector<Index> extents(layout.extents.rbegin(), layout.extents.rend());
    Index* embedding = layout.interleaved ? extents.data() : nullptr;
    const Index stride = layout.interleaved ? layout.batches : 1;
    check_fft(cufftSetAutoAllocation(handle.get(), 0));
    check_fft(cufftMakePlanMany64(handle.get(), static_cast<int>(extents.size()), extents.data(),
                                  embedding, stride, 1, embedding, stride, 1, layout.type,
                                  layout.batches, &work_bytes));
    check_fft(cufftSetStream(handle.get(), stream));
  }

  Layout layout;
  Handle handle;
  std::size_t work_bytes = 0;
};

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T real, imaginary;
};

template <class T>
struct Widen {
  const T* from;
  Complex<T>* to;

  __device__ void operator()(Index i) const { to[i] = {from[i], 0}; }
};

// x becomes x y / size, with y's imaginary parts times `sign`.
template <class T>
struct MultiplySpectra {
  Complex<T>* x;
  const Complex<T>* y;
  T sign, size;

  __device__ void operator()(Index i) const {
    const Complex<T> a = x[i];
    const Complex<T> b{y[i].real / size, sign * y[i].imaginary / size};
    x[i] = {a.real * b.real - a.imaginary * b.imaginary,
            a.real * b.imaginary + a.imaginary * b.real};
  }
};

class CudaFourier final : public Fourier {
 public:
  explicit CudaFourier(Context& context) : context_(context) {}

  void widen(const View& real, const View& complex) override {
    with_real_type(real.type, [&](auto zero) {
      using T = decltype(zero);
      for_each(context_, real.size(), Widen<T>{real.as<T>(), complex.as<Complex<T>>()});
    });
  }

  // cuFFT takes three extents at once. Each further one is a pass of its own.
  void transform(const Signal& signal, bool inverse, const View& complex) override {
    const cufftType type = complex.type == DType::float64 ? CUFFT_Z2Z : CUFFT_C2C;
    const Index count = complex.size() / 2;
    const auto rest = signal.extents.begin() + std::min(most_rank, signal.extents.size());
    Index inner = product_of(signal.extents.begin(), rest);
    run({type, {signal.extents.begin(), rest}, count / inner}, complex.data, complex.data, inverse);
    for (auto extent = rest; extent != signal.extents.end(); inner *= *extent++) {
      for (Index first = 0; first < count; first += inner * *extent) {
        void* part = element(complex.data, complex.type, 2 * first);
        run({type, {*extent}, inner, true}, part, part, inverse);
      }
    }
  }

  void convolve(const Signal& signal, const View& x, const View& y, bool conjugate,
                const View& result) override {
    const bool wide = x.type == DType::float64;
    const Index first = signal.extents.front();
    const Index count = x.size() / first * (first / 2 + 1);
    const Buffer left = context_.scratch(bytes_of(x.type, 2 * count));
    const Buffer right = context_.scratch(bytes_of(x.type, 2 * count));
    const Layout forward{wide ? CUFFT_D2Z : CUFFT_R2C, signal.extents, 1};
    run(forward, x.data, left.data(), false);
    run(forward, y.data, right.data(), false);
    with_real_type(x.type, [&](auto zero) {
      using T = decltype(zero);
      for_each(context_, count,
               MultiplySpectra<T>{left.data<Complex<T>>(), right.data<Complex<T>>(),
                                  T(conjugate ? -1 : 1), static_cast<T>(x.size())});
    });
    run({wide ? CUFFT_Z2D : CUFFT_C2R, signal.extents, 1}, left.data(), result.data, true);
  }

 private:
  const Plan& plan_for(const Layout& layout) {
    const auto found = std::find_if(plans_.begin(), plans_.end(),
                                    [&](const Plan& plan) { return plan.layout == layout; });
    if (found != plans_.end()) {
      plans_.splice(plans_.begin(), plans_, found);
      return plans_.front();
    }
    if (plans_.size() == kept_plans) {
      context_.synchronize();
      plans_.pop_back();
    }
    return plans_.emplace_front(layout, context_.stream());
  }

  void run(const Layout& layout, void* from, void* to, bool inverse) {
    const Buffer work = context_.scratch(std::max<std::size_t>(plan_for(layout).work_bytes, 1));
    // Allocating may have run finalizers, so the plan is looked up afterwards.
    const cufftHandle plan = plan_for(layout).handle.get();
    check_fft(cufftSetWorkArea(plan, work.data()));
    check_fft(cufftXtExec(plan, from, to, inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
  }

  Context& context_;
  std::list<Plan> plans_;  // The most recently used first.
};

}  // namespace

std::unique_ptr<Fourier> make_fourier(Context& context) {
  return std::make_unique<CudaFourier>(context);
}

}  // namespace fusemat::cuda
