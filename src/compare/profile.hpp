#pragma once

#include <map>
#include <set>

#include "pep/specifier.hpp"
#include "policy/policy.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::compare {

/// The distinct images of each of the project's own libraries. A key is a path without the endings that
/// change from release to release, as in "frame/_C". Loose kernels have the empty key.
using GpuCode = std::map<std::string, std::vector<gpu::Image>>;

/// An index keeps this form, so that the next release is compared without a download.
Value gpu_code_json(const GpuCode& code);
GpuCode gpu_code_in(const Value& json);

/// A wheel's platform, Pythons and GPU code. It is small, and outlives the wheel's facts.
struct Profile {
  std::string file;
  std::uint64_t size = 0;
  wheel::Reading<pep::WheelName> name;
  /// Wheels of one system and machine stand in for each other: "manylinux x86_64", "macosx arm64", "any".
  std::string system;
  std::vector<std::uint64_t> oldest_system;  ///< The version of glibc, musl or macOS in its tags.
  pep::Specifiers requires_python;
  /// For a split wheel, this includes the code of its shared libraries.
  GpuCode gpu_code;
  /// The version of those shared libraries, for as long as their code has not been added.
  std::optional<pep::Version> unread_libraries;
  /// By their dotted names.
  std::set<std::string> extension_modules;
  /// "demo/templates/*.jinja" for each kind of file in each folder, binaries aside.
  std::set<std::string> file_kinds;

  /// Has only what the name tells.
  static Profile of_file_name(const std::string& file, const policy::Platforms& platforms);
  /// `libraries` is the wheel of its shared libraries, or null.
  static Profile of(const wheel::Facts& facts, const wheel::Facts* libraries, const policy::Policy& policy);
  void add_libraries(const GpuCode& code);

  /// By its tags and its Requires-Python.
  bool serves(pep::Python python) const;
  bool shares_a_python_with(const Profile& other) const;
  bool installs_on(const std::string& other_system) const;
};

using Profiles = std::vector<const Profile*>;

/// See Profile::system.
std::string system_of(const pep::WheelName& name, const policy::Platforms& platforms);
/// Whether the project built it, unlike a vendor's library or one that a repair brought in.
bool is_own(const wheel::Member& member, const wheel::Facts& facts, const policy::Policy& policy);
/// "sm_90a", "compute_90" or "gfx942:xnack-".
std::string label_with_features(const gpu::Image& image);
/// Puts sm_90 before sm_90a, and that before sm_100.
bool target_precedes(std::string_view one, std::string_view other);

}  // namespace wheelsmith::compare
