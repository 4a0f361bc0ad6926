#pragma once

#include "audit/audit.hpp"
#include "pipeline/cell_setup.hpp"

namespace wheelsmith::pipeline {

/// The environments in which a build's wheel is audited: the dependencies that the tests of its cells will
/// install, and those that it was built with where they differ.
class AuditEnvironments {
 public:
  AuditEnvironments(const CellSetup& setup, const Shared& shared);

  /// The wheels of --with that are in every environment.
  const Paths& common_wheels() const { return common_wheels_; }
  /// It changes with the releases that the wheel is audited against.
  std::string fingerprint() const;
  /// None is fetched for a wheel whose binaries link to no other wheel. One that cannot be fetched has only
  /// the wheels of --with, and says why.
  std::vector<audit::Environment> fetch(const audit::Subject& wheel, const Strings& build_packages) const;

 private:
  /// Returns a requirement of that release's file in --with, or else `pin`.
  std::string given_or(const std::string& pin, const recipe::Against& against,
                       const std::string& series) const;
  Paths given_wheels(const recipe::AgainstList& releases) const;
  Strings tested_with(const audit::Subject& wheel, const recipe::AgainstList& releases) const;
  Strings built_with(const Strings& build_packages, Paths at_hand) const;

  const recipe::Cell* cell_;
  const toolchain::Interpreter* python_;
  const Shared* shared_;
  Paths common_wheels_;
  /// Only a wheel on a stable ABI has several.
  std::vector<recipe::AgainstList> releases_;
};

}  // namespace wheelsmith::pipeline
