#include "toolchain/pip_settings.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/ini.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "pep/name.hpp"
#include "pep/requirement.hpp"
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

void add_marks(const Paths& files, Strings& parts) {
  for (const fs::path& file : files) append(parts, Strings{file, sys::change_mark(file)});
}

/// A wheel can be rebuilt in such a folder, and keep its name.
Paths packages_in(const fs::path& folder, bool is_index, const std::string& except_project) {
  Paths files = is_index ? sys::files_under(folder) : sys::list_folder(folder);
  std::erase_if(files, [&](const fs::path& file) {
    const std::string name = file.filename();
    return !matches_any({"*.whl", "*.tar.*", "*.tgz", "*.zip"}, name) ||
           pep::canonical_name(split_once(name, "-").first) == pep::canonical_name(except_project);
  });
  return files;
}

/// The wheel, archive or project folder that a requirement names in place of a version, if any.
Paths files_named_by(const std::string& requirement) {
  const auto parsed = pep::valid_requirements({requirement});
  const fs::path path = sys::path_in_file_url(parsed.empty() ? requirement : parsed.front().url);
  Paths files = sys::is_file(path) || sys::is_folder(path) ? sys::files_under(path) : Paths();
  // pip writes these when it builds a folder.
  std::erase_if(files, [&](const fs::path& file) {
    return matches_any({".git/*", "build/*", "*.egg-info/*", "*.pyc"},
                       file.lexically_relative(path).native());
  });
  return files;
}

/// Returns each of the user's options and its value. Those that pip heeds most come last.
std::vector<std::pair<std::string, std::string>> all_settings() {
  std::vector<std::pair<std::string, std::string>> settings;
  const auto add = [&](std::string_view name, const std::string& value) {
    settings.emplace_back(replace_all(lower(name), "_", "-"), value);
  };
  for (const fs::path& file : configuration_files()) {
    const Value sections = parse_ini(sys::read_file(file), file);
    for (const Field& section : sections.fields()) {
      for (const auto& [name, value] : section.value.fields()) add(name, value.text());
    }
  }
  for (const auto& [name, value] : sys::host_environment()) {
    if (name.starts_with("PIP_")) add(name.substr(4), value);
  }
  return settings;
}

void add_setting(const std::string& option, std::string_view value, const std::string& project,
                 Strings& parts) {
  const bool names_files = contains(words("constraint build-constraint"), option);
  if (!names_files &&
      !contains(
          words("index-url extra-index-url no-index find-links pre no-binary only-binary prefer-binary"),
          option))
    return;
  for (const std::string& word : words(value)) {
    parts.push_back(fmt("{}={}", option, sys::url_for_display(word)));
    if (names_files && sys::is_file(word)) parts.push_back(sys::sha256_of_file(word));
    const bool is_index = option.ends_with("index-url");
    if (const fs::path folder = sys::path_in_file_url(word);
        (is_index || option == "find-links") && sys::is_folder(folder))
      add_marks(packages_in(folder, is_index, project), parts);
  }
}

}  // namespace

std::string pip_index_settings(const Strings& requirements, const std::string& project) {
  Strings parts;
  for (const std::string& requirement : requirements) add_marks(files_named_by(requirement), parts);
  for (const auto& [option, value] : all_settings()) add_setting(option, value, project, parts);
  return parts.empty() ? "" : sys::fingerprint(parts);
}

std::string pip_setting(std::string_view option) {
  std::string found;
  for (const auto& [name, value] : all_settings()) {
    if (name == option) found = value;
  }
  return found;
}

std::string place_of_uv_indexes() {
  for (const char* name : {"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"}) {
    if (!sys::variable(name).empty()) return name;
  }
  const std::string named = sys::variable("XDG_CONFIG_HOME");
  const fs::path own = named.empty() ? sys::variable("HOME") + "/.config" : named;
  for (const fs::path& file : Paths{sys::variable("UV_CONFIG_FILE"), "uv.toml", "pyproject.toml",
                                    own / "uv/uv.toml", "/etc/uv/uv.toml"}) {
    if (!sys::is_file(file)) continue;
    const Value document = parse_toml(sys::read_file(file), file);
    const Value& settings = file == "pyproject.toml" ? document["tool"]["uv"] : document;
    for (const char* key : {"index", "index-url", "extra-index-url"}) {
      if (!settings[key].is_null() || !settings["pip"][key].is_null()) return file;
    }
  }
  return "";
}

}  // namespace wheelsmith::toolchain
