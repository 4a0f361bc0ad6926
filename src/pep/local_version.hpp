#pragma once

#include <string>

#include "pep/version.hpp"

namespace wheelsmith::pep {

/// Returns {12, 8} for a project or a local version that has "cu128" or "cuda128" in it, or nothing.
std::vector<std::uint64_t> cuda_version_in(std::string_view text);

/// The part of a version after the plus sign, where GPU projects say what a wheel was built with and for:
/// "cu130", "rocm7.14.0a20260602", "gfx942.gfx950", "cu130.sm90torch2.12". Only this type reads one.
class LocalVersion {
 public:
  struct Toolkit {
    enum class Vendor : std::uint8_t { None, Cuda, Rocm };
    Vendor vendor = Vendor::None;
    std::string version;  ///< "13.0" or "13".
  };

  /// Takes the text as it is, so that a channel's name or a nightly's pattern can be edited in the same way.
  explicit LocalVersion(std::string text = "") : text_(std::move(text)) {}
  explicit LocalVersion(const Version& version);
  /// Returns the normalised spelling, which is empty if the text is no local version.
  static LocalVersion parse(std::string_view text);
  /// Returns "sm80.sm90" for the --arch value "sm_80+sm_90".
  static LocalVersion of_targets(const std::string& arch);

  bool empty() const { return text_.empty(); }
  const std::string& text() const { return text_; }
  /// Returns the pieces between the dots, each of which may name a GPU.
  Strings parts() const;

  /// Returns the toolkit that it starts with.
  Toolkit toolkit() const;
  /// Returns the CUDA that it names anywhere, as in "torch2.5cu124".
  std::vector<std::uint64_t> cuda_version() const { return cuda_version_in(text_); }
  /// Whether it starts with a toolkit or an AMD target.
  bool promises_a_gpu() const;
  /// Returns "2.12" for the package "torch" in "cu130torch2.12", or nothing.
  std::string release_of(const std::string& package) const;
  /// Whether it names nothing but releases of these packages, as "torch2.12" does.
  bool names_only(const Strings& packages) const { return start_of_releases(packages) == 0; }

  /// Returns what stays the same on every night: "rocm7.14" for "rocm7.14.0a20260602".
  std::string channel() const;
  /// Returns what stays the same when toolkits and packages move on: "cu.sm90torch" for
  /// "cu130.sm90torch2.12".
  std::string without_releases() const;
  /// Returns "cu130.sm90torch2.12" for "cu130torch2.12", and "gfx950" for "gfx942.gfx950". The targets go
  /// before the releases of `packages`.
  LocalVersion with_targets(const std::string& arch, const Strings& packages) const;

  bool operator==(const LocalVersion&) const = default;

 private:
  size_t start_of_release(const std::string& package) const;
  size_t start_of_releases(const Strings& packages) const;

  std::string text_;
};

}  // namespace wheelsmith::pep
