// What a kernel takes and how it uses the launch, read from its source.
#pragma once

#include <optional>
#include <string>

#include "backend/user_kernel.h"
#include "kernels/tokens.h"

namespace fusemat::kernels {

enum class Language { cuda, opencl };

struct NumberType {
  enum class Kind { unknown, boolean, signed_integer, unsigned_integer, real };

  Kind kind = Kind::unknown;
  int bytes = 0;
  int width = 1;  // 4 for float4.

  std::string name() const;  // As both languages spell one element.
  // What a card stores that has this type's elements.
  std::optional<DType> stored_as() const;
};

struct Parameter {
  std::string name;
  KernelArgument::Kind kind;
  NumberType type;
};

// What a kernel, or a function that it calls, depends on.
struct Usage {
  int dimensions = 1;
  bool groups = false;  // Its work items can tell how they are grouped.
  bool sizes = false;   // It asks OpenCL for the launch's extents.
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  Usage usage;
  std::optional<Extents> required_local;
};

// Throws if the source has no kernel.
Language language_of(const Tokens& source);

// `program` has been preprocessed. `name` may have template arguments, and is empty for the only
// kernel there is.
Signature read_signature(const Tokens& program, Language language, const std::string& name);

}  // namespace fusemat::kernels
