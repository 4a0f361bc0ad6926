#pragma once

#include "repair/retagging.hpp"
#include "repair/wheel_writer.hpp"
#include "store/derivation.hpp"

namespace wheelsmith::repair {

struct DerivedWheel {
  fs::path wheel;
  std::string sha256;
  fs::path parent;
  store::Derivation derivation;
  Strings notes;
};

/// Makes wheels from finished ones, without compiling. Each call throws a Rejected that names the wheel.
class Deriver {
 public:
  /// Gives the finished scratch file its name, for a caller that must write a manifest first.
  using Installer = std::function<void(const sys::File& output, const DerivedWheel& derived)>;

  Deriver(const policy::Policy& policy, store::Cache cache, Progress& progress, OutputSettings settings,
          Installer install)
      : policy_(&policy),
        writer_(std::move(cache), progress, true),
        settings_(std::move(settings)),
        install_(std::move(install)) {}

  Original read(const fs::path& wheel) const;

  /// `libraries` holds the wheel's shared libraries, or is null.
  DerivedWheel retag(const Original& original, const Retag& retag, const wheel::Facts* libraries);
  DerivedWheel slim(const Original& original, const gpu::Targets& gpus, const std::string& local_version);
  /// Takes the wheels of one variant. The wheel of their shared libraries comes first.
  std::vector<DerivedWheel> split(const std::vector<const Original*>& originals);

 private:
  DerivedWheel write(const Original& original, const Plan& plan, store::Derivation derivation);
  void claim(const Original& original, const Plan& plan);

  const policy::Policy* policy_;
  WheelWriter writer_;
  OutputSettings settings_;
  Installer install_;
};

}  // namespace wheelsmith::repair
