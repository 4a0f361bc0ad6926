#pragma once

#include <memory>
#include <string>

#include "policy/policy.hpp"
#include "recipe/indexes.hpp"
#include "store/fetcher.hpp"
#include "sys/process.hpp"
#include "toolchain/pins.hpp"

namespace wheelsmith::toolchain {

/// Something that a build used, for the summary and the manifest.
struct Tool {
  std::string name;
  std::string version;
  std::string origin;  ///< "system", "conda-forge", "Debian", "wheel" or "archive".
  fs::path path;
  /// The user's own that were found first but did not fit, each with the reason.
  Strings passed_over;
  /// For one that can change in place: changes when its files do.
  std::string contents;
  /// What wheelsmith 0.2 took for its version, and so wrote into locks; empty if that is the same.
  std::string version_in_old_locks;

  std::string text() const;
};

/// Gets packages into the cache, changing nothing else on the system.
class Provisioner {
 public:
  Provisioner(store::Fetcher fetcher, const policy::Policy& policy);

  const store::Fetcher& fetcher() const { return fetcher_; }
  const policy::Policy& policy() const { return *policy_; }
  /// Whatever gets packages obeys these, and adds to them what it gets.
  Pins& conda_pins() const { return *conda_pins_; }
  Pins& debian_pins() const { return *debian_pins_; }
  /// Where pip looks, besides what the user's settings say.
  const recipe::Indexes& indexes() const { return indexes_; }
  /// A copy that shares the pins.
  Provisioner with_indexes(recipe::Indexes indexes) const;
  /// A table of configs/toolchains.toml.
  const Value& settings(std::string_view table) const { return settings_.at(table); }

  /// The prefix of a conda-forge environment with these packages, for a machine that need not be this one.
  /// With `glibc`, they are builds that need none newer.
  fs::path conda(const Strings& specs, const std::string& machine = sys::host_machine(),
                 const std::string& glibc = "") const;
  /// One of the [programs], the user's own if there is one.
  Tool program(const std::string& name) const;

 private:
  fs::path conda_environment(const Strings& specs, const std::string& machine,
                             const std::string& glibc) const;

  std::shared_ptr<Pins> conda_pins_ = std::make_shared<Pins>();
  std::shared_ptr<Pins> debian_pins_ = std::make_shared<Pins>();
  store::Fetcher fetcher_;
  const policy::Policy* policy_;
  Value settings_;
  recipe::Indexes indexes_;
};

/// "linux-64", "linux-aarch64".
std::string conda_platform(const std::string& machine);

/// The installed version of a package in a conda prefix. `spec` may carry a version.
std::string conda_version(const fs::path& prefix, std::string_view spec);

/// The first thing in a tool's output that looks like a version, such as "13.0.88"; or empty.
std::string version_in(std::string_view output);

/// "7.14" for "7.14.0a20260602".
std::string series_of(std::string_view version);

/// Puts each value in place of its "{name}", as the settings in toolchains.toml spell it.
std::string filled_in(std::string text, const std::map<std::string, std::string>& values);

/// Runs a tool briefly, in English, to learn about it.
sys::Outcome probe(const Strings& argv);

}  // namespace wheelsmith::toolchain
