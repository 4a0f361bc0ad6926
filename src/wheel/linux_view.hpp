#pragma once

#include <optional>
#include <vector>

#include "pep/marker.hpp"
#include "policy/platforms.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// A wheel's tags and binaries, seen by the rules of manylinux and musllinux.
struct LinuxView {
  LinuxView(const Facts& facts, const policy::Platforms& platforms);

  /// Those of the file name's platform tags that are for Linux.
  std::vector<policy::LinuxTag> claimed;
  /// The one that the tags name, if a binary is for it; else that of the first binary; else null.
  const policy::Machine* machine = nullptr;
  /// The host binaries for that machine, by their names in the archive.
  std::vector<elf::Object> binaries;
  /// Empty without such binaries.
  std::optional<policy::Portability> portability;

  /// By the tags, or else by the binaries.
  policy::LinuxTag::Libc libc() const;
  /// Those that its tags and its Requires-Python admit.
  static std::vector<pep::Python> pythons(const Facts& facts);
  /// Those that are the same for everyone who can install the wheel.
  pep::MarkerValues marker_values(const Facts& facts) const;
};

/// Different projects, for one machine and some Python.
bool can_be_installed_together(const pep::WheelName& one, const pep::WheelName& other,
                               const policy::Platforms& platforms);

}  // namespace wheelsmith::wheel
