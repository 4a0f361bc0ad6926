#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/subject.hpp"
#include "compare/profile.hpp"

namespace wheelsmith::audit {

/// What is kept of a wheel once its facts are let go: enough for reports, and for comparing it with other
/// wheels.
struct WheelSummary : compare::Profile {
  struct Part {
    std::string path;  ///< The name of a large member, or "FOLDER/*" for the small ones in a folder.
    std::uint64_t packed = 0;
    std::uint64_t size = 0;
    bool is_binary = false;
    bool has_gpu_code = false;
  };
  struct GpuLibrary {
    std::string path;
    bool is_own = false;
    size_t containers = 0;
    std::map<std::string, size_t> containers_with;  ///< How many containers have code for each target.
  };

  std::string sha256;
  std::string metadata;  ///< The text of METADATA.
  std::uint64_t unpacked_size = 0;
  std::shared_ptr<const pep::VariantFile> variant;
  std::optional<std::string> platform;  ///< The most portable tag that its contents allow.
  /// Requires-Python and Requires-Dist, normalised. Empty if METADATA is unreadable.
  std::optional<std::map<std::string, Strings>> requirements;

  /// Whether it bundles the runtime of the stand-in ROCm.
  bool has_stand_in_runtime = false;
  Strings gpu_targets;
  std::vector<gpu::Image> own_images;
  /// The CUDA major versions that it was built with, by its libraries or else by its PTX.
  std::set<std::string> cuda_majors;
  std::vector<GpuLibrary> gpu_libraries;
  std::vector<Part> parts;  ///< The largest first; together they are the whole wheel.

  static WheelSummary of(const Subject& wheel);
};

/// Returns the members that take the most room in the archive, as in "a.so (1.2 GB), b.so (300.0 MB)".
std::string largest_members(const wheel::Facts& facts);

}  // namespace wheelsmith::audit
