// The guard: how many int8 products keep a product as accurate as the native one, if any number
// does.
#pragma once

#include "backend/residues.h"

namespace fusemat::linalg {

// What the surveys of the two factors allow.
struct Verdict {
  residues::Encoding encoding{};
  const char* objection = nullptr;  // Why there is no encoding.
};

// `length` is the inner dimension. Ints are multiplied exactly or not at all.
Verdict choose_encoding(const residues::Survey& a, const residues::Survey& b, Index length,
                        DType type);

// The fewest products that evenly spread data of a real type needs.
int usual_product_count(DType type);

}  // namespace fusemat::linalg
