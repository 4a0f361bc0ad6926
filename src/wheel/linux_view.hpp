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

  /// The file name's platform tags that are for Linux.
  std::vector<policy::LinuxTag> claimed;
  /// The machine that the tags name, if a binary is for it, and otherwise that of the first binary. It is
  /// null without binaries.
  const policy::Machine* machine = nullptr;
  /// The host binaries for that machine, by their names in the archive.
  std::vector<elf::Object> binaries;
  /// It is empty if there are no such binaries.
  std::optional<policy::Portability> portability;

  /// Returns the C library that the tags name, or else the one that the binaries use.
  policy::LinuxTag::Libc libc() const;
  /// Returns the Pythons that the wheel's tags and its Requires-Python admit.
  static std::vector<pep::Python> pythons(const Facts& facts);
  /// Returns the marker values that are the same for everyone who can install the wheel.
  pep::MarkerValues marker_values(const Facts& facts) const;
};

/// Whether two wheels are of different projects, and share a machine and a Python.
bool can_be_installed_together(const pep::WheelName& one, const pep::WheelName& other,
                               const policy::Platforms& platforms);

}  // namespace wheelsmith::wheel
