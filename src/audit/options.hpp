#pragma once

#include <string>
#include <vector>

#include "audit/kernel_sources.hpp"
#include "policy/policy.hpp"
#include "recipe/output.hpp"

namespace wheelsmith::store {
struct Manifest;
}

namespace wheelsmith::audit {

struct ExpectedVersion {
  std::string source;  ///< "the git tag"
  Strings versions;    ///< As written. Any one will do, as a commit can have several tags.
};

/// What is expected of one wheel.
struct Expectations {
  std::vector<policy::Arch> archs;
  std::vector<pep::Python> pythons;  ///< That its release must cover.
  std::vector<ExpectedVersion> versions;
  /// Whether a build compiled it for `archs`, so that PTX alone does not serve them.
  bool demands_machine_code = false;
  Strings plug_ins;     ///< The globs of repair.plug_ins.
  std::string toolkit;  ///< The one that built it, such as "13.0"; may be empty.
  /// Whether `build` made it, and so has compared it with its sources.
  bool is_from_build = false;
  KernelSources sources;  ///< Known only during a build.
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the bases are plain settings.
struct Options : recipe::AuditSettings, Expectations {
  static Options for_cell(const recipe::Cell& cell, const policy::Policy& policy);
  static Options for_output(const recipe::Output& output, const policy::Policy& policy);
  /// As `build` recorded them.
  static Options from_manifest(const store::Manifest& manifest, const policy::Policy& policy);

  /// Throws an Error for a selected, ignored or waived check that does not exist.
  void validate() const;
  bool runs(std::string_view check) const;
  /// Null if no waiver covers that finding.
  const recipe::Waiver* waiver_for(std::string_view check, std::string_view path) const;
};

}  // namespace wheelsmith::audit
