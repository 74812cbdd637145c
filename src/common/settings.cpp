#include "common/settings.h"

#include <map>
#include <string>

namespace fusemat {
namespace {

std::map<std::string, Path, std::less<>> forced_paths;

}  // namespace

Path path_setting(std::string_view name) {
  const auto found = forced_paths.find(name);
  return found == forced_paths.end() ? Path::automatic : found->second;
}

void set_path(std::string_view name, Path setting) {
  if (setting == Path::automatic) {
    forced_paths.erase(std::string(name));
  } else {
    forced_paths[std::string(name)] = setting;
  }
}

}  // namespace fusemat
