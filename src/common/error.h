// The one exception type. R turns its kind into the condition class "fusemat_<kind>_error".
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace fusemat {

class Error : public std::runtime_error {
 public:
  static constexpr const char* argument = "argument";
  static constexpr const char* shape = "shape";
  static constexpr const char* type = "type";
  static constexpr const char* index = "index";
  static constexpr const char* card = "card";
  static constexpr const char* memory = "memory";
  static constexpr const char* fork = "fork";
  static constexpr const char* device = "device";

  Error(const char* kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  const char* kind() const { return kind_; }

 private:
  const char* kind_;
};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void fail(const char* kind, const Parts&... parts) {
  throw Error(kind, text(parts...));
}

}  // namespace fusemat
