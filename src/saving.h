// How serialize() and saveRDS() carry a value. docs/architecture.md describes the format.
#pragma once

#include "r_api.h"

namespace fusemat {

SEXP saved_state(SEXP altrep);
SEXP restore_saved(SEXP altrep_class, SEXP state, SEXP attributes, int is_object, int levels);

}  // namespace fusemat
