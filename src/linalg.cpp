// Bindings for linear algebra. Matrices come back with `dim` alone; R adds the names.
#include <algorithm>

#include "convert.h"
#include "linalg/cholesky.h"
#include "linalg/condition.h"
#include "linalg/leading.h"
#include "linalg/matrix_functions.h"
#include "linalg/qr.h"
#include "linalg/solve.h"
#include "linalg/structure.h"
#include "linalg/triangular.h"
#include "linalg/working.h"

using namespace fusemat;
using namespace fusemat::linalg;

namespace {

// Builds a named list whose elements are protected as soon as they exist.
class Parts {
 public:
  explicit Parts(std::vector<const char*> names)
      : list_([&] {
          names.push_back("");
          return r::protect([&] { return Rf_mkNamed(VECSXP, names.data()); });
        }()) {}

  Parts& vector(const Array& x) { return add(to_vector(x)); }
  Parts& matrix(const Array& x) { return add(to_matrix(x)); }
  template <class T>
  Parts& plain(const T& x) {
    return add(r::protect([&] { return Rcpp::wrap(x); }));
  }
  operator SEXP() const { return list_; }  // NOLINT(google-explicit-constructor)

 private:
  Parts& add(SEXP x) {
    SET_VECTOR_ELT(list_, count_++, x);
    return *this;
  }

  Rcpp::Shield<SEXP> list_;
  R_xlen_t count_ = 0;
};

Triangle triangle_of(bool upper) { return upper ? Triangle::upper : Triangle::lower; }
Packing packing_of(bool lapack) { return lapack ? Packing::lapack : Packing::linpack; }

Norm norm_named(const std::string& letter) {
  if (letter == "O") return Norm::one;
  if (letter == "I") return Norm::infinity;
  return letter == "F" ? Norm::frobenius : Norm::largest;
}

Which which_named(const std::string& name) {
  if (name == "LM") return Which::largest_magnitude;
  if (name == "SM") return Which::smallest_magnitude;
  return name == "LA" ? Which::largest : Which::smallest;
}

SEXP svd_parts(const Svd& parts, const Effort& effort = {}) {
  return Parts({"d", "u", "v", "niter", "nops"})
      .vector(parts.d)
      .matrix(parts.u)
      .matrix(parts.v)
      .plain(effort.iterations)
      .plain(static_cast<double>(effort.products));
}

// A factorisation's reflectors, and a second operand on the same card.
struct QrOperands {
  QrOperands(SEXP packed, SEXP tau, int rank, bool lapack, SEXP other) {
    const std::vector<Array> arrays = as_arrays({packed, tau, other});
    q = stored_reflectors(arrays[0], arrays[1], rank, packing_of(lapack));
    y = arrays[2];
  }
  Reflectors q;
  Array y;
};

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_chol(SEXP x, bool upper) { return to_matrix(chol(as_array(x), triangle_of(upper))); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_chol2inv(SEXP x) { return to_matrix(chol2inv(as_array(x))); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_backsolve(SEXP r, SEXP x, double k, bool upper, bool transposed) {
  const std::vector<Array> arrays = as_arrays({r, x});
  const Index most = std::min({arrays[0].rows(), arrays[0].cols(), arrays[1].rows()});
  if (!(k >= 1 && k < static_cast<double>(most + 1))) {
    fail(Error::argument, "invalid 'k' argument: it must lie between 1 and ", most);
  }
  const auto order = static_cast<Index>(k);
  return to_matrix(backsolve(block(arrays[0], 0, 0, {order, order}),
                             block(arrays[1], 0, 0, {order, arrays[1].cols()}), triangle_of(upper),
                             transposed));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_triangular_inverse(SEXP x, bool upper, bool unit) {
  return to_matrix(triangular_inverse(as_array(x), triangle_of(upper), unit));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_solve(SEXP a, SEXP b, double tolerance) {
  const std::vector<Array> arrays = as_arrays({a, b});
  return to_matrix(solve(arrays[0], arrays[1], tolerance));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_inverse(SEXP a, double tolerance) { return to_matrix(inverse(as_array(a), tolerance)); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_lu(SEXP x) {
  const Lu lu(as_array(x), "x");
  lu.require_no_zero_pivot();
  return to_matrix(lu.packed());
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_lu_solve(SEXP x, SEXP y) {
  const std::vector<Array> arrays = as_arrays({x, y});
  const DType type = common_real_type(arrays[0], arrays[1]);
  const Lu lu(cast(arrays[0], type), "x");
  const Array solution = solve(lu, cast(arrays[1], type), na<double>());
  return Parts({"lu", "solution"}).matrix(lu.packed()).matrix(solution);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_determinant(SEXP x) {
  const Array matrix = as_array(x);
  require_square(matrix, "x");
  const Lu lu(matrix);
  const Determinant result = lu.determinant();
  return Parts({"sign", "modulus", "lu"})
      .plain(result.sign)
      .plain(result.log_modulus)
      .matrix(lu.packed());
}

// [[Rcpp::export(rng = false)]]
double cpp_norm(SEXP x, const std::string& letter) { return norm(as_array(x), norm_named(letter)); }

// [[Rcpp::export(rng = false)]]
double cpp_rcond(SEXP x, const std::string& letter) {
  return rcond(as_array(x), norm_named(letter));
}

// [[Rcpp::export(rng = false)]]
double cpp_triangular_rcond(SEXP x, bool upper, const std::string& letter) {
  return triangular_rcond(as_array(x), triangle_of(upper), norm_named(letter));
}

// [[Rcpp::export(rng = false)]]
double cpp_linpack_condition(SEXP x) { return linpack_condition(as_array(x)); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_qr(SEXP x, double tolerance) {
  const PivotedQr parts = pivoted_qr(as_array(x), tolerance);
  return Parts({"qr", "rank", "qraux", "pivot"})
      .matrix(parts.packed)
      .plain(static_cast<int>(parts.rank))
      .vector(parts.qraux)
      .plain(parts.pivot);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_unpivoted_qr(SEXP x) {
  const Reflectors q = factor_qr(as_array(x), Packing::lapack);
  return Parts({"qr", "tau"}).matrix(q.packed).vector(q.tau);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_r_factor(SEXP packed, int rows) {
  const Array matrix = as_array(packed);
  if (rows < 0 || rows > matrix.rows()) fail(Error::shape, "R cannot have ", rows, " rows");
  return to_matrix(r_factor(matrix, rows));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_triangular_factor(SEXP x) { return to_matrix(triangular_factor(as_array(x))); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_form_q(SEXP packed, SEXP tau, int rank, bool lapack, int cols) {
  const QrOperands operands(packed, tau, rank, lapack, packed);
  if (cols < rank || cols > operands.y.rows())
    fail(Error::shape, "Q cannot have ", cols, " columns");
  return to_matrix(form_q(operands.q, cols));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_multiply_by_q(SEXP packed, SEXP tau, int rank, bool lapack, SEXP y, bool transposed) {
  const QrOperands operands(packed, tau, rank, lapack, y);
  return to_matrix(multiply_by_q(operands.q, operands.y, transposed));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_qr_project(SEXP packed, SEXP tau, int rank, bool lapack, SEXP y, bool outside) {
  const QrOperands operands(packed, tau, rank, lapack, y);
  return to_matrix(project(operands.q, operands.y, rank, outside));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_qr_coef(SEXP packed, SEXP tau, int rank, bool lapack, SEXP y,
                 const std::vector<int>& pivot) {
  const QrOperands operands(packed, tau, rank, lapack, y);
  return to_matrix(qr_coefficients(operands.q, operands.y, rank, pivot));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_take_columns(SEXP x, const std::vector<int>& order) {
  return to_matrix(take_columns(as_array(x), order));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_svd(SEXP x, int nu, int nv) { return svd_parts(svd(as_array(x), nu, nv)); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_leading_svd(SEXP x, int k) {
  Effort effort;
  const Svd parts = leading_svd(as_array(x), k, effort);
  return svd_parts(parts, effort);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_randomized_svd(SEXP x, int k, int steps, double seed) {
  return svd_parts(randomized_svd(as_array(x), k, steps, seed));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_eigen(SEXP x, bool symmetric, bool vectors) {
  const Eigen parts = (symmetric ? symmetric_eigen : general_eigen)(as_array(x), vectors);
  return Parts({"values", "vectors"}).vector(parts.values).matrix(parts.vectors);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_leading_eigen(SEXP x, bool upper, int k, const std::string& which) {
  Effort effort;
  const Eigen parts = leading_eigen(as_array(x), triangle_of(upper), k, which_named(which), effort);
  return Parts({"values", "vectors", "nconv", "niter", "nops"})
      .vector(parts.values)
      .matrix(parts.vectors)
      .plain(k)
      .plain(effort.iterations)
      .plain(static_cast<double>(effort.products));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_pseudo_inverse(SEXP x, double tolerance) {
  return to_matrix(pseudo_inverse(as_array(x), tolerance));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_matrix_power(SEXP x, double power) {
  return to_matrix(matrix_power(as_array(x), static_cast<Index>(power)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_matrix_exponential(SEXP x) { return to_matrix(matrix_exponential(as_array(x))); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_diagonal_matrix(SEXP values, double rows, double cols) {
  return to_matrix(diagonal_matrix(as_array(values), checked_shape(rows, cols)));
}

// Both operands, each laid out over the cells of their Kronecker product.
// [[Rcpp::export(rng = false)]]
SEXP cpp_kronecker_operands(SEXP x, SEXP y) {
  const std::vector<Array> arrays = as_arrays({x, y});
  return Parts({"x", "y"})
      .matrix(kronecker_operand(arrays[0], arrays[1].shape(), true))
      .matrix(kronecker_operand(arrays[1], arrays[0].shape(), false));
}

// [[Rcpp::export(rng = false)]]
bool cpp_is_symmetric(SEXP x, double tolerance, double edge_tolerance) {
  return is_symmetric(as_array(x), tolerance, edge_tolerance);
}
