#include "toolchain/pip_settings.hpp"

#include "base/format.hpp"
#include "base/ini.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/host.hpp"
#include "sys/url.hpp"

namespace wheelsmith::toolchain {
namespace {

/// Where pip looks on Linux, but for the Python's own prefix.
Paths configuration_files() {
  const fs::path named = sys::variable("PIP_CONFIG_FILE");
  if (named == "/dev/null") return {};
  const auto variable_or = [](const char* name, const std::string& fallback) {
    return sys::variable(name).empty() ? fallback : sys::variable(name);
  };
  const fs::path home = sys::variable("HOME");
  Paths files = mapped(split(variable_or("XDG_CONFIG_DIRS", "/etc/xdg"), ':'),
                       [](const fs::path& folder) { return folder / "pip/pip.conf"; });
  append(files, Paths{"/etc/pip.conf", home / ".pip/pip.conf",
                      fs::path(variable_or("XDG_CONFIG_HOME", home / ".config")) / "pip/pip.conf", named});
  std::erase_if(files, [](const fs::path& file) { return !sys::is_file(file); });
  return files;
}

void add_setting(std::string_view name, std::string_view value, Strings& parts) {
  const std::string option = replace_all(lower(name), "_", "-");
  const bool names_files = contains(words("constraint build-constraint"), option);
  if (!names_files &&
      !contains(
          words("index-url extra-index-url no-index find-links pre no-binary only-binary prefer-binary"),
          option))
    return;
  for (const std::string& word : words(value)) {
    parts.push_back(fmt("{}={}", option, sys::url_for_display(word)));
    if (names_files && sys::is_file(word)) parts.push_back(sys::sha256_of_file(word));
  }
}

}  // namespace

std::string pip_index_settings() {
  Strings parts;
  for (const fs::path& file : configuration_files()) {
    const Value sections = parse_ini(sys::read_file(file), file);
    for (const Field& section : sections.fields()) {
      for (const auto& [name, value] : section.value.fields()) add_setting(name, value.text(), parts);
    }
  }
  for (const auto& [name, value] : sys::host_environment()) {
    if (name.starts_with("PIP_")) add_setting(name.substr(4), value, parts);
  }
  return parts.empty() ? "" : sys::fingerprint(parts);
}

}  // namespace wheelsmith::toolchain
