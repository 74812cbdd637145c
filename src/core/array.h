// Values: immutable vectors and matrices on a card, stored or pending.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "core/card.h"

namespace fusemat {

struct Node;

// A vector is one column.
struct Shape {
  Index rows = 0;
  Index cols = 1;

  Index size() const { return rows * cols; }
  bool operator==(const Shape&) const = default;
  std::string text() const;  // "3 x 2"
};

// Throws unless R could hold that many elements.
Shape checked_shape(double rows, double cols);

// A rows x cols selection of a vector's elements at even steps.
struct Window {
  Shape shape;
  Strides strides;
};

// Copying one is cheap, and shares the value.
class Array {
 public:
  Array() = default;
  Array(std::shared_ptr<Node> node, Shape shape) : node_(std::move(node)), shape_(shape) {}

  Card& card() const;
  Backend& backend() const { return card().backend(); }
  DType type() const;
  const Shape& shape() const { return shape_; }
  Index rows() const { return shape_.rows; }
  Index cols() const { return shape_.cols; }
  Index size() const { return shape_.size(); }
  const std::shared_ptr<Node>& node() const { return node_; }

  // The same elements in another shape of the same size.
  Array reshaped(Shape shape) const { return {node_, shape}; }

  // Computes the value if it is pending. The view is for reading, while this array lives.
  View view() const;

 private:
  std::shared_ptr<Node> node_;
  Shape shape_;
};

// Memory that an algorithm owns and may write, until it turns it into a value.
class Dense {
 public:
  Dense(Card& card, DType type, Shape shape);  // Uninitialised.

  View view() const { return {buffer_.data(), type_, shape_.rows, shape_.cols, shape_.rows}; }
  Array finish() &&;

 private:
  Card* card_;
  DType type_;
  Shape shape_;
  Buffer buffer_;
};

// Evaluates x into memory of its own. A pending x stays pending.
Dense writable_copy(const Array& x);

// Evaluates x into a view of the same type and shape. x may read from that view, but only the
// element that is being written.
void store_into(const View& target, const Array& x);

// A view as a value, without a copy, so that expressions can read an algorithm's working memory.
// Whatever is built on it must be evaluated before that memory changes or is released.
Array borrow(Card& card, const View& view);

// Throws unless the two are on one card.
void require_same_card(const Array& x, const Array& y);

// Counted copies from and to host memory, of `host_type` there.
Array upload(Card& card, const void* data, DType host_type, DType type, Shape shape);
void download(const Array& x, void* data, DType host_type);
std::vector<double> download_doubles(const Array& x);
double download_scalar(const Array& x);

// Computes `next`, which is about to replace `current`, and then empties `current`. If that was
// the last reference to its memory, `next` may be written there. On failure nothing changes.
void succeed(Array& current, const Array& next);

Array move_to(Card& card, const Array& x);

}  // namespace fusemat
