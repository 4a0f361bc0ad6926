#pragma once

#include <map>
#include <string>
#include <vector>

#include "pep/requirement.hpp"

// pip cannot resolve to the lowest versions, and it judges markers by the machine that it runs on. So the
// versions are chosen here, and pip only lists and fetches them.
namespace wheelsmith::toolchain {

enum class VersionEnd : std::uint8_t { Lowest, Highest };

/// What an index offers. Each call may ask about several projects, so that they can be fetched together.
class Catalogue {
 public:
  using Releases = std::map<std::string, pep::Version>;

  virtual ~Catalogue() = default;
  /// The versions of each project that have a suitable wheel.
  virtual std::map<std::string, std::vector<pep::Version>> versions_of(const Strings& projects) = 0;
  /// Each release's Requires-Dist.
  virtual std::map<std::string, std::vector<pep::Requirement>> requirements_of(const Releases& releases) = 0;
};

struct VersionChoice {
  Catalogue::Releases releases;
  /// By project, why no version was chosen.
  std::map<std::string, std::string> unresolved;
};

/// One version of each project that the requirements lead to, as near to that end as they allow together.
/// `settled` projects keep their versions, and `given` ones are not looked for.
VersionChoice choose_versions(const std::vector<pep::Requirement>& requirements, VersionEnd end,
                              const pep::MarkerValues& markers, Catalogue& catalogue,
                              const Catalogue::Releases& settled = {}, const Strings& given = {});

}  // namespace wheelsmith::toolchain
