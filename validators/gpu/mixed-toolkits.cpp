#include "audit/gpu_use.hpp"
#include "audit/validator.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::LoadScope& scope, Observations& found) {
  std::map<std::string, Strings> toolkits;
  for (const elf::Object& object : scope.objects) {
    for (const std::string& name : object.elf->needed) {
      if (Strings majors = toolkits_with(wheel, name); !majors.empty()) toolkits[name] = std::move(majors);
    }
  }
  for (const auto& [one, its_majors] : toolkits) {
    for (const auto& [other, majors] : toolkits) {
      if (std::ranges::find_first_of(its_majors, majors) != its_majors.end()) continue;
      found.add("it loads {} of CUDA {} and {} of CUDA {}", one, join(its_majors, " or "), other,
                join(majors, " or "));
      return;
    }
  }
}

const Registered registered({
    .id = "gpu/mixed-toolkits",
    .severity = Severity::Warning,
    .finds = "A file and its libraries need parts of two CUDA major versions.",
    .why = "It loads only where both are installed, and one runtime's handles do not work in the other.",
    .fix = "link everything against one toolkit",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
