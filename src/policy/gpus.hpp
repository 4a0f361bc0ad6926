#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/value.hpp"
#include "gpu/device_code.hpp"

namespace wheelsmith::policy {

/// One value of --arch.
struct Arch {
  gpu::Family family = gpu::Family::Cpu;
  std::string machine;   ///< Only where the value names one, as cuda-aarch64 does.
  gpu::Targets targets;  ///< Empty for a kind, such as cuda-x86_64 or cpu.
  std::string label;     ///< In its usual spelling: "gfx942+gfx950", "gfx110X-all", "cuda-x86_64".
};

/// What shows that a wheel uses a vendor's GPUs. configs/gpus.toml explains the fields.
struct GpuSigns {
  Strings calls;
  Strings static_runtime;
  Strings opens;
  Strings modules;
  Strings compilers;
};

/// A folder that has a subfolder of kernels for each of some AMD targets.
struct KernelFolder {
  std::string name;
  std::string library;  ///< A glob of the library that reads it.
  Strings targets;      ///< Globs.
};

/// GPU targets and which code runs on which, from configs/gpus.toml.
class Gpus {
 public:
  explicit Gpus(const Value& document);

  /// Each value may be a comma-separated list. Throws an Error that suggests the nearest name.
  std::vector<Arch> parse_archs(const Strings& values) const;
  /// The same without repeats, and it refuses a kind such as cpu.
  std::vector<Arch> parse_archs_with_targets(const Strings& values) const;
  /// Targets and AMD families, of one vendor. Throws likewise.
  gpu::Targets parse_targets(const Strings& names) const;

  /// All that --arch takes, but for lists and features.
  Strings arch_names() const;

  /// `toolkit` is the one that compiled the image, such as "13.2". Without it, the rules of the oldest apply.
  bool runs_on(const gpu::Image& image, const gpu::Target& target, std::string_view toolkit = {}) const;
  /// The images, in their order, that a driver could choose from a container for any of these GPUs, and the
  /// PTX of those that ask for it. It errs towards keeping.
  std::vector<gpu::Image> images_for(const std::vector<gpu::Image>& images, const gpu::Targets& gpus) const;
  /// The images, in their order, that a wheel for `targets` must keep: whatever a GPU that gets the wheel
  /// could choose. Installers also give it to the later GPUs of each NVIDIA target's major version, and a
  /// kernel for one of those may be empty in older code. `machine` is the wheel's, such as "x86_64".
  std::vector<gpu::Image> images_to_keep(const std::vector<gpu::Image>& images, const gpu::Targets& targets,
                                         std::string_view machine) const;
  /// The NVIDIA GPUs that are known, without suffixes.
  gpu::Targets nvidia_gpus() const { return parse_targets(nvidia_targets_); }
  bool is_jetson(const gpu::Target& target) const { return jetson_targets_.contains(target.sm()); }
  /// Globs of the files that are read only for the AMD target in their path, whatever library reads them.
  const Strings& amd_data_files() const { return amd_data_files_; }
  const std::vector<KernelFolder>& amd_kernel_folders() const { return amd_kernel_folders_; }
  const GpuSigns& signs_of(gpu::Family family) const {
    return family == gpu::Family::Cuda ? nvidia_signs_ : amd_signs_;
  }
  /// The AMD targets in a file's name, where a count of compute units may follow one, as in "gfx90a68.db".
  /// In "gfx120x", the x stands for any digit.
  Strings amd_targets_named_by(std::string_view file) const;
  /// The family or target whose wheel, in AMD's layout before ROCm 7.13, has all the targets; or empty.
  std::string legacy_wheel_for(const Strings& targets) const;
  Strings amd_targets() const {
    return mapped(amd_targets_, [](const auto& entry) { return entry.first; });
  }
  /// The code in a file that is itself a GPU kernel, such as a cubin or an .hsaco.
  std::optional<gpu::Image> loose_image(const elf::Layout& file) const;

 private:
  Arch parse_arch(std::string_view value) const;
  bool nvidia_code_runs_on(const gpu::Image& image, const gpu::Target& target,
                           std::string_view toolkit) const;
  bool may_be_chosen(const gpu::Image& image, const std::vector<gpu::Image>& all,
                     const gpu::Target& gpu) const;
  bool amd_code_runs_on(const gpu::Target& code, const gpu::Target& target) const;

  std::map<std::string, std::int64_t> amd_targets_;  ///< With each one's number in ELF headers.
  std::map<std::string, Strings> amd_families_;
  std::map<std::string, Strings> amd_generic_;
  Strings amd_legacy_wheels_;
  Strings amd_data_files_;
  std::vector<KernelFolder> amd_kernel_folders_;
  GpuSigns amd_signs_;
  GpuSigns nvidia_signs_;
  Strings nvidia_targets_;
  /// Each with the toolkit from which other GPUs' code serves it, or with nothing.
  std::map<unsigned, std::vector<std::uint64_t>> jetson_targets_;
  std::map<unsigned, unsigned> renamed_targets_;
  Strings cuda_machines_;
};

}  // namespace wheelsmith::policy
