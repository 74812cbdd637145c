// Source text as C's tokens.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace fusemat::kernels {

struct Token {
  std::string_view text;
  int line = 0;
  bool starts_line = false;

  bool operator==(std::string_view other) const { return text == other; }
  bool is_any(std::initializer_list<std::string_view> words) const {
    return std::ranges::find(words, text) != words.end();
  }
  bool is_word() const;
};

class Tokens : public std::vector<Token> {
 public:
  using vector::vector;

  // An empty token beyond either end, which lets a scan look around freely.
  const Token& peek(std::size_t i) const;
  Tokens slice(std::size_t first, std::size_t end) const;
  // The bracket that closes the one at `open`, or size().
  std::size_t closing(std::size_t open) const;
  // The parts between commas that are outside brackets.
  std::vector<Tokens> split() const;
};

// The tokens point into `source`. Comments are dropped, and no text is an error.
Tokens tokenize(std::string_view source);

}  // namespace fusemat::kernels
