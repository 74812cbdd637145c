#include "kernels/preprocess.h"

#include <cstdlib>
#include <map>

#include "backend/user_kernel.h"
#include "common/error.h"

namespace fusemat::kernels {
namespace {

// Bounds on the stack, and on macros that double their text at every level.
constexpr int deepest = 200;
constexpr std::size_t most_expanded = 1 << 23;

class Expression {
 public:
  explicit Expression(const Tokens& tokens) : tokens_(tokens) {}

  long long value(int least = 0, int depth = 0) {
    long long left = operand(depth + 1);
    while (true) {
      const Token& op = tokens_.peek(at_);
      const int rank = precedence(op);
      if (rank <= least) return left;
      ++at_;
      if (op == "?") {
        const long long yes = value(0, depth + 1);
        ++at_;
        const long long no = value(0, depth + 1);
        left = left != 0 ? yes : no;
      } else {
        left = combine(op, left, value(rank, depth + 1));
      }
    }
  }

 private:
  static int precedence(const Token& op) {
    static const std::map<std::string_view, int> ranks = {
        {"?", 1},  {"||", 2}, {"&&", 3}, {"|", 4},  {"^", 5},  {"&", 6},  {"==", 7},
        {"!=", 7}, {"<", 8},  {">", 8},  {"<=", 8}, {">=", 8}, {"<<", 9}, {">>", 9},
        {"+", 10}, {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11}};
    const auto found = ranks.find(op.text);
    return found == ranks.end() ? 0 : found->second;
  }

  static long long combine(const Token& op, long long a, long long b) {
    const Word x = a, y = b;
    if (op.is_any({"/", "%"}) && (b == 0 || b == -1)) return op == "/" ? x * y : 0;
    if (op.is_any({"/", "%"})) return op == "/" ? a / b : a % b;
    if (op.is_any({"+", "-", "*"})) return op == "+" ? x + y : op == "-" ? x - y : x * y;
    if (op.is_any({"&", "|", "^"})) return op == "&" ? a & b : op == "|" ? a | b : a ^ b;
    if (op.is_any({"<<", ">>"})) return op == "<<" ? x << (y % 64) : x >> (y % 64);
    if (op.is_any({"&&", "||"})) return op == "&&" ? a != 0 && b != 0 : a != 0 || b != 0;
    return a < b   ? op.is_any({"<", "<=", "!="})
           : a > b ? op.is_any({">", ">=", "!="})
                   : op.is_any({"==", "<=", ">="});
  }

  long long operand(int depth) {
    const Token& token = tokens_.peek(at_++);
    if (depth > deepest) fail(compile_error, "line ", token.line, ": the expression is too deep");
    if (token == "!") return operand(depth + 1) == 0;
    if (token == "~") return ~operand(depth + 1);
    if (token.is_any({"-", "+"})) return combine(token, 0, operand(depth + 1));
    if (token == "(") {
      const long long inner = value(0, depth);
      ++at_;
      return inner;
    }
    if (token.is_word() && tokens_.peek(at_) == "(") at_ = tokens_.closing(at_) + 1;
    return token == "true" ? 1 : std::strtoll(std::string(token.text).c_str(), nullptr, 0);
  }

  const Tokens& tokens_;
  std::size_t at_ = 0;
};

struct Macro {
  bool takes_arguments = false;
  bool expanding = false;
  std::vector<std::string_view> parameters;
  Tokens body;
};

class Preprocessor {
 public:
  explicit Preprocessor(std::deque<std::string>& storage) : storage_(storage) {}

  Tokens run(Tokens source) {
    Tokens output;
    unsigned shift = 0;  // `#line` takes any number, so this may wrap.
    for (std::size_t first = 0, end = 0; first < source.size(); first = end) {
      const bool directive = source[first] == "#" && source[first].starts_line;
      do {
        Token& token = source[end++];
        token.line = static_cast<int>(token.line + shift);
      } while (end < source.size() &&
               !(source[end].starts_line && (directive || source[end] == "#")));
      if (!directive) {
        if (is_live()) expand(source.slice(first, end), output, 0);
      } else if (const Tokens line = source.slice(first + 1, end); line.peek(0) != "line") {
        obey(line);
      } else if (is_live()) {
        shift += static_cast<unsigned>(evaluate_integer(line.slice(1, 2))) - line[0].line - 1;
      }
    }
    return output;
  }

 private:
  enum class Branch { live, waiting, done };

  bool is_live() const { return branches_.empty() || branches_.back() == Branch::live; }

  void obey(const Tokens& line) {
    const Token& word = line.peek(0);
    if (word.is_any({"if", "ifdef", "ifndef"})) {
      branches_.push_back(!is_live() ? Branch::done : holds(line) ? Branch::live : Branch::waiting);
    } else if (word.is_any({"elif", "else"}) && !branches_.empty()) {
      Branch& branch = branches_.back();
      branch = branch != Branch::waiting       ? Branch::done
               : word == "else" || holds(line) ? Branch::live
                                               : Branch::waiting;
    } else if (word == "endif" && !branches_.empty()) {
      branches_.pop_back();
    } else if (word == "undef" && is_live()) {
      macros_.erase(line.peek(1).text);
    } else if (word == "define" && is_live() && line.size() > 1) {
      define(line);
    }
  }

  bool holds(const Tokens& line) {
    const auto defined = [&](std::size_t i) { return macros_.contains(line.peek(i).text); };
    if (line[0].is_any({"ifdef", "ifndef"})) return defined(1) == (line[0] == "ifdef");
    Tokens condition, expanded;
    for (std::size_t i = 1; i < line.size(); ++i) {
      condition.push_back(line[i]);
      if (line[i] != "defined") continue;
      const bool bracketed = line.peek(i + 1) == "(";
      condition.back().text = defined(i + (bracketed ? 2 : 1)) ? "1" : "0";
      i += bracketed ? 3 : 1;
    }
    expand(condition, expanded, 0);
    return evaluate_integer(expanded) != 0;
  }

  void define(const Tokens& line) {
    const std::string_view name = line[1].text;
    Macro macro;
    macro.takes_arguments = line.peek(2) == "(" && line[2].text.data() == name.data() + name.size();
    const std::size_t head = macro.takes_arguments ? line.closing(2) : 1;
    for (const Tokens& parameter : line.slice(3, head).split())
      macro.parameters.push_back(parameter.peek(0) == "." ? "__VA_ARGS__" : parameter.peek(0).text);
    macro.body = line.slice(head + 1, line.size());
    macros_[name] = std::move(macro);
  }

  // Counts tokens that are read or made, and the characters that ## joins.
  void count_expansion(std::size_t amount, int line, int depth) {
    expanded_ += amount;
    if (depth > deepest || expanded_ > most_expanded)
      fail(compile_error, "line ", line, ": the macros expand to too much text");
  }

  // The macro's body with its arguments in place, and its ## applied.
  Tokens substitute(const Macro& macro, const std::vector<Tokens>& arguments, int line, int depth) {
    Tokens result;
    const Tokens& body = macro.body;
    for (std::size_t i = 0; i < body.size(); ++i) {
      count_expansion(1, line, depth);
      if (body[i] == "##") continue;
      const bool pasted = body.peek(i - 1) == "##";
      const auto& names = macro.parameters;
      const std::size_t which = std::find(names.begin(), names.end(), body[i].text) - names.begin();
      Tokens piece = which == names.size() ? Tokens{body[i]} : Tokens{};
      const std::size_t end = body[i] == "__VA_ARGS__" ? arguments.size() : which + 1;
      for (std::size_t k = which; k < std::min(end, arguments.size()) && which < names.size();
           ++k) {
        count_expansion(arguments[k].size() + 1, line, depth);
        if (k > which) piece.push_back({","});
        if (pasted || body.peek(i + 1) == "##") {
          piece.insert(piece.end(), arguments[k].begin(), arguments[k].end());
        } else {
          expand(arguments[k], piece, depth);
        }
      }
      if (pasted && !piece.empty() && !result.empty()) {
        piece[0].text = storage_.emplace_back(text(result.back().text, piece[0].text));
        count_expansion(piece[0].text.size(), line, depth);
        result.pop_back();
      }
      for (const Token& token : piece) result.push_back({token.text, line});
    }
    return result;
  }

  void expand(const Tokens& input, Tokens& output, int depth) {
    for (std::size_t i = 0; i < input.size(); ++i) {
      output.push_back(input[i]);
      // A replacement may end in the name of a macro whose arguments follow it.
      for (bool first = true; !output.empty(); first = false) {
        const Token name = output.back();
        const auto found = name.is_word() ? macros_.find(name.text) : macros_.end();
        if (found == macros_.end()) break;
        Macro& macro = found->second;
        if (macro.expanding || (macro.takes_arguments ? input.peek(i + 1) != "(" : !first)) break;
        const std::size_t last = macro.takes_arguments ? input.closing(i + 1) : i;
        count_expansion(last - i + 1, name.line, depth);
        const Tokens body =
            substitute(macro, input.slice(i + 2, last).split(), name.line, depth + 1);
        count_expansion(body.size(), name.line, depth);
        output.pop_back();
        macro.expanding = true;
        expand(body, output, depth + 1);
        macro.expanding = false;
        i = last;
      }
    }
  }

  std::deque<std::string>& storage_;
  std::map<std::string_view, Macro> macros_;
  std::vector<Branch> branches_;
  std::size_t expanded_ = 0;
};

}  // namespace

Tokens preprocess(std::string_view source, std::deque<std::string>& storage) {
  return Preprocessor(storage).run(tokenize(source));
}

long long evaluate_integer(const Tokens& expression) { return Expression(expression).value(); }

}  // namespace fusemat::kernels
