// Enough of C's preprocessor to read kernels' signatures. Compilers are given the original text.
#pragma once

#include <deque>
#include <string>

#include "kernels/tokens.h"

namespace fusemat::kernels {

// Applies #define, #undef, #line and the conditionals, and drops every directive. The result points
// into `source` and into `storage`.
Tokens preprocess(std::string_view source, std::deque<std::string>& storage);

// The value of an integer expression, in which a name counts as 0.
long long evaluate_integer(const Tokens& expression);

}  // namespace fusemat::kernels
