#pragma once

// Debian's packages come through apt, from the mirror that this system uses. Nothing is installed.

#include "toolchain/provisioner.hpp"

namespace wheelsmith::toolchain {

struct DebianPackage {
  std::string name;
  std::string version;
  std::string file;  ///< From the top of the mirror.
  std::string sha256;
  Strings depends;  ///< Only their names.

  /// "7.2.4" for "1:7.2.4+dfsg-1~exp1".
  std::string upstream_version() const;
};
using DebianPackages = std::vector<DebianPackage>;

/// Fetches a path of the mirror through apt, which knows the user's proxies and logins.
void download_from_debian(const std::string& path, sys::File& into);

/// The packages of a suite whose names match a glob. Throws Error if apt cannot list the suite.
DebianPackages list_debian_suite(const std::string& suite, const Strings& names,
                                 const Provisioner& provisioner);

/// The packages that a lock or the cache holds for a request, or else those that `choose` gives. They are
/// recorded for the next lock. `what` describes them, for when --offline forbids choosing.
DebianPackages pinned_or_chosen(const std::string& request, const std::string& what,
                                const std::function<DebianPackages()>& choose,
                                const Provisioner& provisioner);

/// Unpacks into a folder, with the records of dpkg from which repair learns each file's package and licence.
void unpack_debian_packages(const DebianPackages& packages, const fs::path& root,
                            const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
