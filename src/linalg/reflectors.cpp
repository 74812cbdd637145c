#include "linalg/reflectors.h"

#include <algorithm>
#include <utility>

#include "linalg/product.h"
#include "linalg/triangular.h"
#include "linalg/working.h"

namespace fusemat::linalg {
namespace {

// Consecutive reflectors as I - v s^-1 v', where s is the upper triangle of v' v with its diagonal
// halved (Joffrain and others, ACM Transactions on Mathematical Software 32, 2006).
class Panel {
 public:
  Panel(const Reflectors& q, Index from, Index width)
      : card_(q.packed.card()),
        width_(width),
        tail_(q.packed.view().block(from + width, from, q.packed.rows() - from - width, width)),
        head_(card_, tail_.type, {width, width}),
        s_(card_, tail_.type, {width, width}) {
    const Array tau = block(q.tau, from, 0, {width, 1});
    const Array one = constant_like(tau, 1);
    // A tau of 0 marks a column that was left alone: its vector is zero.
    const Array safe_tau = where(is_zero(tau), one, tau);
    const bool linpack = q.packing == Packing::linpack;
    const Array corner = block(q.packed, from, from, {width, width});
    store_into(head_.view(), where(cells_where(Op::Equal, card_, corner.shape()),
                                   linpack ? tau : where(is_zero(tau), tau, one),
                                   keep_triangle(corner, Triangle::lower)));
    const View s = s_.view();
    multiply_symmetric(card_, Triangle::upper, 1, {head_.view(), true}, 0, s);
    multiply_symmetric(card_, Triangle::upper, 1, {tail_, true}, 1, s);
    store_into({s.data, s.type, 1, width, s.ld + 1},
               (linpack ? safe_tau : one / safe_tau).reshaped({1, width}));
  }

  // c has the rows from the panel's first one down.
  void apply(bool transposed, const View& c) const {
    if (c.cols == 0) return;
    const Dense weights(card_, c.type, {width_, c.cols});
    multiply(card_, 1, {head_.view(), true}, {top(c)}, 0, weights.view());
    multiply(card_, 1, {tail_, true}, {bottom(c)}, 1, weights.view());
    subtract(transposed, weights.view(), 1, c);
  }

  // The same for a c that would start as the first columns of the identity.
  void form(const View& c) const {
    const Dense weights = writable_copy(transpose(borrow(card_, head_.view())));
    store_into(top(c), identity(card_, c.type, {width_, width_}));
    subtract(false, weights.view(), 0, c);
  }

 private:
  View top(const View& c) const { return c.block(0, 0, width_, c.cols); }
  View bottom(const View& c) const { return c.block(width_, 0, tail_.rows, c.cols); }

  void subtract(bool transposed, const View& weights, double bottom_beta, const View& c) const {
    const Triangular s{{s_.view()}, Triangle::upper};
    substitute(card_, transposed ? s.t() : s, {weights});
    multiply(card_, -1, {head_.view()}, {weights}, 1, top(c));
    multiply(card_, -1, {tail_}, {weights}, bottom_beta, bottom(c));
  }

  Card& card_;
  Index width_;
  View tail_;  // Of v, in place.
  Dense head_, s_;
};

// A panel's own v' v should cost no more than applying it.
Index panel_width(const Card& card, Index cols) {
  return block_size(is_gpu(card) ? std::clamp<Index>(cols, 128, 256)
                                 : std::clamp<Index>(cols, 16, 64));
}

}  // namespace

void apply_reflectors(const Reflectors& q, bool transposed, const View& c) {
  if (c.size() == 0) return;
  const Index count = q.tau.size();
  const Index width = panel_width(q.packed.card(), c.cols);
  const Index panels = divide_up(count, width);
  for (Index step = 0; step < panels; ++step) {
    const Index from = (transposed ? step : panels - 1 - step) * width;
    Panel(q, from, std::min(width, count - from))
        .apply(transposed, c.block(from, 0, c.rows - from, c.cols));
  }
}

Array form_q(const Reflectors& q, Index cols) {
  Card& card = q.packed.card();
  const Index rows = q.packed.rows();
  const Index count = q.tau.size();
  Dense result(card, q.packed.type(), {rows, cols});
  const View c = result.view();
  fill(card, c.block(0, 0, count, cols), 0);
  if (cols > count) {
    store_into(c.block(count, count, rows - count, cols - count),
               identity(card, c.type, {rows - count, cols - count}));
  }
  const Index usual = panel_width(card, cols);
  for (Index step = divide_up(count, usual) - 1; step >= 0; --step) {
    const Index from = step * usual;
    const Index width = std::min(usual, count - from);
    const Panel panel(q, from, width);
    panel.apply(false, c.block(from, from + width, rows - from, cols - from - width));
    panel.form(c.block(from, from, rows - from, width));
  }
  return std::move(result).finish();
}

}  // namespace fusemat::linalg
