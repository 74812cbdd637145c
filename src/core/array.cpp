#include "core/array.h"

#include <algorithm>

#include "common/error.h"
#include "core/elementwise.h"
#include "core/evaluate.h"
#include "core/windows.h"

namespace fusemat {
namespace {

// R's limit on the length of a vector.
constexpr double most_elements = 0x1p52;

// Backends convert between float and double on the way, and nothing else.
bool travels_as(DType type, DType host_type) {
  return type == host_type || (is_real(type) && is_real(host_type)) ||
         (type == DType::logical && host_type == DType::int32);
}

}  // namespace

std::string Shape::text() const { return fusemat::text(rows, " x ", cols); }

Shape checked_shape(double rows, double cols) {
  if (!(rows >= 0 && cols >= 0)) fail(Error::shape, "extents must not be negative or NA");
  if (!(rows <= most_elements && cols <= most_elements && rows * cols <= most_elements)) {
    fail(Error::memory, "cannot allocate ", rows, " x ", cols, " elements: too many for R");
  }
  return {static_cast<Index>(rows), static_cast<Index>(cols)};
}

Card& Array::card() const { return *node_->card; }
DType Array::type() const { return node_->type; }

View Array::view() const {
  materialize(*node_);
  return {node_->data, type(), rows(), cols(), rows()};
}

Dense::Dense(Card& card, DType type, Shape shape)
    : card_(&card),
      type_(type),
      shape_(checked_shape(static_cast<double>(shape.rows), static_cast<double>(shape.cols))),
      buffer_(card, bytes_of(type, shape.size())) {}

Array Dense::finish() && {
  auto node = std::make_shared<Node>(*card_, type_, shape_.size(), Node::Kind::stored);
  node->become_stored(std::move(buffer_));
  return {std::move(node), shape_};
}

Dense writable_copy(const Array& x) {
  Dense copy(x.card(), x.type(), x.shape());
  store_into(copy.view(), x);
  return copy;
}

void store_into(const View& target, const Array& x) {
  if (x.type() != target.type || x.size() != target.size()) {
    fail(Error::shape, "cannot store ", x.shape().text(), " ", name_of(x.type()), " in ",
         target.rows, " x ", target.cols, " ", name_of(target.type));
  }
  evaluate(x.reshaped({target.rows, target.cols}), target.data, {0, 1, target.ld});
}

Array borrow(Card& card, const View& view) {
  const Shape shape{view.rows, view.cols};
  const Index span = shape.size() == 0 ? 0 : (view.cols - 1) * view.ld + view.rows;
  auto node = std::make_shared<Node>(card, view.type, span, Node::Kind::stored);
  node->data = view.data;
  return window({std::move(node), {span, 1}}, {shape, {0, 1, view.ld}});
}

void require_same_card(const Array& x, const Array& y) {
  if (&x.card() == &y.card()) return;
  fail(Error::card, "the operands are on different cards, ", x.card().name(), " and ",
       y.card().name(), "; move one with gpuarray(x, card = )");
}

Array upload(Card& card, const void* data, DType host_type, DType type, Shape shape) {
  Dense sent(card, is_real(type) && is_real(host_type) ? type : host_type, shape);
  card.upload(data, host_type, sent.view());
  return cast(std::move(sent).finish(), type);
}

void download(const Array& x, void* data, DType host_type) {
  const Array sent = travels_as(x.type(), host_type) ? x : cast(x, host_type);
  x.card().download(sent.view(), data, host_type);
}

std::vector<double> download_doubles(const Array& x) {
  std::vector<double> values(x.size());
  if (is_real(x.type())) {
    download(x, values.data(), DType::float64);
  } else {
    std::vector<int> whole(x.size());
    download(x, whole.data(), x.type());
    std::ranges::transform(whole, values.begin(), [](int value) { return convert<double>(value); });
  }
  return values;
}

double download_scalar(const Array& x) { return download_doubles(x).at(0); }

void succeed(Array& current, const Array& next) {
  const auto& inputs = next.node()->inputs;
  const bool operand = next.node()->kind == Node::Kind::operation &&
                       std::ranges::find(inputs, current.node()) != inputs.end();
  const bool expendable = &current.card() == &next.card() && current.node() != next.node() &&
                          is_referred_to(current.node(), operand ? 2 : 1);
  materialize(*next.node(), expendable ? current.node() : nullptr);
  current = {};
}

Array move_to(Card& card, const Array& x) {
  if (&card == &x.card()) return x;
  const View source = x.view();
  Dense moved(card, x.type(), x.shape());
  if (x.size() == 0) return std::move(moved).finish();
  if (card.properties().is_host()) {
    x.backend().download(source, moved.view().data, x.type());
  } else {
    const Array staged = move_to(Card::open(host_id), x);
    card.backend().upload(staged.view().data, x.type(), moved.view());
  }
  return std::move(moved).finish();
}

}  // namespace fusemat
