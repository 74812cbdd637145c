// Bindings for Fourier transforms. Complex numbers are R's own, and cross as pairs of reals.
#include "backend/fourier.h"

#include "common/host_memory.h"
#include "convert.h"
#include "core/elementwise.h"
#include "linalg/working.h"

using namespace fusemat;

namespace {

// Extents of 1 change nothing, and are left out.
Signal signal_of(const std::vector<double>& extents, Index size) {
  Signal signal{{}, size};
  for (const double extent : extents) {
    if (!(extent >= 1 && extent <= static_cast<double>(signal.batches)) ||
        signal.batches % static_cast<Index>(extent) != 0) {
      fail(Error::shape, "the extents do not match the data");
    }
    if (extent > 1) signal.extents.push_back(static_cast<Index>(extent));
    signal.batches /= static_cast<Index>(extent);
  }
  return signal;
}

Fourier& fourier_of(Card& card) {
  Fourier* fourier = card.backend().fourier();
  if (fourier == nullptr) fail(Error::card, card.name(), " has no transforms of its own");
  return *fourier;
}

Dense as_complex(SEXP z, Card& card) {
  if (TYPEOF(z) == CPLXSXP) {
    Dense complex(card, DType::float64, {2 * XLENGTH(z), 1});
    const void* data = nullptr;
    r::protect([&] {
      data = COMPLEX_RO(z);
      return R_NilValue;
    });
    card.upload(data, DType::float64, complex.view());
    return complex;
  }
  const Array real = as_real(move_to(card, as_array(z)));
  Dense complex(card, real.type(), {2 * real.size(), 1});
  fourier_of(card).widen(real.view(), complex.view());
  return complex;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
bool cpp_has_fourier(int card) { return Card::open(card).backend().fourier() != nullptr; }

// Transforms each run of prod(extents) elements of a value or a complex vector, which is not empty.
// The result has the attributes of z, but for its class.
// [[Rcpp::export(rng = false)]]
SEXP cpp_fft(SEXP z, const std::vector<double>& extents, bool inverse, int card_id) {
  Card& card = Card::open(card_id);
  z = unwrap(z);
  const Signal signal = signal_of(extents, Rf_xlength(z));
  const Dense complex = as_complex(z, card);
  if (!signal.extents.empty()) fourier_of(card).transform(signal, inverse, complex.view());
  const Rcpp::Shield<SEXP> result(r::protect([&] { return Rf_allocVector(CPLXSXP, XLENGTH(z)); }));
  prefer_huge_pages(COMPLEX(result), XLENGTH(z) * sizeof(Rcomplex));
  card.download(complex.view(), COMPLEX(result), DType::float64);
  return r::protect([&]() -> SEXP {
    SHALLOW_DUPLICATE_ATTRIB(result, z);
    Rf_setAttrib(result, R_ClassSymbol, R_NilValue);
    return Rf_asS4(result, FALSE, 0);
  });
}

// The circular convolution of two real arrays with these extents.
// [[Rcpp::export(rng = false)]]
SEXP cpp_convolve(SEXP x, SEXP y, const std::vector<double>& extents, bool conjugate) {
  const std::vector<Array> arrays = as_arrays({x, y});
  const DType type = linalg::common_real_type(arrays[0], arrays[1]);
  const Shape shape{arrays[0].size(), 1};
  const Signal signal = signal_of(extents, shape.size());
  if (arrays[1].size() != shape.size() || signal.batches != 1 || signal.extents.size() > 3) {
    fail(Error::shape, "the extents do not match the data");
  }
  const Array left = cast(arrays[0], type);
  const Array right = cast(arrays[1], type);
  if (signal.extents.empty()) return to_vector(left * right);
  Dense result(left.card(), type, shape);
  fourier_of(left.card()).convolve(signal, left.view(), right.view(), conjugate, result.view());
  return to_vector(std::move(result).finish());
}
