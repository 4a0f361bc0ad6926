#pragma once

#include <map>
#include <string>

#include "base/lists.hpp"
#include "sys/path.hpp"

namespace wheelsmith::repair {

/// What installed a file on the build machine. All of it may be empty.
struct Package {
  std::string name;
  std::string version;
  std::string kind;     ///< As in a package URL: "pypi", "conda", "deb/debian".
  std::string license;  ///< As the package words it.
  Paths license_files;
};

/// Asks pip's, conda's, dpkg's and rpm's records.
class Packages {
 public:
  Package owner_of(const fs::path& library);

 private:
  struct Listing {
    fs::path file;
    std::string libraries;  ///< Only its lines that name one.
  };

  /// The first file that a pattern leads to from a folder, and that has one of the texts; or empty.
  fs::path listing_with(const fs::path& folder, const std::string& pattern, const Strings& texts);

  std::map<fs::path, std::vector<Listing>> listings_;
  std::map<fs::path, Package> conda_packages_;
};

}  // namespace wheelsmith::repair
