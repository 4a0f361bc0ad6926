#pragma once

#include "compare/profile.hpp"
#include "store/identity.hpp"

namespace wheelsmith::compare {

/// A wheel on this machine or in an index. Wheels are paired by name, so only those that are compared are
/// opened.
struct Source {
  std::string file;
  store::Identity identity;
  std::string sha256;  ///< As an index lists it; may be empty.
  std::function<sys::File()> open;
  /// What is known of it already. If this is set, `read_profile` goes by it, and does not open the wheel.
  std::optional<Profile> recorded;
  /// Returns the wheels beside it that may hold its shared libraries. It is called only for a split wheel.
  std::function<std::vector<Source>()> list_libraries;

  /// Throws Error if the name is not a wheel's.
  static Source on_disk(const fs::path& wheel, const policy::Platforms& platforms);
  /// Returns the wheel of shared libraries that its profile lacks, if that is at hand.
  std::optional<Source> libraries_for(const Profile& profile, const policy::Platforms& platforms) const;
};

using Sources = std::vector<Source>;

/// A wheel's file with its facts.
struct OpenWheel {
  sys::File file;
  wheel::Facts facts;
};

/// Reads wheels for a comparison. Each function throws Error for a wheel that is not sound enough to go by.
struct Reader {
  const policy::Policy& policy;
  unsigned jobs = 1;
  Progress* progress = nullptr;
  wheel::KnownMembers* known = nullptr;

  OpenWheel open(const Source& wheel) const;
  Profile read_profile(const Source& wheel) const;
};

}  // namespace wheelsmith::compare
