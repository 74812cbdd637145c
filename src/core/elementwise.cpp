#include "core/elementwise.h"

#include <algorithm>

#include "core/node.h"
#include "core/windows.h"

namespace fusemat {
namespace {

DType operand_type(ops::Promote promote, DType common) {
  switch (promote) {
    case ops::Promote::to_number: return std::max(common, DType::int32);
    case ops::Promote::to_real: return is_real(common) ? common : DType::float64;
    case ops::Promote::to_logical: return DType::logical;
    default: return common;
  }
}

DType result_type(ops::Yield yield, DType operands) {
  return yield == ops::Yield::operand ? operands : static_cast<DType>(static_cast<int>(yield) - 1);
}

Shape common_shape(const std::vector<Array>& operands) {
  Shape shape = operands[0].shape();
  for (const Array& operand : operands) {
    require_same_card(operands[0], operand);
    if (shape.size() > 0 && (operand.size() == 0 || operand.size() > shape.size())) {
      shape = operand.shape();
    }
  }
  return shape;
}

// The operands already have the right type, and their nodes the right size.
Array operation(Op op, const Array* operands, Shape shape) {
  Card& card = operands[0].card();
  const DType type = result_type(info(op).yield, operands[0].type());
  if (shape.size() == 0) return constant(card, type, 0, shape);
  auto node = std::make_shared<Node>(card, type, shape.size(), Node::Kind::operation);
  node->op = op;
  for (int i = 0; i < info(op).arity; ++i) node->inputs[i] = operands[i].node();
  return admit(std::move(node), shape);
}

}  // namespace

Array constant(Card& card, DType type, double value, Shape shape) {
  auto node = std::make_shared<Node>(card, type, shape.size(), Node::Kind::constant);
  if (type == DType::logical) value = convert<double>(ops::AsLogical::apply(value));
  node->value =
      with_type(type, [&](auto zero) { return convert<double>(convert<decltype(zero)>(value)); });
  return {std::move(node), shape};
}

bool is_constant(const Array& x) { return x.node()->kind == Node::Kind::constant; }

Array constant_like(const Array& x, double value) { return constant(x.card(), x.type(), value); }

Array positions(Card& card, Shape shape) {
  return {std::make_shared<Node>(card, DType::float64, shape.size(), Node::Kind::positions), shape};
}

Array cast(const Array& x, DType type) {
  if (x.type() == type) return x;
  if (is_constant(x)) {
    // A value that no int can hold goes the long way, which warns.
    const double value = x.node()->value;
    if (type != DType::int32 || is_missing(value) || !is_missing(convert<int>(value))) {
      return constant(x.card(), type, value, x.shape());
    }
  }
  constexpr Op conversions[] = {Op::AsLogical, Op::AsInt, Op::AsFloat, Op::AsDouble};
  return operation(conversions[static_cast<int>(type)], &x, x.shape());
}

Array as_real(const Array& x) { return is_real(x.type()) ? x : cast(x, DType::float64); }

Array apply(Op op, std::vector<Array> operands) {
  const Shape shape = common_shape(operands);
  DType common = DType::logical;
  for (const Array& operand : operands) common = std::max(common, operand.type());
  const DType type = operand_type(info(op).promote, common);
  for (Array& operand : operands) {
    if (operand.type() != type) operand = cast(operand, type);
    if (is_constant(operand) && operand.node().use_count() == 1) {
      operand.node()->size = shape.size();  // Saves a second node for every number.
    } else if (operand.size() != shape.size()) {
      operand = recycle(operand, shape);
    }
  }
  if (op == Op::Power && is_constant(operands[1]) && operands[1].node()->value == 2)
    op = Op::Square;
  return operation(op, operands.data(), shape);
}

Array gather(const Array& source, const Array& row, const Array& col) {
  require_same_card(source, row);
  const Shape shape = common_shape({row, col});
  if (shape.size() == 0 || source.size() == 0) {
    return constant(source.card(), source.type(), na<double>(), shape);
  }
  const DType index = is_real(row.type()) || is_real(col.type()) ? DType::float64 : DType::int32;
  auto node =
      std::make_shared<Node>(source.card(), source.type(), shape.size(), Node::Kind::gather);
  node->window.shape = source.shape();
  node->inputs = {source.node(), recycle(cast(row, index), shape).node(),
                  recycle(cast(col, index), shape).node()};
  return admit(std::move(node), shape);
}

}  // namespace fusemat
