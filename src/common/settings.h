// Named switches for paths that are normally chosen by size, so that tests can reach each of them
// on small input. They are not part of the public interface.
#pragma once

#include <string_view>

namespace fusemat {

enum class Path { automatic, always, never };

Path path_setting(std::string_view name);
void set_path(std::string_view name, Path setting);

// Whether to take the named path, given whether it is expected to pay. A path's own guards on
// accuracy apply either way.
inline bool take_path(std::string_view name, bool pays) {
  const Path setting = path_setting(name);
  return setting == Path::automatic ? pays : setting == Path::always;
}

}  // namespace fusemat
