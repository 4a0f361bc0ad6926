#pragma once

#include <string>
#include <vector>

#include "audit/finding.hpp"
#include "audit/kernel_sources.hpp"
#include "policy/policy.hpp"
#include "recipe/output.hpp"

namespace wheelsmith::store {
struct Manifest;
}

namespace wheelsmith::audit {

struct ExpectedVersion {
  std::string source;  ///< "the git tag"
  Strings versions;    ///< The wheel must have one of these. A commit can have several tags.
};

/// What is expected of one wheel.
struct Expectations {
  std::vector<policy::Arch> archs;
  std::vector<pep::Python> pythons;  ///< The Pythons that its release must cover.
  std::vector<ExpectedVersion> versions;
  /// Whether a build compiled it for `archs`, so that PTX alone does not serve them.
  bool demands_machine_code = false;
  Strings plug_ins;           ///< The globs of repair.plug_ins.
  Strings from_dependencies;  ///< The globs of repair.from_dependencies.
  std::string toolkit;        ///< The toolkit that built it, such as "13.0", if that is known.
  /// Whether `build` made it, and so has compared it with its sources.
  bool is_from_build = false;
  KernelSources sources;  ///< The project's kernel sources, which only a build knows.
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the bases are plain settings.
struct Options : recipe::AuditSettings, Expectations {
  static Options for_cell(const recipe::Cell& cell, const policy::Policy& policy);
  static Options for_output(const recipe::Output& output, const policy::Policy& policy);
  /// Returns the options that `build` recorded in a manifest.
  static Options from_manifest(const store::Manifest& manifest, const policy::Policy& policy);

  /// Throws an Error for a selected, ignored or waived check that does not exist.
  void validate() const;
  /// Whether the host or a dependency is said to have the library.
  bool leaves_out(const std::string& library) const;
  bool runs(std::string_view check) const;
  /// Returns the waiver that covers one item of a finding in one file, or null.
  const recipe::Waiver* waiver_for(std::string_view check, Severity severity, std::string_view path,
                                   std::string_view about) const;
};

}  // namespace wheelsmith::audit
