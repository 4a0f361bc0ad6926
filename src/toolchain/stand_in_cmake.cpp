#include "toolchain/stand_in_cmake.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace wheelsmith::toolchain {
namespace {

constexpr std::string_view import_prefix = "${_IMPORT_PREFIX}";

bool is_absent_from(const fs::path& prefix, std::string_view path) {
  return path.starts_with(import_prefix) && !fs::exists(replace_all(path, import_prefix, prefix.native()));
}

std::string relocated_folders(std::string_view list, const fs::path& prefix) {
  Strings folders;
  for (std::string folder : split(list, ';')) {
    if (folder.starts_with("/usr/")) folder.replace(0, 4, import_prefix);
    if (!is_absent_from(prefix, folder)) folders.push_back(folder);
  }
  return join(folders, ";");
}

}  // namespace

std::string relocated_cmake_file(std::string_view text, const fs::path& prefix) {
  std::string result;
  for (const std::string_view line : lines(text)) {
    const auto [start, rest] = split_once(line, "\"");
    const auto [quoted, end] = split_once(rest, "\"");
    // Without this check, a target whose file is absent fails only the projects that link to it.
    if (start.starts_with("list(APPEND _cmake_import_check_files_for_") && is_absent_from(prefix, quoted))
      continue;
    if (trim(start) == "INTERFACE_INCLUDE_DIRECTORIES" && !quoted.empty()) {
      result += fmt("{}\"{}\"{}\n", start, relocated_folders(quoted, prefix), end);
    } else {
      result += fmt("{}\n", line);
    }
  }
  return result;
}

}  // namespace wheelsmith::toolchain
