#include "recipe/toolkit_parts.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"

namespace wheelsmith::recipe {

ToolkitParts::ToolkitParts(gpu::Family family, const policy::Config& config)
    : family_(family), settings_(config.toml("toolchains.toml")[gpu::name_of(family)]) {}

std::string ToolkitParts::providing(std::string_view name) const {
  if (name.contains("::")) name = split_once(name, "::").second;
  for (const auto& [part, about] : settings_["parts"].fields()) {
    if (matches_any(about["names"].texts(), name)) return part;
  }
  const std::string stem = lower(name.substr(0, name.find_first_of("/.")));
  return settings_["debian"]["components"][stem].is_null() ? "" : stem;
}

std::string ToolkitParts::line_for(const Strings& parts) const {
  return fmt("{} = {}", family_ == gpu::Family::Cuda ? "build.toolkit_packages" : "rocm.components",
             toml_value(parts));
}

}  // namespace wheelsmith::recipe
