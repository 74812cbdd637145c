#include "core/windows.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "core/elementwise.h"
#include "core/node.h"

namespace fusemat {
namespace {

// A larger or smaller factor, applied after a product and not before, could move an overflow.
constexpr double largest_folded_scale = 0x1p20;

// Whether every place of the window lies in [0, size).
bool lies_within(const Window& window, Index size) {
  const double down =
      static_cast<double>(window.shape.rows - 1) * static_cast<double>(window.strides.row_stride);
  const double across =
      static_cast<double>(window.shape.cols - 1) * static_cast<double>(window.strides.col_stride);
  const auto first = static_cast<double>(window.strides.offset);
  return first + std::min(down, 0.0) + std::min(across, 0.0) >= 0 &&
         first + std::max(down, 0.0) + std::max(across, 0.0) < static_cast<double>(size);
}

bool is_transpose_of(const Array& x, const Array& y) {
  const Node& node = *x.node();
  if (node.kind != Node::Kind::window || node.inputs[0] != y.node()) return false;
  const Strides& strides = node.window.strides;
  return node.window.shape == x.shape() && strides.offset == 0 && strides.row_stride == y.rows() &&
         strides.col_stride == 1;
}

// If the node is a multiple of one of its inputs, folds the number into `scale` and gives that
// input.
std::shared_ptr<Node> unscaled(const Node& node, double& scale) {
  if (node.kind != Node::Kind::operation || !is_real(node.type)) return nullptr;
  if (node.op == Op::Negate) {
    scale = -scale;
    return node.inputs[0];
  }
  for (int side = 0; side < 2 && node.op == Op::Multiply; ++side) {
    if (node.inputs[side]->kind != Node::Kind::constant) continue;
    const double folded = scale * node.inputs[side]->value;
    if (std::abs(folded) <= largest_folded_scale && std::abs(folded) >= 1 / largest_folded_scale) {
      scale = folded;
      return node.inputs[1 - side];
    }
  }
  return nullptr;
}

// Whether columns that are `ld` apart, with elements `step` apart, suit BLAS.
bool is_column_major(Shape shape, Index step, Index ld) {
  return (step == 1 || shape.rows == 1) && ld >= shape.rows && ld <= max_int;
}

}  // namespace

void require_inside(const Window& window, Index size) {
  if (window.shape.size() > 0 && !lies_within(window, size)) {
    fail(Error::index, "subscript out of bounds");
  }
}

std::optional<Index> even_step(const Window& window) {
  const auto& [shape, strides] = window;
  if (shape.cols == 1 || strides.col_stride == shape.rows * strides.row_stride) {
    return strides.row_stride;
  }
  if (shape.rows == 1) return strides.col_stride;
  return std::nullopt;
}

std::optional<Strides> look_through(const Window& inner, const Window& outer) {
  const Index offset = outer.strides.offset;
  const Index down = outer.shape.rows > 1 ? outer.strides.row_stride : 0;
  const Index across = outer.shape.cols > 1 ? outer.strides.col_stride : 0;
  if (const auto step = even_step(inner)) {
    return Strides{inner.strides.offset + offset * *step, down * *step, across * *step};
  }
  // Each step moves by some of inner's rows and columns. They add up unless a row number wraps.
  const Index rows = inner.shape.rows;
  if (!lies_within({outer.shape, {offset % rows, down % rows, across % rows}}, rows)) {
    return std::nullopt;
  }
  const auto moved = [&](Index by) {
    return by % rows * inner.strides.row_stride + by / rows * inner.strides.col_stride;
  };
  return Strides{inner.strides.offset + moved(offset), moved(down), moved(across)};
}

Array window(const Array& x, const Window& selection) {
  require_inside(selection, x.size());
  const Node& source = *x.node();
  const Shape shape = selection.shape;
  if (shape.size() == 0 || source.kind == Node::Kind::constant) {
    return constant(x.card(), x.type(), source.value, shape);
  }
  if (shape.size() == x.size() && (x.size() == 1 || even_step(selection) == 1)) {
    return x.reshaped(shape);
  }
  if (source.kind == Node::Kind::window) {
    if (const auto places = look_through(source.window, selection)) {
      return window({source.inputs[0], {source.inputs[0]->size, 1}}, {shape, *places});
    }
  }
  auto node = std::make_shared<Node>(x.card(), x.type(), shape.size(), Node::Kind::window);
  node->window = selection;
  node->inputs[0] = x.node();
  return admit(std::move(node), shape);
}

bool is_window(const Array& x) { return x.node()->kind == Node::Kind::window; }

Array transpose(const Array& x) { return window(x, {{x.cols(), x.rows()}, {0, x.rows(), 1}}); }

bool are_transposes(const Array& x, const Array& y) {
  if (x.rows() != y.cols() || x.cols() != y.rows()) return false;
  if (x.node() == y.node()) return x.rows() == 1 || x.cols() == 1;
  return is_transpose_of(x, y) || is_transpose_of(y, x);
}

Array block(const Array& x, Index row, Index col, Shape shape) {
  return window(x, {shape, {row + col * x.rows(), 1, x.rows()}});
}

Array diagonal(const Array& x) {
  return window(x, {{std::min(x.rows(), x.cols()), 1}, {0, x.rows() + 1, 0}});
}

Array recycle(const Array& x, Shape shape) {
  if (x.size() == shape.size()) return x.reshaped(shape);
  if (x.size() < shape.size()) {
    const Array repeated = window(x, {{x.size(), divide_up(shape.size(), x.size())}, {0, 1, 0}});
    return recycle(repeated, shape);
  }
  return window(x, {{shape.size(), 1}, {0, 1, 0}}).reshaped(shape);
}

Array repeat_as_rows(const Array& x, Index rows) {
  return window(x, {{rows, x.size()}, {0, 0, 1}});
}

Array row_numbers(Card& card, Shape shape) {
  return recycle(positions(card, {shape.rows, 1}), shape);
}

Array col_numbers(Card& card, Shape shape) {
  return repeat_as_rows(positions(card, {shape.cols, 1}), shape.rows);
}

std::optional<WeightedRows> as_weighted_rows(const Array& x) {
  const bool flipped = is_window(x);
  const Array upright = flipped ? transpose(x) : x;
  const Node& node = *upright.node();
  if (node.kind != Node::Kind::operation || (node.op != Op::Multiply && node.op != Op::Divide)) {
    return std::nullopt;
  }
  const auto operand = [&](int side) {
    const Array values(node.inputs[side], upright.shape());
    return flipped ? transpose(values) : values;
  };
  for (int side = node.op == Op::Divide ? 1 : 0; side < 2; ++side) {
    const Node& weights = *node.inputs[side];
    if (weights.kind != Node::Kind::window) continue;
    const auto places = look_through(weights.window, {upright.shape(), {0, 1, upright.rows()}});
    if (places && (flipped ? places->row_stride : places->col_stride) == 0) {
      return WeightedRows{node.op, operand(1 - side), operand(side)};
    }
  }
  return std::nullopt;
}

ScaledFactor as_factor(const Array& x) {
  const FactorPlan plan = plan_factor(x);
  return plan.over(plan.source);
}

ScaledFactor FactorPlan::over(const Array& values) const {
  Factor factor = layout;
  factor.view.data = element(values.view().data, values.type(), offset);
  return {factor, scale, values};
}

FactorPlan plan_factor(const Array& x) {
  const Shape shape = x.shape();
  std::shared_ptr<Node> node = x.node();
  Strides places{0, 1, shape.rows};
  double scale = 1;
  while (true) {
    if (auto input = unscaled(*node, scale)) {
      node = std::move(input);
      continue;
    }
    if (node->kind != Node::Kind::window) break;
    // Computing all of a pending value would waste most of the work on a small part of it.
    const Node& source = *node->inputs[0];
    if (source.kind != Node::Kind::stored && source.size > 2 * node->size) break;
    const auto inner = look_through(node->window, {shape, places});
    if (!inner) break;
    places = *inner;
    node = node->inputs[0];
  }
  const Index across = shape.cols > 1 ? places.col_stride : shape.rows;
  const Index down = shape.rows > 1 ? places.row_stride : shape.cols;
  const bool upright = is_column_major(shape, down, across);
  if (!upright && !is_column_major({shape.cols, shape.rows}, across, down)) {
    return {x, 0, {{nullptr, x.type(), shape.rows, shape.cols, shape.rows}}, 1};
  }
  return {{node, {node->size, 1}},
          places.offset,
          upright ? Factor{{nullptr, x.type(), shape.rows, shape.cols, across}}
                  : Factor{{nullptr, x.type(), shape.cols, shape.rows, down}, true},
          scale};
}

}  // namespace fusemat
