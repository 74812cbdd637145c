// The steps of divide and conquer for a symmetric tridiagonal matrix, for the host compiler and
// nvcc alike. docs/linear-algebra.md explains the method.
//
// A merge joins two solved blocks, which leaves the eigenproblem of diag(values) + z z'. Each step
// is written for one index, on which a team works: a warp, or one thread of the host. A team has
// `lane`, `size` and all(x, combine), which gives every lane the same result.
#pragma once

#include "fusemat/scalar.h"

namespace fusemat::merges {

enum class Step { read_couplings, deflate, find_roots, refit, form_rotation, rotate };

// The vectors that the steps pass on, each with an element for every index.
enum Slot {
  z_slot,       // 0 if negligible.
  cell_slot,    // Values in one cell are equal to rounding, and form a group.
  leader_slot,  // The member that stands for the group, or -1 where z is 0.
  pole_slot,    // The leader's value.
  share_slot,   // z over the length of the group's z.
  weight_slot,  // That length squared for a leader, and otherwise 0.
  origin_slot,  // The new eigenvalue is origin + offset, and origin is the pole nearest to it.
  offset_slot,
  fitted_slot,  // The z for which the computed eigenvalues are exact.
  place_slot,   // The new eigenvalue's index in rising order.
  slot_count
};

// All merges that make blocks of order `width`. The last block may be short, or have one half only.
struct Level {
  int order, width;
  const double* coupling;
  double* values;
  double* slots;
  // Square matrices, of which only the diagonal blocks are used: merged = vectors rotation.
  const double* vectors;
  double *rotation, *merged;
  Index ld;

  FUSEMAT_INLINE double* operator[](Slot slot) const { return slots + Index(slot) * order; }
};

struct Block {
  int from, middle, to;
};

FUSEMAT_INLINE Block block_of(const Level& level, int i) {
  const int from = i / level.width * level.width;
  const int middle = from + level.width / 2;
  const int to = from + level.width;
  return {from, middle < level.order ? middle : level.order, to < level.order ? to : level.order};
}

constexpr double roundoff = 0x1p-53;
// A block with a smaller norm is treated as if it had this one, which keeps every square in range.
constexpr double least_norm = 0x1p-120;

struct Plus {
  FUSEMAT_INLINE double operator()(double x, double y) const { return x + y; }
};
struct Times {
  FUSEMAT_INLINE double operator()(double x, double y) const { return x * y; }
};
struct Least {
  FUSEMAT_INLINE double operator()(double x, double y) const { return x < y ? x : y; }
};

template <class Team>
FUSEMAT_INLINE void read_couplings(const Team& team, const Level& level, const Block& block,
                                   int i) {
  const double coupling = block.middle < block.to ? level.coupling[block.middle] : 0;
  double negated = -fmax(fabs(coupling), least_norm);
  for (int j = block.from + team.lane; j < block.to; j += team.size) {
    negated = Least()(negated, -fabs(level.values[j]));
  }
  const double tolerance = -2 * roundoff * team.all(negated, Least());
  if (team.lane != 0) return;
  const bool first = i < block.middle;
  const double edge = level.vectors[block.middle - first + i * level.ld];
  const double z = sqrt(fabs(coupling)) * (first || coupling > 0 ? edge : -edge);
  level[z_slot][i] = fabs(coupling * edge) > tolerance / 2 ? z : 0;
  level[cell_slot][i] = rint(level.values[i] / tolerance);
}

template <class Team>
FUSEMAT_INLINE void deflate(const Team& team, const Level& level, const Block& block, int i) {
  const double* z = level[z_slot];
  const double* cell = level[cell_slot];
  double squares = 0;
  double first = i;
  for (int j = block.from + team.lane; j < block.to; j += team.size) {
    const double square = z[j] * z[j];
    const bool member = (cell[j] == cell[i]) & (square > 0);
    squares += member ? square : 0;
    first = member ? Least()(first, j) : first;
  }
  squares = team.all(squares, Plus());
  const int leader = static_cast<int>(team.all(first, Least()));
  if (team.lane != 0) return;
  const bool coupled = z[i] != 0;
  level[leader_slot][i] = coupled ? leader : -1;
  level[pole_slot][i] = level.values[coupled ? leader : i];
  level[share_slot][i] = coupled ? z[i] / sqrt(squares) : 0;
  level[weight_slot][i] = coupled && leader == i ? squares : 0;
}

// The secular function, at a distance t from the pole `origin` in the direction `side`. It is
// signed so that it rises with t, and split into the terms of the poles behind and ahead.
struct Secular {
  double side, behind = 0, behind_slope = 0, ahead = 0, ahead_slope = 0;

  template <class Team>
  FUSEMAT_INLINE Secular(const Team& team, const Level& level, const Block& block, double origin,
                         double direction, double t)
      : side(direction) {
    for (int j = block.from + team.lane; j < block.to; j += team.size) {
      const double weight = level[weight_slot][j];
      const double distance = side * (level[pole_slot][j] - origin) - t;
      const double inverse = 1 / (weight > 0 ? distance : 1);
      const double term = weight * inverse;
      behind += distance < 0 ? term : 0;
      ahead += distance < 0 ? 0 : term;
      behind_slope += distance < 0 ? term * inverse : 0;
      ahead_slope += distance < 0 ? 0 : term * inverse;
    }
    behind = team.all(behind, Plus());
    ahead = team.all(ahead, Plus());
    behind_slope = team.all(behind_slope, Plus());
    ahead_slope = team.all(ahead_slope, Plus());
  }

  FUSEMAT_INLINE double value() const { return side + behind + ahead; }
  FUSEMAT_INLINE bool vanishes() const {
    return fabs(value()) <= 8 * roundoff * (1 - behind + ahead);
  }

  // The same point, seen from the pole at the other end of the gap.
  FUSEMAT_INLINE void turn() {
    const Secular old = *this;
    side = -side;
    behind = -old.ahead;
    ahead = -old.behind;
    behind_slope = old.ahead_slope;
    ahead_slope = old.behind_slope;
  }

  // The root of a function with poles at 0 and `gap` only, which has these slopes and this value.
  FUSEMAT_INLINE double next(double t, double gap) const {
    const double rest = gap - t;
    const double near = behind_slope * t * t;
    const double far = ahead_slope * rest * rest;
    const double level = (value() + behind_slope * t - ahead_slope * rest) * gap;
    const double sum = level + near + far;
    const double root = sqrt((level - near + far) * (level - near + far) + 4 * near * far);
    return gap * (sum > 0 ? 2 * near / (sum + root) : (sum - root) / (2 * level));
  }
};

// The distance from `origin` to a root in the nearer half of the gap, given f at its middle.
template <class Team>
FUSEMAT_INLINE double solve_secular(const Team& team, const Level& level, const Block& block,
                                    double origin, double gap, Secular f) {
  // Interpolation usually needs 4 steps. Later every other step bisects, which bounds the count.
  constexpr int trusted_steps = 10;
  constexpr int most_steps = 160;
  double t = gap / 2;
  double low = t * 0x1p-250;
  double high = t;
  for (int step = 0; step < most_steps; ++step) {
    (f.value() < 0 ? low : high) = t;
    const double next = f.next(t, gap);
    const bool inside = next >= low && next <= high;
    if (f.vanishes() || fabs(next - t) <= 4 * roundoff * t || high - low <= 4 * roundoff * t) {
      return inside ? next : t;
    }
    t = inside && (step < trusted_steps || step % 2 == 1) ? next : sqrt(low) * sqrt(high);
    f = Secular(team, level, block, origin, f.side, t);
  }
  return t;
}

// Each leader finds the eigenvalue above its pole. The other indices keep their values.
template <class Team>
FUSEMAT_INLINE void find_roots(const Team& team, const Level& level, const Block& block, int i) {
  double origin = level.values[i];
  double offset = 0;
  if (level[weight_slot][i] > 0) {
    double above = infinity();
    double total = 0;
    for (int j = block.from + team.lane; j < block.to; j += team.size) {
      const double weight = level[weight_slot][j];
      const double pole = level[pole_slot][j];
      total += weight;
      above = weight > 0 && pole > origin ? Least()(above, pole) : above;
    }
    above = team.all(above, Least());
    total = team.all(total, Plus());
    // The last root is within the total weight of its pole.
    const double gap = is_finite(above) ? above - origin : 4 * total;
    Secular f(team, level, block, origin, 1, gap / 2);
    if (f.value() < 0) {
      origin = above;
      f.turn();
    }
    offset = f.side * solve_secular(team, level, block, origin, gap, f);
  }
  if (team.lane != 0) return;
  level[origin_slot][i] = origin;
  level[offset_slot][i] = offset;
}

// Sorts the new values. Vectors made from the fitted z are orthogonal however close those are (Gu
// and Eisenstat, 1995).
template <class Team>
FUSEMAT_INLINE void refit(const Team& team, const Level& level, const Block& block, int i) {
  const double* origin = level[origin_slot];
  const double* offset = level[offset_slot];
  const double value = origin[i] + offset[i];
  const double pole = level[pole_slot][i];
  const bool coupled = level[leader_slot][i] >= 0;
  double below = 0;
  double square = 1;
  for (int j = block.from + team.lane; j < block.to; j += team.size) {
    const double other = origin[j] + offset[j];
    below += other < value || (other == value && j < i);
    const double apart = level[pole_slot][j] - pole;
    const double factor = (origin[j] - pole + offset[j]) / (apart == 0 ? 1 : apart);
    square *= coupled && level[weight_slot][j] > 0 ? factor : 1;
  }
  const int place = block.from + static_cast<int>(team.all(below, Plus()));
  square = team.all(square, Times());
  if (team.lane != 0) return;
  level[fitted_slot][i] = sqrt(square) * level[share_slot][i];
  level[place_slot][i] = place;
  level.values[place] = value;
}

// The eigenvector of index i, in the basis of the two halves' eigenvectors.
template <class Team>
FUSEMAT_INLINE void form_rotation(const Team& team, const Level& level, const Block& block, int i) {
  double* column = level.rotation + static_cast<Index>(level[place_slot][i]) * level.ld;
  const int leader = static_cast<int>(level[leader_slot][i]);
  if (leader != i) {
    // A column of the reflector that takes the group's z to its leader, or of the identity.
    const double* share = level[share_slot];
    const double lead = leader < 0 ? 0 : share[leader];
    const double scale = share[i] / (1 + fabs(lead));
    for (int j = block.from + team.lane; j < block.to; j += team.size) {
      const double normal = j == leader ? lead + copysign(1.0, lead) : share[j];
      column[j] = (j == i) - (level[leader_slot][j] == leader ? normal * scale : 0);
    }
    return;
  }
  const double origin = level[origin_slot][i];
  const double offset = level[offset_slot][i];
  double squares = 0;
  for (int j = block.from + team.lane; j < block.to; j += team.size) {
    const double fitted = level[fitted_slot][j];
    const double element = fitted / (fitted == 0 ? 1 : level[pole_slot][j] - origin - offset);
    squares += element * element;
    column[j] = element;
  }
  const double scale = 1 / sqrt(team.all(squares, Plus()));
  for (int j = block.from + team.lane; j < block.to; j += team.size) column[j] *= scale;
}

// Column i of the product, for blocks that are too small to be worth a library call each.
template <class Team>
FUSEMAT_INLINE void rotate(const Team& team, const Level& level, const Block& block, int i) {
  for (int row = block.from + team.lane; row < block.to; row += team.size) {
    const bool first = row < block.middle;
    const int to = first ? block.middle : block.to;
    double sum = 0;
    for (int k = first ? block.from : block.middle; k < to; ++k) {
      sum += level.vectors[row + k * level.ld] * level.rotation[k + i * level.ld];
    }
    level.merged[row + i * level.ld] = sum;
  }
}

template <class Team>
FUSEMAT_INLINE void run(Step step, const Team& team, const Level& level, int i) {
  const Block block = block_of(level, i);
  switch (step) {
    case Step::read_couplings: return read_couplings(team, level, block, i);
    case Step::deflate: return deflate(team, level, block, i);
    case Step::find_roots: return find_roots(team, level, block, i);
    case Step::refit: return refit(team, level, block, i);
    case Step::form_rotation: return form_rotation(team, level, block, i);
    case Step::rotate: return rotate(team, level, block, i);
  }
}

}  // namespace fusemat::merges
