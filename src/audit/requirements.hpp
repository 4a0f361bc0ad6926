#pragma once

#include "audit/subject.hpp"

// Which packages, in which versions, a wheel's requirements bring.
namespace wheelsmith::audit {

/// Fills in `all_requirements`, `required` and `required_with_extras`.
void follow_requirements(Subject& wheel);

bool needs_an_extra(const pep::Requirement& requirement);
/// Returns one requirement for each project whose wheel was not given.
std::vector<const pep::Requirement*> uninspected_requirements(const Subject& wheel);
/// Returns the runtime or framework that a requirement names, directly or through an umbrella package, or
/// null.
const policy::Runtime* runtime_named_by(const Subject& wheel, const pep::Requirement& requirement);

/// The releases of one package that can be installed with a wheel.
class AdmittedReleases {
 public:
  /// The requirements of extras count only if there are no others.
  AdmittedReleases(const Subject& wheel, const std::function<bool(const pep::Requirement&)>& is_of_package);
  AdmittedReleases(const Subject& wheel, const std::string& project);

  bool is_required() const { return !requirements_.empty() && !needs_an_extra(requirements_.front()); }
  bool is_named() const { return !requirements_.empty(); }
  /// Returns sorted examples that show each end of the range, and each minor release within it.
  std::vector<pep::Version> samples() const;
  /// Returns the requirements without their markers, as in "torch>=2.9".
  std::string text() const;

 private:
  bool admits(const pep::Version& version) const;

  std::vector<pep::Requirement> requirements_;
  pep::MarkerValues marker_values_;
};

/// Returns the CUDA version that a wheel's local version names, or else the one that its project's name does.
std::vector<std::uint64_t> cuda_version_of(const pep::WheelName& name);

}  // namespace wheelsmith::audit
