#include "repair/packages.hpp"

#include <algorithm>

#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "pep/headers.hpp"
#include "pep/name.hpp"
#include "sys/folder.hpp"
#include "sys/process.hpp"

namespace wheelsmith::repair {
namespace {

std::string lines_with_libraries(const fs::path& file) {
  const std::string text = sys::read_file(file);
  std::string kept = "\n";
  for (const std::string_view line : lines(text)) {
    if (line.contains(".so")) kept.append(line).push_back('\n');
  }
  return kept;
}

std::string distribution(const fs::path& root) {
  const fs::path file = root / "etc/os-release";
  const std::string text = sys::is_file(file) ? "\n" + sys::read_file(file) : "";
  const std::string id = replace_all(split_once(split_once(text, "\nID=").second, "\n").first, "\"", "");
  return id.empty() ? "linux" : id;
}

Package python_package(const fs::path& dist_info) {
  const pep::Headers metadata(sys::read_file(dist_info / "METADATA"));
  Package package = {.name = pep::canonical_name(metadata.first("Name").value_or("")),
                     .version = metadata.first("Version").value_or(""),
                     .kind = "pypi",
                     .license = metadata.first("License-Expression").value_or("")};
  for (const fs::path& file : sys::files_under(dist_info)) {
    if (matches_any({"licen[cs]e*", "copying*", "notice*"},
                    lower(file.lexically_relative(dist_info).native())))
      package.license_files.push_back(file);
  }
  return package;
}

Package conda_package(const fs::path& prefix, const fs::path& record) {
  const Value facts = parse_json(sys::read_file(record), record);
  Package package = {.name = facts["name"].text(),
                     .version = facts["version"].text(),
                     .kind = "conda",
                     .license = facts["license"].text()};
  if (const fs::path unpacked = facts["extracted_package_dir"].text(); !unpacked.empty())
    package.license_files = sys::files_under(unpacked / "info/licenses");
  if (package.license_files.empty())
    package.license_files = sys::files_under(prefix / "share/licenses" / package.name);
  return package;
}

Package debian_package(const fs::path& root, const fs::path& list) {
  const std::string name(split_once(list.stem().native(), ":").first);
  const std::string status = "\n" + sys::read_file(root / "var/lib/dpkg/status");
  const pep::Headers entry(split_once(status, fmt("\nPackage: {}\n", name)).second);
  return {.name = name,
          .version = entry.first("Version").value_or(""),
          .kind = "deb/" + distribution(root),
          .license_files = sys::files_under(root / "usr/share/doc" / name / "copyright")};
}

Package rpm_package(const fs::path& library) {
  if (!sys::find_program("rpm")) return {};
  const sys::Outcome owner =
      sys::run({.argv = {"rpm", "--query", "--queryformat", R"(%{NAME}\n%{VERSION}-%{RELEASE}\n%{LICENSE}\n)",
                         "--file", library}});
  const Strings answers = split(trim(owner.standard_output), '\n');
  if (!owner.ok() || answers.size() != 3) return {};
  Package package = {
      .name = answers[0], .version = answers[1], .kind = "rpm/" + distribution("/"), .license = answers[2]};
  const sys::Outcome files = sys::run({.argv = {"rpm", "--query", "--licensefiles", "--file", library}});
  for (const std::string_view file : lines(files.standard_output)) {
    if (file.starts_with('/') && sys::is_file(file)) package.license_files.emplace_back(file);
  }
  return package;
}

}  // namespace

fs::path Packages::listing_with(const fs::path& folder, const std::string& pattern, const Strings& texts) {
  const auto [known, is_new] = listings_.try_emplace(folder / pattern);
  for (const fs::path& file : is_new ? sys::find_paths(folder, pattern) : Paths())
    known->second.push_back({.file = file, .libraries = lines_with_libraries(file)});
  for (const auto& [file, libraries] : known->second) {
    if (std::ranges::any_of(texts, [&](const std::string& text) { return libraries.contains(text); }))
      return file;
  }
  return {};
}

Package Packages::owner_of(const fs::path& library) {
  for (fs::path folder = library; folder.has_relative_path();) {
    folder = folder.parent_path();
    const std::string inner = library.lexically_relative(folder);
    if (const fs::path record = listing_with(folder, "*.dist-info/RECORD", {"\n" + inner + ","});
        !record.empty())
      return python_package(record.parent_path());
    if (const fs::path record = listing_with(folder, "conda-meta/*.json", {'"' + inner + '"'});
        !record.empty()) {
      if (!conda_packages_.contains(record)) conda_packages_[record] = conda_package(folder, record);
      return conda_packages_.at(record);
    }
    if (!inner.starts_with("usr/") && !inner.starts_with("lib") && !inner.starts_with("opt/")) continue;
    // Where /lib is a link to /usr/lib, a package may name either.
    const Strings spellings = {"\n/" + inner + "\n", "\n" + inner.substr(3) + "\n"};
    if (const fs::path list = listing_with(folder, "var/lib/dpkg/info/*.list", spellings); !list.empty())
      return debian_package(folder, list);
  }
  return rpm_package(library);
}

}  // namespace wheelsmith::repair
