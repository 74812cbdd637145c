#include "kernels/signature.h"

#include <map>
#include <set>

#include "common/error.h"
#include "kernels/preprocess.h"

namespace fusemat::kernels {
namespace {

using Number = NumberType::Kind;
using Kind = KernelArgument::Kind;

// The least that C++ compilers must allow.
constexpr std::size_t deepest_scope = 256;

struct Declaration {
  NumberType type;
  int pointers = 0;
  bool constant = false;  // Of what it points to, if it is a pointer.
  bool local = false;
  std::string_view name = {};
};

using Types = std::map<std::string, Declaration, std::less<>>;

Types built_in_types() {
  Types types;
  const auto add = [&](const std::string& name, Number kind, int bytes) {
    types[name] = {{kind, bytes}};
    for (const int width : {2, 4, 8, 16}) types[text(name, width)] = {{kind, bytes, width}};
  };
  int bytes = 1;
  for (const std::string name : {"char", "short", "int", "long"}) {
    add(name, Number::signed_integer, bytes);
    add("u" + name, Number::unsigned_integer, bytes);
    types[text("int", 8 * bytes, "_t")] = types[name];
    types[text("uint", 8 * bytes, "_t")] = types["u" + name];
    bytes *= 2;
  }
  add("float", Number::real, 4);
  add("double", Number::real, 8);
  types["bool"] = {{Number::boolean, 1}};
  types["size_t"] = types["ulong"];
  types["ptrdiff_t"] = types["long"];
  return types;
}

bool is_attribute(const Token& token) {
  return token.is_any({"__attribute__", "__launch_bounds__", "__cluster_dims__", "__maxnreg__"});
}

bool is_ignored_qualifier(const Token& token, Language language) {
  return token.is_any(
             {"volatile", "__restrict__", "__restrict", "__grid_constant__", "std", "::"}) ||
         (language == Language::opencl &&
          token.is_any({"__global", "global", "__private", "private", "restrict"}));
}

Declaration read_declaration(const Tokens& tokens, const Types& types, Language language) {
  const bool opencl = language == Language::opencl;
  Declaration result;
  bool typed = false;
  for (std::size_t i = 0; i < tokens.size() && tokens[i] != "="; ++i) {
    const Token& token = tokens[i];
    if (is_ignored_qualifier(token, language)) continue;
    if (is_attribute(token)) {
      i = tokens.closing(i + 1);
    } else if (token.is_any({"const", "__const", "__constant"}) ||
               (opencl && token == "constant")) {
      result.constant |= result.pointers == 0;
    } else if (opencl && token.is_any({"__local", "local"})) {
      result.local = true;
    } else if (token.is_any({"*", "["})) {
      ++result.pointers;
      i = tokens.closing(i);
    } else if (token.is_any({"signed", "unsigned", "char", "short", "int", "long"})) {
      if (!typed) result.type = {Number::signed_integer, 4};
      if (token == "unsigned") result.type.kind = Number::unsigned_integer;
      if (token.is_any({"char", "short", "long"}))
        result.type.bytes = types.find(token.text)->second.type.bytes;
      typed = true;
    } else if (typed && token.is_word() && result.name.empty()) {
      result.name = token.text;
    } else if (const auto known = types.find(token.text); !typed && known != types.end()) {
      const Declaration& alias = known->second;
      result = {alias.type, alias.pointers,
                alias.constant || (result.constant && alias.pointers == 0),
                alias.local || result.local};
      typed = true;
    } else {
      result.type = {};
      typed = true;
    }
  }
  return result;
}

struct Function {
  std::string name;  // With its namespace.
  Tokens head;
  std::size_t open;  // Where the parameters start in `head`.
  std::size_t body, end;
  bool is_kernel;
};

// The top level of a program. Bad syntax is passed over, and left for the compiler to report.
class Outline {
 public:
  Outline(const Tokens& program, Language language) : program_(program), language_(language) {
    std::vector<std::string> scopes{""};
    for (std::size_t first = 0, i = 0; i < program.size(); ++i) {
      if (!program[i].is_any({";", "{", "}"})) continue;
      const Tokens head = program.slice(first, i);
      if (program[i] == ";") {
        read_alias(head);
      } else if (program[i] == "}") {
        if (scopes.size() > 1) scopes.pop_back();
      } else if (head.peek(0) == "namespace" || (head.size() == 2 && head[0] == "extern")) {
        if (scopes.size() > deepest_scope)
          fail(compile_error, "line ", head[0].line, ": the namespaces are nested too deeply");
        scopes.push_back(scopes.back() + (head.peek(1).is_word() ? text(head[1].text, "::") : ""));
      } else {
        const std::size_t end = end_of_block(i);
        read_function(head, scopes.back(), i, end);
        i = end;
      }
      first = i + 1;
    }
  }

  const Function& kernel_named(const std::string& name) const {
    std::string names;
    std::vector<const Function*> found;
    for (const Function& function : functions_) {
      if (!function.is_kernel) continue;
      names += text(names.empty() ? "`" : ", `", function.name, "`");
      if (name.empty() || function.name == name) found.push_back(&function);
    }
    if (found.size() == 1) return *found[0];
    if (names.empty()) fail(compile_error, "the source defines no kernel");
    if (name.empty()) fail(Error::argument, "`name` must choose one of the kernels ", names);
    fail(Error::argument, "the source has ", found.empty() ? "no" : "more than one", " kernel `",
         name, "`; its kernels are ", names);
  }

  Usage usage_of(const Function& kernel) const {
    Usage usage;
    std::set<const Function*> seen{&kernel};
    for (std::vector<const Function*> waiting{&kernel}; !waiting.empty();) {
      const Function& function = *waiting.back();
      waiting.pop_back();
      for (std::size_t i = function.body - function.head.size(); i < function.end; ++i) {
        note_use(i, usage);
        const auto [first, end] = by_name_.equal_range(program_[i].text);
        for (auto callee = first; callee != end; ++callee) {
          const Function* called = &functions_[callee->second];
          if (seen.insert(called).second) waiting.push_back(called);
        }
      }
    }
    return usage;
  }

  Types types = built_in_types();

 private:
  bool marks_kernel(const Token& token) const {
    return language_ == Language::cuda ? token == "__global__"
                                       : token.is_any({"__kernel", "kernel"});
  }

  // A block that lacks its closing brace ends before the next kernel.
  std::size_t end_of_block(std::size_t open) const {
    std::size_t i = open;
    for (int depth = 0; i < program_.size() && !marks_kernel(program_.peek(i + 1)); ++i) {
      depth += program_[i] == "{" ? 1 : program_[i] == "}" ? -1 : 0;
      if (depth == 0) break;
    }
    return i;
  }

  void read_alias(const Tokens& statement) {
    const bool is_using = statement.peek(0) == "using" && statement.peek(2) == "=";
    if (!is_using && statement.peek(0) != "typedef") return;
    const Declaration alias =
        read_declaration(statement.slice(is_using ? 3 : 1, statement.size()), types, language_);
    types[std::string(is_using ? statement[1].text : alias.name)] = alias;
  }

  void read_function(const Tokens& head, const std::string& scope, std::size_t body,
                     std::size_t end) {
    for (std::size_t i = 1; i < head.size(); i = head.closing(i) + 1) {
      if (head[i] != "(" || !head[i - 1].is_word() || is_attribute(head[i - 1])) continue;
      const bool is_kernel =
          std::ranges::any_of(head, [&](const Token& token) { return marks_kernel(token); });
      by_name_.emplace(head[i - 1].text, functions_.size());
      functions_.push_back({text(scope, head[i - 1].text), head, i, body, end, is_kernel});
      return;
    }
  }

  void note_use(std::size_t i, Usage& usage) const {
    const Token& token = program_[i];
    if (token.is_any({"get_global_id", "get_group_id", "blockIdx", "threadIdx"})) {
      const Token& axis = program_.peek(i + 2);
      usage.dimensions = std::max(usage.dimensions, axis.is_any({"2", "z"})   ? 3
                                                    : axis.is_any({"1", "y"}) ? 2
                                                                              : 1);
    }
    usage.sizes |= token.is_any({"get_global_size", "get_work_dim"});
    usage.groups |=
        token.is_any({"get_local_id", "get_local_size", "get_group_id", "get_num_groups", "barrier",
                      "work_group_barrier", "reqd_work_group_size", "__local", "local",
                      "__shared__", "__syncthreads"});
  }

  const Tokens& program_;
  Language language_;
  std::vector<Function> functions_;
  std::multimap<std::string_view, std::size_t> by_name_;
};

// The comma-separated parts between the first < and the > that follows it.
std::vector<Tokens> angled_list(const Tokens& tokens) {
  const auto open = std::find(tokens.begin(), tokens.end(), "<");
  if (open == tokens.end()) return {};
  return Tokens(open + 1, std::find(open, tokens.end(), ">")).split();
}

void bind_template(const Function& kernel, const Tokens& name, Types& types) {
  const std::vector<Tokens> given = angled_list(name);
  const std::vector<Tokens> wanted = angled_list(kernel.head.slice(0, kernel.open));
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Tokens& parameter = wanted[i];
    if (i >= given.size() && std::count(parameter.begin(), parameter.end(), "=") == 0) {
      fail(Error::argument, "`", kernel.name,
           "` is a template, so `name` must give its arguments, ", "as in \"", kernel.name,
           "<float>\"");
    }
    if (!parameter.peek(0).is_any({"typename", "class"})) continue;
    types[std::string(parameter.peek(1).text)] = read_declaration(
        i < given.size() ? given[i] : parameter.slice(3, parameter.size()), types, Language::cuda);
  }
}

Parameter as_parameter(const Declaration& declared, const Tokens& tokens, std::size_t position) {
  const Kind kind = declared.pointers == 0 ? Kind::scalar
                    : declared.local       ? Kind::local
                    : declared.constant    ? Kind::read
                                           : Kind::written;
  const NumberType& type = declared.type;
  const bool possible =
      type.kind != Number::unknown && declared.pointers <= 1 &&
      (kind == Kind::scalar ? type.width == 1
                            : kind == Kind::local || type.stored_as().has_value());
  if (!possible) {
    std::string spelling;
    for (const Token& token : tokens) spelling += text(spelling.empty() ? "" : " ", token.text);
    fail(compile_error, "line ", tokens.peek(0).line, ": the parameter `", spelling,
         "` is not supported; a kernel takes numbers, and pointers to int, unsigned int, float or "
         "double");
  }
  return {declared.name.empty() ? text("arg", position + 1) : std::string(declared.name), kind,
          type};
}

std::optional<Extents> required_local_of(const Tokens& head) {
  const std::size_t at = std::find(head.begin(), head.end(), "reqd_work_group_size") - head.begin();
  const std::vector<Tokens> sizes = head.slice(at + 2, head.closing(at + 1)).split();
  if (sizes.size() != 3) return {};
  return Extents{evaluate_integer(sizes[0]), evaluate_integer(sizes[1]),
                 evaluate_integer(sizes[2])};
}

}  // namespace

std::string NumberType::name() const {
  if (kind == Kind::boolean) return "bool";
  if (kind == Kind::real) return bytes == 4 ? "float" : "double";
  return text(kind == Kind::unsigned_integer ? "unsigned " : "", bytes == 1   ? "char"
                                                                 : bytes == 2 ? "short"
                                                                 : bytes == 4 ? "int"
                                                                              : "long");
}

std::optional<DType> NumberType::stored_as() const {
  if (kind == Kind::real) return bytes == 4 ? DType::float32 : DType::float64;
  return bytes == 4 ? std::optional(DType::int32) : std::nullopt;
}

Language language_of(const Tokens& source) {
  const auto has = [&](const char* word) {
    return std::count(source.begin(), source.end(), word) > 0;
  };
  if (has("__global__")) return Language::cuda;
  if (has("__kernel") || has("kernel")) return Language::opencl;
  fail(compile_error,
       "the source defines no kernel: one starts with `__global__` in CUDA C++, and ",
       "with `__kernel` in OpenCL C");
}

Signature read_signature(const Tokens& program, Language language, const std::string& name) {
  Outline outline(program, language);
  const Function& kernel = outline.kernel_named(name.substr(0, name.find_first_of(" <")));
  bind_template(kernel, tokenize(name), outline.types);
  Signature signature{name.empty() ? kernel.name : name,
                      {},
                      outline.usage_of(kernel),
                      required_local_of(kernel.head)};
  const Tokens list = kernel.head.slice(kernel.open + 1, kernel.head.closing(kernel.open));
  if (list.size() == 1 && list[0] == "void") return signature;
  for (const Tokens& tokens : list.split()) {
    signature.parameters.push_back(as_parameter(read_declaration(tokens, outline.types, language),
                                                tokens, signature.parameters.size()));
  }
  return signature;
}

}  // namespace fusemat::kernels
