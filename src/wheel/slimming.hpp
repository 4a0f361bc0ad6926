#pragma once

#include "gpu/pruned_file.hpp"
#include "policy/policy.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// What a wheel can do without on some GPUs.
struct Slimming {
  std::map<const Member*, std::vector<gpu::Pruning>> pruned;
  std::vector<const Member*> dropped;  ///< Kernels and data for other GPUs.
  /// The requested GPUs that the project's own code does not serve.
  gpu::Targets unserved;
  /// The project's libraries that have GPU code, but none for one of the requested GPUs.
  std::vector<const Member*> left_without_code;
  size_t containers_not_understood = 0;
  /// Vendors' libraries that have code for other GPUs.
  std::vector<const Member*> spared;

  static Slimming of(const Facts& facts, const gpu::Targets& gpus, const policy::Policy& policy);
  /// Estimates how much smaller the wheel's file gets.
  std::uint64_t saving() const;
};

/// Whether it is a vendor's library, even in that vendor's own wheel.
bool is_vendors_library(const Member& member, const Facts& facts, const policy::Policy& policy);
/// Whether a path is where a known runtime keeps its kernels or data.
bool is_runtime_data(std::string_view member, const policy::Policy& policy);
/// Estimates the ratio of compressed to plain size for those bytes of a member that are not compressed
/// already.
double packing_ratio(const Member& member);
/// Estimates how much of the wheel's file an image takes.
std::uint64_t packed_size(const gpu::Image& image, double ratio);

}  // namespace wheelsmith::wheel
