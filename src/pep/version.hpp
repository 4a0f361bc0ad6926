#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/lists.hpp"

namespace wheelsmith::pep {

/// A PEP 440 version.
struct Version {
  enum class Phase : std::uint8_t { Alpha, Beta, Candidate };

  std::uint64_t epoch = 0;
  std::vector<std::uint64_t> release;
  std::optional<std::pair<Phase, std::uint64_t>> pre;
  std::optional<std::uint64_t> post;
  std::optional<std::uint64_t> dev;
  Strings local;

  /// Takes every spelling that the PEP allows; empty for anything else.
  static std::optional<Version> parse(std::string_view text);
  /// Also takes a git tag with a prefix, such as "release/2.1" or "frame-v2.1".
  static std::optional<Version> in_tag(std::string_view tag);

  /// The normalised spelling.
  std::string text() const;
  bool is_prerelease() const { return pre || dev; }
  /// Epoch and release alone: the version that a nightly leads to.
  Version base() const { return {.epoch = epoch, .release = release}; }
  Version without_local() const;
  /// "20260602" if it has a date in its dev or pre-release number, or in its local part; else empty.
  std::string nightly_date() const;

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }
};

}  // namespace wheelsmith::pep
