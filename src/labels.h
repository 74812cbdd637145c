#pragma once

#include "r_api.h"

namespace fusemat {

// labels[choice] for a protected integer vector of places. R errors pass through.
SEXP choose_labels(SEXP labels, SEXP choice);

}  // namespace fusemat
