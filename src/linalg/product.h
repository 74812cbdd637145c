// Matrix products. Everything above the backend multiplies through here.
#pragma once

#include "core/array.h"

namespace fusemat::linalg {

// alpha x y, in the operands' common real type. Products of ints and logicals are exact.
// When y is the transpose of x, the result is exactly symmetric and may cost half.
// `lasting` promises that neither borrows working memory, so that they may be read again later.
Array product(const Array& x, const Array& y, double alpha = 1, bool lasting = false);

// c = alpha a b + beta c, on working memory. Any extent may be 0.
void multiply(Card& card, double alpha, const Factor& a, const Factor& b, double beta,
              const View& c);

// The same for c = alpha a a' + beta c. The other triangle of c is left undefined.
void multiply_symmetric(Card& card, Triangle triangle, double alpha, const Factor& a, double beta,
                        const View& c);

}  // namespace fusemat::linalg
