#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/value.hpp"
#include "policy/vendors.hpp"
#include "sys/path.hpp"

namespace wheelsmith::recipe {

/// How users get a vendor's runtime.
enum class RuntimeMode : std::uint8_t { Bundled, Dependency, Host };

/// A file or folder of the build machine that goes into the wheel.
struct ExtraData {
  fs::path from;
  std::string into;
  bool by_target = false;  ///< Files that name only other AMD targets stay out.
};

/// docs/repair.md explains each of these.
struct RepairSettings {
  std::string platform;  ///< The newest acceptable tag.
  std::string folder;    ///< For bundled libraries, in the wheel. Empty for NAME.libs.
  Strings exclude;
  Strings from_dependencies;
  Strings bundle_host;
  Strings library_paths;
  Strings plug_ins;
  Strings keep_names;
  Strings keep_rpath;
  Strings allow_undefined;
  Strings requirements;
  std::vector<ExtraData> data;
  /// By the name of a runtime, or of a vendor for all of its runtimes.
  std::map<std::string, RuntimeMode> runtimes;
  /// The runtimes that users get anyway, with another that is a dependency.
  Strings brought_along;
  bool strip = false;
  bool clear_executable_stack = false;
  bool hide_libstdcxx = false;
  bool fold_copies = false;
  bool edit_vendor_libraries = false;

  /// From a [repair] table, in a recipe or a manifest. The platform is left as it is written there.
  static RepairSettings read(const Value& table, const policy::Vendors& vendors);
  /// Adds to `runtimes`, over what is there. Refuses an unknown name or mode.
  void choose_runtimes(const Value& table, const policy::Vendors& vendors);
  /// Makes the paths start from the source tree.
  void start_paths_from(const fs::path& tree);

  /// Empty if nothing was chosen, or for null.
  std::optional<RuntimeMode> mode_of(const policy::Runtime* runtime) const;
  /// Globs of the libraries that users are to provide.
  Strings left_to_users(const policy::Vendors& vendors) const;
};

}  // namespace wheelsmith::recipe
