#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith::gpu {

enum class Family : std::uint8_t { Cpu, Cuda, Rocm };

/// "cpu", "cuda", "rocm".
std::string_view name_of(Family family);
std::optional<Family> parse_family(std::string_view name);

/// One kind of GPU to compile for.
struct Target {
  Family family = Family::Rocm;
  std::string name;      ///< "gfx950", "sm_90", "sm_90a".
  std::string features;  ///< AMD only: "sramecc+:xnack-".
  bool with_ptx = false;

  /// Any letter case of "gfx950", "gfx90a:xnack+", "sm_90", "sm90a", "9.0" or "12.0+PTX"; else empty.
  static std::optional<Target> parse(std::string_view text);

  /// As `parse` reads it.
  std::string text() const;
  /// NVIDIA only: 90 and "a" for sm_90a.
  unsigned sm() const;
  std::string_view suffix() const;
  /// The GPU itself: "sm_90" for sm_90a, and an AMD target's name as it is.
  std::string gpu_name() const { return family == Family::Cuda ? "sm_" + std::to_string(sm()) : name; }
  /// "arch=compute_90a,code=sm_90a", for nvcc's -gencode.
  std::string gencode() const { return "arch=compute_" + name.substr(3) + ",code=" + name; }

  bool operator==(const Target&) const = default;
};

using Targets = std::vector<Target>;

}  // namespace wheelsmith::gpu
