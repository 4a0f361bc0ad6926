#pragma once

#include "toolchain/python.hpp"
#include "toolchain/version_choice.hpp"

namespace wheelsmith::toolchain {

/// The wheels that pip finds for one Python and platform, which need not be this machine's. Versions are
/// listed afresh in each run, and wheels are kept in the cache. Throws Error if an index cannot be reached.
class PipCatalogue : public Catalogue {
 public:
  PipCatalogue(Provisioner provisioner, pep::Python python, const Strings& platforms, unsigned jobs);

  std::map<std::string, std::vector<pep::Version>> versions_of(const Strings& projects) override;
  std::map<std::string, std::vector<pep::Requirement>> requirements_of(const Releases& releases) override;
  /// For a release whose requirements have been asked for.
  const fs::path& wheel_of(const std::string& project, const pep::Version& version) const;

 private:
  struct Download {
    fs::path wheel;
    std::vector<pep::Requirement> requirements;
  };

  /// The package that selects the parts of AMD's SDK is only a source distribution, and is the one that is
  /// built.
  bool is_built_here(const std::string& project) const;
  sys::Command pip(const std::string& project, Strings arguments) const;
  std::vector<pep::Version> list(const std::string& project) const;
  Download download(const std::string& pin) const;

  Provisioner provisioner_;
  Interpreter runner_;
  Strings target_options_;
  unsigned jobs_;
  std::map<std::string, std::vector<pep::Version>> versions_;
  std::map<std::string, Download> downloads_;
};

}  // namespace wheelsmith::toolchain
