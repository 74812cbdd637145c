// Bindings that send rows of an R matrix to a card while the card works on earlier ones.
#include <functional>
#include <memory>
#include <utility>

#include "backend/packing.h"
#include "convert.h"
#include "core/elementwise.h"
#include "handle.h"

using namespace fusemat;

namespace {

// Rows on their way to a card.
class Arrival {
 public:
  Arrival(Card& card, const View& from, DType type)
      : type_(type),
        memory_(card, is_real(type) && is_real(from.type) ? type : from.type,
                {from.rows, from.cols}),
        wait_(card.upload_ahead(from, memory_.view())) {}

  // The copy must end before its memory goes.
  ~Arrival() {
    try {
      if (wait_) wait_();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nobody wants these rows.
    }
  }

  Array finish() {
    std::exchange(wait_, nullptr)();
    return cast(std::move(memory_).finish(), type_);
  }

 private:
  DType type_;
  Dense memory_;
  std::function<void()> wait_;
};

std::unique_ptr<Arrival> take(SEXP ticket) {
  std::unique_ptr<Arrival> arrival(static_cast<Arrival*>(R_ExternalPtrAddr(ticket)));
  R_ClearExternalPtr(ticket);
  return arrival;
}

}  // namespace

// Starts to upload `count` rows of a plain vector or matrix, after the first `skipped`. The result
// is a ticket for one of the two functions below, and keeps x alive.
// [[Rcpp::export(rng = false)]]
SEXP cpp_send_rows(SEXP x, double skipped, double count, const std::string& type, int card) {
  if (!is_operand(x)) fail(Error::type, "expected a numeric or logical vector or matrix");
  const Shape whole = shape_of(x);
  if (!(skipped >= 0 && count >= 0 && skipped + count <= static_cast<double>(whole.rows))) {
    fail(Error::index, "subscript out of bounds");
  }
  const View rows =
      column_at(elements_of(x), own_type(x), whole.rows)
          .block(static_cast<Index>(skipped), 0, static_cast<Index>(count), whole.cols);
  auto arrival = std::make_unique<Arrival>(Card::open(card), rows, type_named(type));
  return r::protect([&] {
    SEXP ticket = PROTECT(R_MakeExternalPtr(nullptr, R_NilValue, x));
    R_RegisterCFinalizerEx(ticket, [](SEXP abandoned) { take(abandoned); }, FALSE);
    R_SetExternalPtrAddr(ticket, arrival.release());
    UNPROTECT(1);
    return ticket;
  });
}

// The rows as a vector, once they have arrived.
// [[Rcpp::export(rng = false)]]
SEXP cpp_receive_rows(SEXP ticket) {
  const std::unique_ptr<Arrival> arrival = take(ticket);
  if (!arrival) fail(Error::argument, "the rows have been received already");
  return to_vector(arrival->finish());
}

// [[Rcpp::export(rng = false)]]
void cpp_abandon_rows(SEXP ticket) { take(ticket); }

// [[Rcpp::export(rng = false)]]
int cpp_card_or_default(int id) { return card_or_default(id).id(); }
