#pragma once

#include "policy/policy.hpp"
#include "policy/wheel_variants.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// What a wheel's manifest tells, and its binaries may not. Either part may be empty.
struct Origin {
  Strings slimmed_for;
  std::string cuda_version;
};

/// Returns the GPUs that a wheel was made for, by its origin or else its local version, or nothing if neither
/// names any.
gpu::Targets gpus_meant_for(const pep::Version& version, const Origin& origin, const policy::Gpus& gpus);

/// What a wheel's binaries need of a machine's GPU and driver.
class VariantNeeds {
 public:
  /// `parts` are the wheel, then its wheel of shared libraries if it has one.
  VariantNeeds(const std::vector<const Facts*>& parts, const policy::Policy& policy,
               const Origin& origin = {});

  const policy::WheelVariants& rules() const { return rules_; }
  bool uses(gpu::Family family) const { return contains(families_, family); }
  bool has_own_code() const { return !containers_.empty(); }
  /// The share of the project's own containers that have code for a GPU; 0 if there are none.
  double coverage_of(const gpu::Target& gpu) const;
  /// Whether at least half of the containers serve a GPU. Projects build a few files for chosen GPUs only.
  bool mostly_serves(const gpu::Target& gpu) const { return coverage_of(gpu) >= 0.5; }
  /// Returns the oldest driver that runs the wheel on those NVIDIA GPUs.
  policy::DriverVersion driver_for(const gpu::Targets& gpus) const;

  /// Returns the GPU that a provider's value such as "90_real" or "gfx950" stands for, if there is one.
  static std::optional<gpu::Target> gpu_named_by(const std::string& value);
  /// Returns the GPUs that these values make installers accept, though the wheel has no code for them.
  Strings gpus_wrongly_admitted(const Strings& values) const;

  /// Returns what the user should know about the result of describe().
  Strings caveats() const;
  /// Throws Rejected if no label can describe the wheel.
  pep::VariantFile describe() const;

 private:
  void note_library(std::string_view name);
  /// Whether a variant may claim the GPU.
  bool is_made_for(const gpu::Target& gpu) const;
  bool claims_ptx(const gpu::Image& ptx) const;
  /// Returns the images that a variant claims, sorted.
  std::vector<gpu::Image> main_images() const;
  pep::VariantFile describe_cuda() const;
  pep::VariantFile describe_rocm() const;

  const policy::Policy* policy_;
  policy::WheelVariants rules_;
  std::vector<gpu::Family> families_;
  std::vector<gpu::Container> containers_;
  policy::DriverVersion driver_for_libraries_;
  gpu::Targets named_;
  bool has_asked_for_ptx_ = false;
};

}  // namespace wheelsmith::wheel
