#include "linalg/lu.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/norm.h"
#include "linalg/working.h"

namespace fusemat::linalg {

Lu::Lu(const Array& x) {
  Dense factors = writable_copy(as_real(x));
  // cuSOLVER can turn NaN into numbers.
  if (is_gpu(x.card())) lost_ = norm(borrow(x.card(), factors.view()), Norm::largest) * 0;
  factorise(x.card(), std::move(factors));
}

Lu::Lu(const Array& x, const char* name) {
  Dense factors = writable_copy(as_real(x));
  const Array copy = borrow(x.card(), factors.view());
  one_norm_ = norm(copy, Norm::one);
  if (!is_finite(one_norm_)) finite_size(copy, name);
  factorise(x.card(), std::move(factors));
}

void Lu::factorise(Card& card, Dense factors) {
  const View a = factors.view();
  std::vector<int> pivots(std::min(a.rows, a.cols));
  if (!pivots.empty()) zero_pivot_ = solver(card).getrf(a, pivots);
  order_.resize(a.rows);
  std::iota(order_.begin(), order_.end(), 1);
  for (std::size_t row = 0; row < pivots.size(); ++row) {
    const std::size_t other = pivots[row] - 1;
    if (other == row) continue;
    std::swap(order_[row], order_.at(other));
    sign_ = -sign_;
  }
  packed_ = std::move(factors).finish();
}

void Lu::require_no_zero_pivot() const {
  if (zero_pivot_ > 0) {
    fail(singular_error, "system is exactly singular: U[", zero_pivot_, ",", zero_pivot_, "] = 0");
  }
}

Determinant Lu::determinant() const {
  require_square(packed_, "x");
  if (is_missing(lost_)) return {lost_, 1};
  Determinant result{0, sign_};
  if (packed_.size() == 0) return result;
  for (const double pivot : download_doubles(diagonal(packed_))) {
    if (pivot == 0) return {-infinity(), 1};
    result.log_modulus += std::log(std::fabs(pivot));
    if (pivot < 0) result.sign = -result.sign;
  }
  return result;
}

}  // namespace fusemat::linalg
