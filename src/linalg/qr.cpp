#include "linalg/qr.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/cholesky_qr.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/triangular.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

Array column_sizes(const Array& x) {
  return reduce(magnitude(x), Sink::each_column, {Reducer::max, false}, x.type());
}

// What to divide each column by so that its largest element is 1, or 1 for a column of zeros.
Array column_divisors(const Array& sizes) {
  return snapshot(where(is_zero(sizes), constant_like(sizes, 1), sizes));
}

// LINPACK reflects a column even if it is in line with its axis already, which negates its row
// of R. It never reflects the last row, so a library's reflection of that is undone.
Array repack_as_linpack(Card& card, const View& a, const Array& tau) {
  const Array packed = borrow(card, a);
  const Array at = positions(card, tau.shape());
  const Array in_line = apply(Op::And, {is_zero(tau), apply(Op::Not, {is_zero(diagonal(packed))})});
  const Array is_last = apply(Op::Equal, {at, constant_like(at, a.rows - 1)});
  const Array flips = snapshot(where(is_last, apply(Op::Not, {is_zero(tau)}), in_line));
  const Array signs = snapshot(where(flips, constant_like(tau, -1), constant_like(tau, 1)));
  store_into(a, where(cells_where(Op::Greater, card, packed.shape()),
                      scale_columns(packed, snapshot(recycle(tau, {a.cols, 1}))),
                      packed * snapshot(recycle(signs, {a.rows, 1}))));
  return snapshot(where(flips, constant_like(tau, 2), tau));
}

// The number of leading values that reach their floors.
Index count_reaching(const std::vector<double>& values, const double* floors) {
  std::size_t count = 0;
  while (count < values.size() && std::fabs(values[count]) >= floors[count]) ++count;
  return static_cast<Index>(count);
}

struct Selection {
  std::vector<int> pivot;
  Index rank;
};

// Base R's choice of columns, made on r, whose first `settled` columns stay. Each round keeps the
// columns of a panel up to its first negligible one, and drops a run of those.
Selection select_remaining(const Array& r, const std::vector<double>& floors, Index settled) {
  Card& card = r.card();
  const Index m = r.rows();
  const Index n = r.cols();
  const Dense work = writable_copy(r);
  std::vector<int> kept;
  std::vector<int> dropped;
  Index row = settled;
  Index col = 0;
  const auto advance = [&](std::vector<int>& list) { list.push_back(static_cast<int>(++col)); };
  const auto next = [&](Index cols) { return work.view().block(row, col, m - row, cols); };
  const auto keep = [&](Index count) {
    for (Index i = 0; i < count; ++i) advance(kept);
  };
  keep(settled);
  while (row < m && col < n) {
    hooks().check_interrupt();
    const Index width = std::min({block_size(64), m - row, n - col});
    const Reflectors panel = householder_qr(borrow(card, next(width)), Packing::lapack);
    const Index good = count_reaching(download_doubles(diagonal(panel.packed)), &floors[col]);
    keep(good);
    apply_reflectors({panel.packed, block(panel.tau, 0, 0, {good, 1}), Packing::lapack}, true,
                     next(n - col));
    row += good;
    if (good == width) continue;
    advance(dropped);
    if (col == n) break;
    const Array rest = borrow(card, next(std::min(block_size(256), n - col)));
    for (const double length : download_doubles(lengths(rest, Sink::each_column))) {
      if (length >= floors[col]) break;
      advance(dropped);
    }
  }
  keep(n - col);
  kept.insert(kept.end(), dropped.begin(), dropped.end());
  return {kept, row};
}

std::vector<int> in_order(Index count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 1);
  return order;
}

// R has the geometry of x in no more rows than columns. As it is triangular already, there is
// nothing to factorise up to the first negligible column.
Selection select_columns(const Reflectors& q, double tolerance) {
  const Index m = q.tau.size();
  const Array divisors = column_divisors(column_sizes(r_factor(q.packed, m)));
  const auto scaled = [&] { return r_factor(q.packed, m) / repeat_as_rows(divisors, m); };
  std::vector<double> floors = download_doubles(lengths(scaled(), Sink::each_column));
  for (double& floor : floors) floor = tolerance * (floor == 0 ? 1 : floor);
  const Index settled = count_reaching(download_doubles(diagonal(scaled())), floors.data());
  if (settled == m) return {in_order(q.packed.cols()), m};
  return select_remaining(scaled(), floors, settled);
}

// Past the last reflector, LINPACK leaves the length of what remains of each column.
Array linpack_qraux(const Reflectors& q) {
  const Index m = q.packed.rows();
  const Index n = q.packed.cols();
  if (m > n) return q.tau;
  const Array at = positions(q.tau.card(), {n, 1});
  return snapshot(where(apply(Op::Less, {at, constant_like(at, m - 1)}), recycle(q.tau, {n, 1}),
                        magnitude(block(q.packed, m - 1, 0, {1, n}).reshaped({n, 1}))));
}

// The reflectors in the type that they share with y.
Reflectors matching(const Reflectors& q, const Array& y) {
  if (y.rows() != q.packed.rows()) {
    fail(Error::shape, "'qr' and 'y' must have the same number of rows");
  }
  const DType type = common_real_type(q.packed, y);
  return {cast(q.packed, type), cast(q.tau, type), q.packing};
}

void require_rank(const Array& packed, Index rank) {
  if (rank < 0 || rank > std::min(packed.rows(), packed.cols())) {
    fail(Error::argument, "the rank ", rank, " does not fit a ", packed.shape().text(), " matrix");
  }
}

}  // namespace

Reflectors householder_qr(const Array& x, Packing packing) {
  Card& card = x.card();
  Dense factors = writable_copy(as_real(x));
  const View a = factors.view();
  Dense tau_values(card, a.type, {std::min(a.rows, a.cols), 1});
  if (a.size() == 0) return {std::move(factors).finish(), std::move(tau_values).finish(), packing};

  const Array divisors = column_divisors(column_sizes(borrow(card, a)));
  const bool safe = is_safe_size(finite_size(divisors, "x"), a.type) &&
                    is_safe_size(reduce_to_scalar(divisors, Reducer::min), a.type);
  if (!safe) store_into(a, borrow(card, a) / repeat_as_rows(divisors, a.rows));
  solver(card).geqrf(a, tau_values.view());
  if (!safe) {
    const Array packed = borrow(card, a);
    store_into(a, where(cells_where(Op::Greater, card, x.shape()), packed,
                        scale_columns(packed, divisors)));
  }
  Array tau = std::move(tau_values).finish();
  if (packing == Packing::linpack) tau = repack_as_linpack(card, a, tau);
  return {std::move(factors).finish(), tau, packing};
}

Reflectors factor_qr(const Array& x, Packing packing) {
  const Array real = as_real(x);
  if (const auto factors = cholesky_qr(real)) {
    if (auto reflectors = reconstruct_reflectors(*factors, packing)) return *reflectors;
  }
  return householder_qr(real, packing);
}

Array r_factor(const Array& packed, Index rows) {
  return keep_triangle(block(packed, 0, 0, {rows, packed.cols()}), Triangle::upper);
}

Array triangular_factor(const Array& x) {
  const Array real = as_real(x);
  if (auto r = cholesky_r(real)) return *r;
  const Array r =
      r_factor(householder_qr(real, Packing::lapack).packed, std::min(x.rows(), x.cols()));
  return snapshot(r.size() == 0 ? r : r * snapshot(signs_of(diagonal(r))));
}

Array orthonormalize(const Array& x) {
  if (const auto factors = cholesky_qr(x)) return product(factors->basis, factors->correction);
  return form_q(householder_qr(x, Packing::lapack), x.cols());
}

PivotedQr pivoted_qr(const Array& x, double tolerance) {
  Reflectors q = factor_qr(x, Packing::linpack);
  if (x.size() == 0) {
    return {q.packed, constant(x.card(), q.packed.type(), 0, {x.cols(), 1}), 0, in_order(x.cols())};
  }
  const auto [pivot, rank] = select_columns(q, tolerance);
  if (!std::is_sorted(pivot.begin(), pivot.end())) {
    q = {};
    q = householder_qr(take_columns(x, pivot), Packing::linpack);
  }
  return {q.packed, linpack_qraux(q), rank, pivot};
}

Reflectors stored_reflectors(const Array& packed, const Array& tau, Index rank, Packing packing) {
  require_rank(packed, rank);
  require_same_card(packed, tau);
  if (tau.size() < rank) fail(Error::shape, "there are fewer scalars than reflectors");
  const Index count =
      packing == Packing::linpack ? std::clamp<Index>(packed.rows() - 1, 0, rank) : rank;
  const Array real = as_real(packed);
  return {real, cast(block(tau.reshaped({tau.size(), 1}), 0, 0, {count, 1}), real.type()), packing};
}

Array multiply_by_q(const Reflectors& q, const Array& y, bool transposed) {
  const Reflectors typed = matching(q, y);
  Dense result = writable_copy(cast(y, typed.packed.type()));
  apply_reflectors(typed, transposed, result.view());
  return std::move(result).finish();
}

Array project(const Reflectors& q, const Array& y, Index rank, bool outside) {
  const Array rotated = multiply_by_q(q, y, true);
  const Array at = row_numbers(y.card(), y.shape());
  const Array wanted = apply(outside ? Op::GreaterEqual : Op::Less, {at, constant_like(at, rank)});
  return multiply_by_q(q, where(wanted, rotated, constant_like(rotated, 0)), false);
}

Array qr_coefficients(const Reflectors& q, const Array& y, Index rank,
                      const std::vector<int>& pivot) {
  const Index n = q.packed.cols();
  const Array rotated = multiply_by_q(q, y, true);
  if (rank == 0 || y.cols() == 0) {
    return constant(y.card(), rotated.type(), na<double>(), {n, y.cols()});
  }
  const Array solved = backsolve(block(q.packed, 0, 0, {rank, rank}),
                                 block(rotated, 0, 0, {rank, y.cols()}), Triangle::upper, false);
  // A row that is not there is gathered as NA.
  std::vector<int> order(n);
  for (int at = 0; at < rank; ++at) order.at(pivot.at(at) - 1) = at + 1;
  return take_rows(solved, order);
}

}  // namespace fusemat::linalg
