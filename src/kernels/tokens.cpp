#include "kernels/tokens.h"

namespace fusemat::kernels {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

// The length of the space, comment or joined line that `rest` starts with, or 0.
std::size_t gap_length(std::string_view rest) {
  const std::string_view two = rest.substr(0, 2);
  if (two == "\\\n") return 2;
  if (two == "/*") return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  if (two != "//") return static_cast<unsigned char>(rest[0]) <= ' ' ? 1 : 0;
  std::size_t end = 2;
  while (end < rest.size() && (rest[end] != '\n' || rest[end - 1] == '\\')) ++end;
  return end;
}

std::size_t token_length(std::string_view rest) {
  const char first = rest[0];
  std::size_t end = 1;
  if (is_letter(first) || is_digit(first)) {
    while (end < rest.size() &&
           (is_letter(rest[end]) || is_digit(rest[end]) || (is_digit(first) && rest[end] == '.')))
      ++end;
  } else if (first == '"' || first == '\'') {
    while (end < rest.size() && rest[end] != first && rest[end] != '\n')
      end += rest[end] == '\\' ? 2 : 1;
    if (end < rest.size() && rest[end] == first) ++end;
  } else if (Token{rest.substr(0, 2)}.is_any(
                 {"##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "->", "::"})) {
    end = 2;
  }
  return std::min(end, rest.size());
}

int nesting_step(const Token& token) {
  return token.is_any({"(", "[", "{"}) ? 1 : token.is_any({")", "]", "}"}) ? -1 : 0;
}

}  // namespace

bool Token::is_word() const { return !text.empty() && is_letter(text[0]); }

const Token& Tokens::peek(std::size_t i) const {
  static const Token nothing;
  return i < size() ? (*this)[i] : nothing;
}

Tokens Tokens::slice(std::size_t first, std::size_t end) const {
  end = std::min(end, size());
  return {data() + std::min(first, end), data() + end};
}

std::size_t Tokens::closing(std::size_t open) const {
  int depth = 0;
  for (std::size_t i = open; i < size(); ++i) {
    depth += nesting_step((*this)[i]);
    if (depth <= 0) return i;
  }
  return size();
}

std::vector<Tokens> Tokens::split() const {
  std::vector<Tokens> parts(empty() ? 0 : 1);
  int depth = 0;
  for (const Token& token : *this) {
    depth += nesting_step(token);
    if (depth == 0 && token == ",") {
      parts.emplace_back();
    } else {
      parts.back().push_back(token);
    }
  }
  return parts;
}

Tokens tokenize(std::string_view source) {
  Tokens tokens;
  int line = 1;
  bool starts_line = true;
  while (!source.empty()) {
    const std::size_t gap = gap_length(source);
    const std::string_view piece = source.substr(0, gap > 0 ? gap : token_length(source));
    if (gap == 0) tokens.push_back({piece, line, starts_line});
    starts_line = gap > 0 && (starts_line || piece == "\n");
    line += static_cast<int>(std::ranges::count(piece, '\n'));
    source.remove_prefix(piece.size());
  }
  return tokens;
}

}  // namespace fusemat::kernels
