#pragma once

#include "gpu/device_code.hpp"
#include "pep/variant_file.hpp"
#include "policy/config.hpp"

namespace wheelsmith::policy {

/// A driver, by the CUDA version that it reports: {12, 4}.
using DriverVersion = std::vector<std::uint64_t>;

/// How variants are spelt, and which driver takes which code, from configs/wheel-variants.toml.
class WheelVariants {
 public:
  struct Provider {
    gpu::Family family = gpu::Family::Cpu;
    std::string name;  ///< Of its namespace.
    std::string targets_feature;
    std::string driver_feature;
    Value json;
  };

  explicit WheelVariants(const Config& config);

  /// Throws Error if the settings have none.
  const Provider& provider_for(gpu::Family family) const;
  /// It names the providers up to the last that the properties use, so that any two such files can be merged.
  pep::VariantFile file_for(const std::string& label, const pep::VariantProperties& properties) const;

  /// The oldest that can load a CUDA image.
  DriverVersion driver_for(const gpu::Image& image) const;
  /// The oldest that knows a GPU.
  DriverVersion first_driver_for(unsigned sm) const;
  /// From this GPU on, the format of a cubin does not tell which toolkit compiled it.
  unsigned first_sm_of_one_format() const {
    return static_cast<unsigned>(driver_["new_cubins"]["before_sm"].integer());
  }

 private:
  std::string schema_;
  std::vector<Provider> providers_;
  Value driver_;
};

}  // namespace wheelsmith::policy
