#include "kernels/opencl_source.h"

#include <map>

#include "common/error.h"

namespace fusemat::kernels {
namespace {

using Kind = KernelArgument::Kind;

// New text for tokens, by their position.
using Edits = std::map<std::size_t, std::string>;

std::string edited(const std::string& source, const Tokens& tokens, const Edits& edits) {
  std::string result;
  std::size_t from = 0;
  for (const auto& [position, replacement] : edits) {
    const std::string_view old = tokens[position].text;
    const std::size_t at = old.data() - source.data();
    result.append(source, from, at - from).append(replacement);
    from = at + old.size();
  }
  return result.append(source, from);
}

// Whether the token at `at` puts a variable in local memory, and does not just qualify a pointer.
bool declares_local_storage(const Tokens& tokens, std::size_t at) {
  if (!tokens[at].is_any({"__local", "local"})) return false;
  std::size_t before = at - 1;
  while (tokens.peek(before).is_word()) --before;
  if (tokens.peek(before).is_any({"(", ","})) return false;
  while (tokens.peek(at).is_word()) ++at;
  return tokens.peek(at) != "*";
}

// What a word needs that CUDA lacks, or null.
const char* missing_feature(const Token& token) {
  const std::string_view word = token.text;
  const Token stem{word.substr(0, word.find_last_not_of("0123456789") + 1)};
  if (Token{word.substr(stem.text.size())}.is_any({"2", "3", "4", "8", "16"}) &&
      stem.is_any({"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float",
                   "double", "half", "vload", "vstore"}))
    return "vector types";
  if (token.is_any({"image1d_t", "image2d_t", "image3d_t", "sampler_t"})) return "images";
  if (token.is_any({"half", "vload_half", "vstore_half"})) return "half-precision numbers";
  if (word.starts_with("async_work_group_") || word == "event_t") return "asynchronous copies";
  if (word.starts_with("sub_group_") || word.starts_with("get_sub_group_")) return "sub-groups";
  return token.is_any({"read_pipe", "write_pipe", "enqueue_kernel"}) ? "pipes and queues" : nullptr;
}

// Macros would not do, as CUDA's own expand to some of these words.
Edits cuda_spellings(const Tokens& tokens) {
  Edits edits;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (!token.is_word()) continue;
    if (token.is_any({"__kernel", "kernel"})) {
      edits[i] = "__forceinline__";
    } else if (token.is_any({"__global", "global", "__private", "private", "__local", "local"})) {
      edits[i] = declares_local_storage(tokens, i) ? "__shared__" : "";
    } else if (token.is_any({"__constant", "constant", "__const"})) {
      edits[i] = "const";
    } else if (token == "restrict") {
      edits[i] = "__restrict__";
    } else if (token.is_any({"class", "new", "delete", "this", "template", "typename", "namespace",
                             "using", "operator", "public", "protected", "friend", "virtual", "try",
                             "catch", "throw", "export", "explicit", "mutable"})) {
      edits[i] = text(token.text, "_");
    }
  }
  return edits;
}

// Work items beyond the global size, which fill up the last groups, leave at once.
std::string entry_for(const Signature& signature) {
  std::string parameters, arguments;
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    const Parameter& parameter = signature.parameters[i];
    const std::string type = parameter.type.name();
    const bool local = parameter.kind == Kind::local;
    parameters += local ? text("unsigned a", i, ", ")
                        : text(type, parameter.kind == Kind::scalar ? " a" : "* a", i, ", ");
    arguments += i > 0 ? ", " : "";
    arguments += local ? text("(", type, "*)(fusemat_pool + a", i, ")") : text("a", i);
  }
  return text("extern __shared__ __align__(16) char fusemat_pool[];\n",
              "extern \"C\" __global__ void fusemat_entry(", parameters,
              "size_t x, size_t y, size_t z, unsigned dimensions) {\n",
              signature.usage.groups ? "" : "if (!opencl::is_inside(x, y, z)) return;\n",
              signature.usage.sizes ? "opencl::keep_range(x, y, z, dimensions);\n" : "",
              "opencl::user::", signature.name, "(", arguments, ");\n}\n");
}

// Moves the declaration of local arrays at `at` to just after the token `anchor`. They get new
// names, as other blocks may use the same.
void hoist(const Tokens& tokens, std::size_t at, std::size_t block, std::size_t anchor,
           Edits& edits) {
  const auto spelling = [&](std::size_t i) {
    return edits.contains(i) ? edits[i] : std::string(tokens[i].text);
  };
  while (tokens.peek(at - 1).is_any({"volatile", "const"})) --at;
  const std::size_t block_end = tokens.closing(block);
  std::size_t end = at;
  for (; end < block_end && tokens[end] != ";"; end = tokens.closing(end) + 1) {
    if (!tokens[end].is_word() || !tokens.peek(end + 1).is_any({"[", ",", ";"})) continue;
    for (std::size_t i = end; i < block_end; ++i) {
      if (tokens[i] == tokens[end].text && !tokens[i - 1].is_any({".", "->"}))
        edits[i] = text(tokens[i].text, "_", end);
    }
  }
  std::string moved = spelling(anchor);
  for (std::size_t i = at; i < std::min(end, block_end); ++i) {
    moved += " " + spelling(i);
    edits[i] = "";
  }
  edits[anchor] = moved + ";";
}

Edits hoisted_local_arrays(const Tokens& tokens) {
  Edits edits;
  std::vector<std::size_t> blocks;
  std::size_t anchor = 0;  // The end of the function's last whole statement.
  int brackets = 0;
  bool directive = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.starts_line) directive = token == "#";
    if (directive) continue;
    brackets += token == "(" ? 1 : token == ")" ? -1 : 0;
    if (token == "{") blocks.push_back(i);
    if (token == "}" && !blocks.empty()) blocks.pop_back();
    if (blocks.size() == 1 && brackets == 0 && token.is_any({"{", ";", "}"}) &&
        !tokens.peek(i + 1).is_any({"else", "while", ","}))
      anchor = i;
    if (blocks.size() > 1 && declares_local_storage(tokens, i))
      hoist(tokens, i, blocks.back(), anchor, edits);
  }
  return edits;
}

// Sends calls of sign() to the overloads below, unless the source has a sign of its own.
bool redirect_sign(const Tokens& tokens, Edits& edits) {
  Edits calls;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != "sign" || tokens.peek(i + 1) != "(") continue;
    const Token& before = tokens.peek(i - 1);
    if (before == "define" || (before.is_word() && tokens.peek(tokens.closing(i + 1) + 1) == "{"))
      return false;
    calls[i] = "fusemat_sign";
  }
  edits.insert(calls.begin(), calls.end());
  return !calls.empty();
}

constexpr const char* enable_double = R"(#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
)";

constexpr const char* sign_overloads = R"(
#define FUSEMAT_SIGN(T, value) static T __attribute__((overloadable)) fusemat_sign(T x) { return value; }
#define FUSEMAT_WHOLE(T) FUSEMAT_SIGN(T, (x > 0) - (x < 0))
#define FUSEMAT_REAL(T) FUSEMAT_SIGN(T, sign(x))
#define FUSEMAT_REALS(T) FUSEMAT_REAL(T) FUSEMAT_REAL(T##2) FUSEMAT_REAL(T##3) FUSEMAT_REAL(T##4) FUSEMAT_REAL(T##8) FUSEMAT_REAL(T##16)
FUSEMAT_WHOLE(int) FUSEMAT_WHOLE(uint) FUSEMAT_WHOLE(long) FUSEMAT_WHOLE(ulong) FUSEMAT_REALS(float)
#ifdef cl_khr_fp64
FUSEMAT_REALS(double)
#endif
)";

}  // namespace

KernelSource opencl_as_cuda(const std::string& source, const Tokens& program,
                            const Signature& signature) {
  for (const Token& token : program) {
    if (const char* feature = token.is_word() ? missing_feature(token) : nullptr) {
      fail(compile_error, "line ", token.line, ": OpenCL's ", feature, " (`", token.text,
           "`) are not supported on a CUDA card; use CUDA C++, or the host card");
    }
  }
  const Tokens tokens = tokenize(source);
  // In a namespace, the user's names hide CUDA's.
  return {text("#include \"fusemat/user/opencl.h\"\nnamespace opencl::user {\n",
               edited(source, tokens, cuda_spellings(tokens)), "\n}\n#line 1 \"fusemat\"\n",
               entry_for(signature)),
          "fusemat_entry"};
}

std::string opencl_as_standard(const std::string& source) {
  const Tokens tokens = tokenize(source);
  Edits edits = hoisted_local_arrays(tokens);
  const bool uses_sign = redirect_sign(tokens, edits);
  return text(enable_double, uses_sign ? sign_overloads : "", edited(source, tokens, edits));
}

}  // namespace fusemat::kernels
