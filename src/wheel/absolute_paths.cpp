#include "wheel/absolute_paths.hpp"

#include <set>

#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::wheel {
namespace {

bool is_exported_by_pkg_config(std::string_view line) {
  const std::string_view key = line.substr(0, line.find_first_of("=:"));
  return line.substr(key.size()).starts_with('=') || key.starts_with("Libs") || key.starts_with("Cflags");
}

bool is_exported_by_cmake(std::string_view line) {
  if (line.contains("INTERFACE_") || line.contains("IMPORTED_")) return true;
  const auto [command, arguments] = split_once(line, "(");
  const std::string variable = upper(split_once(trim(arguments), " ").first);
  return lower(trim(command)) == "set" && !arguments.contains("CACHE") &&
         matches_any({"*_IMPORT_PREFIX", "*_INCLUDE_DIR*", "*_LIBRARY_DIR*", "*_LIBRARIES", "*_LIBRARY"},
                     variable);
}

}  // namespace

std::string interpreter_in(std::string_view start) {
  if (!start.starts_with("#!")) return "";
  const Strings parts = words(split_once(start.substr(2), "\n").first);
  if (parts.empty() || !parts[0].starts_with('/')) return "";
  return parts.size() > 1 && base_name(parts[0]) == "env" && parts[1].starts_with('/') ? parts[1] : parts[0];
}

bool is_build_description(std::string_view member) {
  return member.ends_with(".pc") ||
         (member.ends_with(".cmake") &&
          matches_any({"*config.cmake", "*targets*.cmake", "*export*.cmake"}, lower(base_name(member))));
}

Strings exported_paths_in(std::string_view text, std::string_view member) {
  std::set<std::string> paths;
  for (const std::string_view whole : lines(text)) {
    std::string line(trim(split_once(whole, "#").first));
    if (!(member.ends_with(".pc") ? is_exported_by_pkg_config(line) : is_exported_by_cmake(line))) continue;
    // A colon parts a generator expression from its value, but it also starts an address.
    line = replace_all(line, "://", "");
    std::ranges::replace_if(line, [](char c) { return std::string_view("\";=:,").contains(c); }, ' ');
    for (std::string& word : words(line)) {
      if (word.starts_with("-I") || word.starts_with("-L")) word.erase(0, 2);
      word.erase(word.find_last_not_of(")>") + 1);
      // Among a compiler's options, one slash starts a flag of MSVC's, such as /EHsc.
      const bool is_flag = line.contains("_OPTIONS") && word.rfind('/') == 0;
      if (word.size() > 1 && word[0] == '/' && !is_flag) paths.insert(word);
    }
  }
  return {paths.begin(), paths.end()};
}

}  // namespace wheelsmith::wheel
