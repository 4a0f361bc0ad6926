#pragma once

#include "testing/hardware.hpp"
#include "testing/request.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::testing {

/// The wheel under test, and the conditions that it is tested in.
struct Candidate {
  /// Throws Rejected if the wheel is damaged, and Error if it cannot run on this machine.
  Candidate(const Request& asked, const toolchain::Provisioner& supplier);

  const Request& request;
  const toolchain::Provisioner& provisioner;
  wheel::Facts facts;
  /// Of its wheel of shared libraries, if it was split and that is among `request.with`.
  std::optional<wheel::Facts> libraries;
  /// The oldest system that its tags promise. Without a promise, its libc is Any.
  policy::LinuxTag platform;
  pep::Python python;
  std::vector<Gpu> gpus;  ///< Those that the tests can reach.
  /// Whether one of those can run its code.
  bool has_gpu = false;
  /// With such a GPU, its targets are narrowed to the ones at hand.
  recipe::ConditionContext condition_context;

  /// Sets `gpus` and what follows from them. Returns why any of them cannot run the wheel.
  Strings take_gpus(std::vector<Gpu> reachable);
  /// Its own members, and those of `libraries`.
  std::vector<const wheel::Member*> members() const;
  const policy::Policy& policy() const { return provisioner.policy(); }
  /// Whether its local version says that it is for the CPU. A wheel that merely shows no GPU code may compile
  /// it at run time.
  bool is_for_cpu_alone() const;
  bool is_foreign() const { return platform.machine != sys::host_machine(); }
};

/// The oldest manylinux among a wheel's tags; empty if there is none.
policy::LibcVersion oldest_glibc_of(const pep::WheelName& name, const policy::Platforms& platforms);

}  // namespace wheelsmith::testing
