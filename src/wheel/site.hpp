#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "elf/loader.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// Returns a member's path in an imaginary environment. No real path starts like the result.
std::string installed_path(std::string_view member);
bool is_installed_path(std::string_view path);
/// Whether a top-level name is that of a wheel's data folder, such as "demo-1.0.data".
bool is_data_folder(std::string_view name);
/// Whether a search path entry of an installed file leads to a folder of the same environment.
bool stays_installed(std::string_view entry, std::string_view file);
/// Whether a member is installed in site-packages. The way there from any other folder depends on the
/// installer.
bool lands_in_site_packages(std::string_view member);
/// Returns an installed path for display, relative to site-packages if it lies in there.
std::string shown_path(std::string_view path);
/// Returns the RPATH entry that leads from an installed file to an installed folder.
std::string origin_entry(std::string_view file, std::string_view folder);

/// The host binaries of some wheels, as the loader would see them once installed.
class Site {
 public:
  /// The facts must outlive the site.
  void install(const Facts& facts);

  const std::vector<elf::Object>& objects() const { return objects_; }
  /// Returns the binary at an installed path, as elf::Search needs it.
  std::optional<elf::Object> open(const std::string& path) const;
  /// Returns the nearest file, in any folder, that the loader would accept as that dependency of `needer`.
  std::optional<elf::Object> find_by_name(const std::string& name, const elf::Object& needer) const;
  const Member& member_at(const std::string& path) const { return *members_.at(path).member; }
  const Facts& wheel_at(const std::string& path) const { return *members_.at(path).wheel; }

 private:
  struct Origin {
    const Facts* wheel;
    const Member* member;
  };

  std::vector<elf::Object> objects_;
  std::map<std::string, Origin> members_;
  std::multimap<std::string, elf::Object> by_name_;
};

/// Returns the name by which Python would import a member, such as "a.b" for a/b/__init__.py, or nothing.
std::string module_name(std::string_view member);
/// Whether it exports the entry point of any extension module.
bool has_init_function(const elf::Summary& binary);
/// Whether a member has a suffix that only extension modules have, on any system.
bool is_extension_module(std::string_view member);

}  // namespace wheelsmith::wheel
