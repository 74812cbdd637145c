// What the factorisations share: checks, masks, probes and moves on working memory.
#pragma once

#include <vector>

#include "backend/solver.h"
#include "common/error.h"
#include "common/settings.h"
#include "core/elementwise.h"
#include "core/reduce.h"
#include "core/windows.h"

namespace fusemat::linalg {

// Kinds of Error.
constexpr const char* singular_error = "singular";
constexpr const char* indefinite_error = "indefinite";
constexpr const char* not_finite_error = "not_finite";
constexpr const char* convergence_error = "convergence";

inline double epsilon(DType type) { return type == DType::float64 ? 0x1p-52 : 0x1p-23; }
inline bool is_gpu(const Card& card) { return !card.properties().is_host(); }
inline Solver& solver(Card& card) { return card.backend().solver(); }
// The order at which a recursion stops, which tests shrink.
inline Index block_size(Index usual) { return take_path("small_blocks", false) ? 4 : usual; }

// The type in which two operands are factorised or solved. They must be on one card.
DType common_real_type(const Array& x, const Array& y);
void require_square(const Array& x, const char* name);
[[noreturn]] void fail_not_finite(const char* name);

// Whether fourth powers of numbers of this size stay clear of overflow and underflow.
bool is_safe_size(double size, DType type);
// A power of two that brings `size` near 1, or 1 if it is safe already.
double safe_scale(double size, DType type);

inline Array where(const Array& test, const Array& yes, const Array& no) {
  return apply(Op::Select, {test, yes, no});
}
inline Array magnitude(const Array& x) { return apply(Op::Abs, {x}); }
inline Array is_zero(const Array& x) { return apply(Op::Equal, {x, constant_like(x, 0)}); }
// -1 or 1, which 0 counts as.
inline Array signs_of(const Array& x) {
  return where(apply(Op::Less, {x, constant_like(x, 0)}), constant_like(x, -1),
               constant_like(x, 1));
}
inline Array scale_columns(const Array& x, const Array& factors) {
  return x * repeat_as_rows(factors, x.rows());
}
// Row number `comparison` column number, for each cell.
Array cells_where(Op comparison, Card& card, Shape shape);
Array identity(Card& card, DType type, Shape shape);
// x with zeros outside the triangle, and with ones on a unit diagonal.
Array keep_triangle(const Array& x, Triangle triangle, bool unit = false);
// Rows or columns in the given order, counted from 1.
Array take_rows(const Array& x, const std::vector<int>& order);
Array take_columns(const Array& x, const std::vector<int>& order);
// Normal deviates from a fixed stream, so that a guard decides alike on every run.
Array probes(Card& card, DType type, Shape shape);

// x in memory of its own, so that it outlives any working memory that it reads.
inline Array snapshot(const Array& x) { return writable_copy(x).finish(); }
// x as BLAS can read it while `owner` lives, with a scale of 1.
ScaledFactor plain_factor(const Array& x);
void fill(Card& card, const View& target, double value);
// Zeroes what lies outside one triangle of a square matrix.
void clear_outside(Card& card, Triangle triangle, const View& a);

// These wait for the card. Positions count from 1, and 0 means that none is true.
Index first_true(const Array& test);
// Whether |x| <= bound everywhere, with nothing missing and no infinite bound.
bool all_within(const Array& x, const Array& bound);

}  // namespace fusemat::linalg
