// The ALTREP vectors behind gpuarray values. data1 is an external pointer to a Handle, and data2
// holds a copy of the elements once R has asked for them.
#pragma once

#include "core/array.h"
#include "r_api.h"

namespace fusemat {

struct Handle {
  // Which side holds the value.
  enum class Truth {
    card,       // The host copy, if any, is the same.
    host_once,  // The host copy, until it has been uploaded.
    host        // The host copy, for good: R may write to it at any time.
  };

  Array array;  // Empty before an upload, and after release.
  int card_id;
  DType type;
  Index size;
  Truth truth = Truth::card;
  bool lent = false;  // R has been given a pointer into the host copy.
};

void register_altrep_classes(DllInfo* dll);

SEXPTYPE r_type_of(DType type);
// How R stores what a card stores as `type`.
DType host_type_of(DType type);

// A vector without attributes.
SEXP new_altrep(Handle handle, SEXP host_copy = R_NilValue);
SEXP new_altrep(const Array& x);

// x, or the vector inside R's own wrapper around it, if that is one of ours. Otherwise null.
SEXP find_altrep(SEXP x);

// For the result of find_altrep().
Handle& handle_of(SEXP altrep);
// Its value as one column, uploaded if the host has the truth.
Array current_array(SEXP altrep);
// Its elements as a new R vector without attributes.
SEXP plain_elements(SEXP altrep);

// The value in an R6 object's own vector. No other R object refers to that, so it may change.
Array& private_array(SEXP x);

// Reads an ordinary R vector.
const void* elements_of(SEXP x);

// Makes a new vector a gpuarray, unless it has that class already. R errors pass through.
void mark_as_gpuarray(SEXP x);

// R 4.2 dispatches `%*%`, and settles operators between two classes, only for objects marked as
// S4. Later versions need no mark, and are better off without it.
void set_dispatch_bit(SEXP x);

// Where data goes that R computed from a download, and still marked as a gpuarray.
Card& card_last_read();
Card& default_card();
// A saved object returns to its own card if this machine has it.
Card& card_or_default(int id);

}  // namespace fusemat
